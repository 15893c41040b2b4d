package consolidate

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/memory"
)

const (
	// An episode is compared with so many of the newest that have each of its
	// keywords, and a topic is named for so many of its own.
	nearest = 20
	// The least likeness of an episode to its nearest in a topic, and to the topic's first.
	joins, stays = 0.5, 0.35
)

// joinTopic puts an episode into the topic of the one most like it. Two that have none start one.
func (d *Draft) joinTopic(episode *index.Entry) {
	if topic := d.Get(episode.Topic); topic != nil {
		d.nameTopic(topic)
		return
	}
	if !episode.Recallable() || !d.makes(memory.Topic) {
		return
	}
	var others []*index.Entry
	shared := map[memory.ID]int{}
	for _, word := range episode.Keywords {
		for _, other := range d.Find(index.About(word).By(episode.Author), nearest) {
			shared[other.ID]++
			if shared[other.ID] == 1 && other.ID != episode.ID && other.Author == episode.Author && other.Recallable() {
				others = append(others, other)
			}
		}
	}
	slices.SortStableFunc(others, func(a, b *index.Entry) int { return cmp.Compare(shared[b.ID], shared[a.ID]) })
	likeness := func(other *index.Entry) float32 {
		words := float32(shared[other.ID])
		if a, b := d.centreOf(episode), d.centreOf(other); a != nil && b != nil {
			return d.Scale.Of(memory.Dot(a, b)) + 0.1*min(words, 2)
		}
		return 0.26 * words
	}
	var best *index.Entry
	most := float32(joins)
	for _, other := range others[:min(len(others), nearest)] {
		if like := likeness(other); like > most {
			// Without this a topic would wander, by small steps, to any subject.
			if topic := d.Get(other.Topic); topic == nil || d.centreOf(episode) == nil || d.nearFirst(topic, likeness) {
				best, most = other, like
			}
		}
	}
	if best == nil {
		return
	}
	topic := d.Get(best.Topic)
	if topic == nil {
		topic = d.add(memory.Memory{Kind: memory.Topic, Facets: memory.Facets{Author: episode.Author}})
	}
	best.Topic, episode.Topic = topic.ID, topic.ID
	d.put(best)
	d.put(episode)
	d.nameTopic(topic)
}

func (d *Draft) nearFirst(topic *index.Entry, likeness func(*index.Entry) float32) bool {
	if len(topic.Sources) == 0 {
		return true
	}
	_, first := index.Derived(d, topic.Sources[0].Message)
	return first == nil || likeness(first) >= stays
}

// nameTopic calls a topic by the keywords that most of its latest episodes have.
func (d *Draft) nameTopic(topic *index.Entry) {
	episodes := slices.DeleteFunc(d.Find(index.InTopic(topic.ID), nearest), func(e *index.Entry) bool { return !e.Recallable() })
	topic.Status = memory.Current
	if len(episodes) == 0 {
		topic.Status = memory.Abandoned
		d.put(topic)
		return
	}

	var words []string
	scores := map[string]float32{}
	topic.Sources, topic.Importance, topic.Time = nil, 0, episodes[0].Time
	for _, e := range episodes {
		for rank, word := range e.Keywords {
			if scores[stemOf(word)] == 0 {
				words = append(words, word)
			}
			scores[stemOf(word)] += 1 - 0.06*float32(rank)
		}
		topic.Sources = append(topic.Sources, memory.Source{Message: e.Sources[0].Message, Names: e.Sources[0].Names})
		topic.Importance = max(topic.Importance, e.Importance)
		if e.Time.After(topic.Time) {
			topic.Time = e.Time
		}
	}
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(scores[stemOf(b)], scores[stemOf(a)]) })
	n := min(1, len(words))
	for n < min(3, len(words)) && scores[stemOf(words[n])] > min(1, 0.9*scores[stemOf(words[0])]) {
		n++
	}
	topic.Title = capitalised(cmp.Or(strings.Join(words[:n], ", "), "chat"))
	topic.Text = topic.Title
	d.put(topic)
}
