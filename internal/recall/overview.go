package recall

import (
	"cmp"
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// overview answers a broad request from facts, topics and episodes.
func (b bringer) overview(passed []int) {
	switch undated := b.browses && len(b.Dates) == 0; {
	case undated && (b.resumes || b.replays() && !b.profile):
		b.latest()
	case undated:
		b.whoIs()
	case b.sums:
		b.sumUp(passed)
	case b.resumes && len(passed) > 0: // "any update on my refund?"
		b.bring(b.Candidates[passed[0]].episode, forEpisode)
		for _, e := range newest(b.around(b.Candidates[passed[0]].episode), 1) {
			b.bring(e, forEpisode)
		}
	}
}

func newest(entries []*index.Entry, n int) []*index.Entry {
	entries = slices.DeleteFunc(entries, func(e *index.Entry) bool { return !e.Recallable() })
	slices.SortStableFunc(entries, func(x, y *index.Entry) int { return cmp.Or(y.Time.Compare(x.Time), cmp.Compare(y.ID, x.ID)) })
	return entries[:min(n, len(entries))]
}

// around returns the episodes of an episode's topic.
func (b bringer) around(episode *index.Entry) []*index.Entry {
	if episode == nil || episode.Topic == 0 {
		return nil
	}
	return b.ix.Find(index.InTopic(episode.Topic), 200)
}

// cover leaves out of the block the passages that a broad request has passed, save
// those of messages that are too new to have been consolidated.
func (b bringer) cover() {
	for i := range b.Candidates {
		if c := &b.Candidates[i]; c.relevant && (c.episode != nil || len(c.facts) > 0) {
			if c.relevant = false; c.Reason == "" {
				c.Verdict = memory.Covered
			}
		}
	}
}

// latest brings the episode where the user left off, and those that led up to it.
func (b bringer) latest() {
	episodes := newest(b.ix.Find(index.OfKind(memory.Episode), index.All), 10)
	if len(episodes) == 0 {
		return
	}
	b.cover()
	last := episodes[0]
	if m := b.ix.Get(last.Sources[len(last.Sources)-1].Message); b.resumes && m != nil && b.Visible[m.Digest] {
		return // it is this very chat
	}
	brought := 0
	for i, e := range episodes {
		sequel := e.Topic != 0 && e.Topic == last.Topic || e.Conversation.ID == last.Conversation.ID
		// An episode that starts with a reply is only the news that was last given.
		if first := b.ix.Get(last.Sources[0].Message); i == 0 || brought < 3 && (sequel || !b.resumes || i == 1 && first != nil && !first.Voice) {
			b.bring(e, forEpisode)
			brought++
		}
	}
}

// whoIs brings the core facts, then topics, then the other facts and the latest episodes.
func (b bringer) whoIs() {
	const core, topics, others, episodes = 20, 5, 15, 2
	facts := newest(b.ix.Find(index.OfKind(memory.Fact), index.All), index.All)
	facts = slices.DeleteFunc(facts, func(e *index.Entry) bool { return e.Status != memory.Current })
	if slices.ContainsFunc(facts, func(e *index.Entry) bool { return !e.Own }) { // else there is no embedder, and passages must do
		b.cover()
	}
	slices.SortStableFunc(facts, func(x, y *index.Entry) int { return cmp.Compare(y.Weight(b.Now), x.Weight(b.Now)) })
	var first, rest []*index.Entry
	each := map[string]int{} // so that twenty likings leave room for one address
	for _, fact := range facts {
		key := fact.Claim.Subject + "\x00" + fact.Claim.Attribute
		if each[key]++; len(first) < core && (fact.Own || each[key] <= 3 && b.Ontology.Attribute(fact.Claim.Attribute).Core && (fact.Claim.Subject == "" || b.story)) {
			first = append(first, fact)
		} else if len(rest) < others {
			rest = append(rest, fact)
		}
	}
	for _, e := range slices.Concat(first, newest(b.ix.Find(index.OfKind(memory.Topic), index.All), topics), rest) {
		b.bring(e, forProfile)
	}
	for _, e := range newest(b.ix.Find(index.OfKind(memory.Episode), index.All), episodes) {
		if m := b.ix.Get(e.Sources[0].Message); b.usable(m) && m.Voice && !m.Asks {
			b.quote(m, forProfile, e.Sources[0].Spans)
		}
	}
}

// sumUp brings the episodes of the best matches, and the others of their topics. The
// opening of each comes before the rest of any, so that the budget reaches them all.
func (b bringer) sumUp(passed []int) {
	const most, leads = 16, 3
	var episodes []*index.Entry
	add := func(e *index.Entry) {
		if e != nil && e.Recallable() && len(episodes) < most && !slices.ContainsFunc(episodes, func(o *index.Entry) bool { return o.ID == e.ID }) {
			episodes = append(episodes, e)
		}
	}
	for _, i := range passed {
		add(b.Candidates[i].episode)
	}
	for _, e := range slices.Clone(episodes[:min(leads, len(episodes))]) {
		for _, other := range newest(b.around(e), most) {
			add(other)
		}
	}
	for _, e := range episodes {
		if m := b.ix.Get(e.Sources[0].Message); !e.Refined && b.usable(m) {
			b.quote(m, forEpisode, e.Sources[0].Spans[:min(1, len(e.Sources[0].Spans))])
		}
	}
	for _, e := range episodes {
		b.bring(e, forEpisode)
	}
}
