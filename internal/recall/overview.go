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
	episodes := newest(b.ix.Find(index.OfKind(memory.Episode), index.All), 20)
	if len(episodes) == 0 {
		return
	}
	b.cover()
	last := episodes[0]
	if m := b.ix.Get(last.Sources[len(last.Sources)-1].Message); b.resumes && m != nil && b.Visible[m.Digest] {
		return // it is this very chat
	}
	// An episode that starts with a reply is only the news that was given when last asked.
	begun := func(e *index.Entry) bool {
		first := b.ix.Get(e.Sources[0].Message)
		return first != nil && first.Voice
	}
	b.bring(last, forEpisode)
	if i := slices.IndexFunc(episodes, begun); i > 0 {
		last = episodes[i]
	}
	episodes = slices.DeleteFunc(episodes, func(e *index.Entry) bool {
		return !begun(e) || b.resumes && (e.Topic == 0 || e.Topic != last.Topic) && e.Conversation.ID != last.Conversation.ID
	})
	for _, e := range episodes[:min(3, len(episodes))] {
		b.bring(e, forEpisode)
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

// sumUp brings the best match of each episode, taking the conversations by turns so
// that the whole time is spanned; then the other matches; and then the summaries of
// the best episodes, and of the others in their topics.
func (b bringer) sumUp(passed []int) {
	const leads, most = 3, 8
	var episodes []*index.Entry
	turn, taken := map[int]int{}, map[memory.ID]int{}
	for _, i := range passed {
		c := &b.Candidates[i]
		if turn[i] = len(passed); c.episode != nil && c.Voice && taken[c.episode.ID] == 0 {
			turn[i], episodes = taken[c.conversation()], append(episodes, c.episode)
			taken[c.episode.ID]++
			taken[c.conversation()]++
		}
	}
	for _, i := range slices.SortedStableFunc(slices.Values(passed), func(x, y int) int { return cmp.Compare(turn[x], turn[y]) }) {
		if c := b.Candidates[i]; c.relevant {
			b.quote(c.Entry, forEpisode, c.quoted(0))
		}
	}
	episodes = episodes[:min(leads, len(episodes))]
	for _, e := range slices.Clone(episodes) {
		episodes = append(episodes, newest(b.around(e), most)...)
	}
	for _, e := range episodes {
		b.bring(e, forEpisode)
	}
}
