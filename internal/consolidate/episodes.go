package consolidate

import (
	"math"
	"slices"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

const (
	longPause = 2 * time.Hour
	// An episode is read whole whenever it grows, so its length bounds the cost of a turn.
	maxMessages = 40
	// A message is on another subject if its cosine with the episode, plus half the share
	// of its words that were said lately, is lower. With no vectors, if that share is.
	sameSubject, sameWords = 0.3, 0.1
)

// joinEpisode adds a message to the episode before it or starts one with it, and returns
// its episode, if it has one. Small talk, and questions about memory, start none.
func (d *Draft) joinEpisode(m *index.Entry) memory.ID {
	if _, own := index.Derived(d, m.ID); own != nil {
		return own.ID
	}
	if !m.Recallable() || !d.makes(memory.Episode) {
		return 0
	}
	before := d.Get(m.Parent)
	for n := 0; n < maxMessages && before != nil && before.Status == memory.Forgotten; n++ {
		before = d.Get(before.Parent)
	}
	if before != nil {
		if _, last := index.Derived(d, before.ID); last != nil && last.Author == m.Author && !d.endsBefore(last, before, m) {
			last.Sources = append(slices.Clip(last.Sources), m.AsSource())
			d.put(last)
			delete(d.centres, last.ID)
			return last.ID
		}
	}
	if !d.tells(m) || !m.Voice && len(pledges(m)) == 0 {
		return 0
	}
	return d.add(memory.Memory{
		Kind: memory.Episode, Time: m.Time, Status: memory.Current, Conversation: m.Conversation,
		Facets: memory.Facets{Author: m.Author, Sources: []memory.Source{m.AsSource()}},
	}).ID
}

// tells reports whether a message has anything for a summary.
func (d *Draft) tells(m *index.Entry) bool {
	return len(m.Passages) > 0 && m.Importance != smallTalk && !recall.Hearsay(m, d.Get(m.Parent))
}

// endsBefore reports whether an episode ends before a message. A reply stays with what it answers.
func (d *Draft) endsBefore(episode, before, m *index.Entry) bool {
	switch n := len(episode.Sources); {
	case n >= maxMessages+10 || m.Time.Sub(before.Time).Abs() > longPause:
		return true
	case m.Role != memory.User || !d.tells(m):
		return false
	case n >= maxMessages:
		return true
	}
	members := d.live(episode.Sources)
	for _, said := range members[min(len(members), max(1, len(members)-2)):] { // a decision that opens an episode is its subject
		if said.Role == memory.User && decides(said.Text) {
			return true
		}
	}
	return d.changesSubject(episode, members, m)
}

// changesSubject reports whether a message turns to another subject.
func (d *Draft) changesSubject(episode *index.Entry, members []*index.Entry, m *index.Entry) bool {
	words := d.stems(m.Text)
	if len(members) < 2 || len(words) < 2 || len(words) <= 4 && (recall.LeansBack(m.Text) || !lang.IsQuestion(m.Text) && answers(m, members[len(members)-1])) {
		return false
	}
	var shared float32 // the share of its words that were said lately
	for stem := range words {
		if slices.ContainsFunc(members[max(0, len(members)-4):], func(said *index.Entry) bool { return d.stems(said.Text)[stem] }) {
			shared += 1 / float32(len(words))
		}
	}
	own, centre := d.centre(m), d.centreOf(episode)
	if own == nil || centre == nil {
		return shared < sameWords && len(words) >= 3
	}
	closest := memory.Dot(own, centre)
	if last := d.centre(members[len(members)-1]); last != nil {
		closest = max(closest, memory.Dot(own, last))
	}
	return d.Scale.Of(closest)+shared/2 < sameSubject
}

// centre returns the mean direction of some messages, or nil if they have no vectors.
func (d *Draft) centre(messages ...*index.Entry) (sum []float32) {
	for _, m := range messages {
		vectors := m.Vectors()
		for row := range min(len(vectors.Scales), 8) {
			if sum == nil {
				sum = make([]float32, vectors.Width())
			}
			vectors.AddRow(sum, row)
		}
	}
	length := memory.Length(sum)
	for i := range sum {
		sum[i] /= max(length, math.SmallestNonzeroFloat32)
	}
	return sum
}

// centreOf is centre for an episode, without its small talk.
func (d *Draft) centreOf(episode *index.Entry) []float32 {
	if _, known := d.centres[episode.ID]; !known {
		d.centres[episode.ID] = d.centre(slices.DeleteFunc(d.live(episode.Sources), func(m *index.Entry) bool { return m.Importance == smallTalk })...)
	}
	return d.centres[episode.ID]
}
