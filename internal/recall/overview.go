package recall

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"hamr/internal/facts"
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
	case b.sums && b.story && len(b.named) == 0:
		for _, e := range newest(b.ix.Find(index.OfKind(memory.Episode), index.All), 30) {
			b.bring(e, forEpisode)
		}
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
			c.relevant = false
			if c.Reason == "" {
				c.Verdict = memory.Covered
			}
		}
	}
}

// latest brings the episode where the user left off, and those that led up to it.
func (b bringer) latest() {
	episodes := newest(b.ix.Find(index.OfKind(memory.Episode).By(b.about), index.All), 20)
	if len(episodes) == 0 {
		return
	}
	b.cover()
	if m := b.ix.Get(episodes[0].Sources[len(episodes[0].Sources)-1].Message); b.resumes && m != nil && b.Visible[m.Digest] {
		return // it is this very chat
	}
	has := func(e *index.Entry, is func(*index.Entry) bool) bool {
		return slices.ContainsFunc(e.Sources, func(s memory.Source) bool { m := b.ix.Get(s.Message); return m != nil && is(m) })
	}
	// One that only replies is the news that was given when last asked, and one
	// question with its answer leaves nothing open.
	begun := func(e *index.Entry) bool {
		return has(e, func(m *index.Entry) bool {
			return m.Voice && len(m.Passages) > 0 && !Hearsay(m, nil) && (!b.resumes || !m.Asks || len(e.Sources) > 2)
		})
	}
	i := slices.IndexFunc(episodes, begun)
	if i < 0 || has(episodes[0], pledges) {
		b.bring(episodes[0], forEpisode)
	}
	if i < 0 {
		return
	}
	const most, open = 3, 14 * 24 * time.Hour
	last, brought := episodes[i], 0
	settled := has(last, pledges) && hasReference.MatchString(last.Text)
	for _, e := range episodes[i:] {
		leadsUp := e.Topic != 0 && e.Topic == last.Topic || e.Conversation.ID == last.Conversation.ID
		promised := !settled && last.Time.Sub(e.Time) < open && has(e, pledges)
		if brought < most && begun(e) && (!b.resumes || b.story || leadsUp || promised) {
			b.bring(e, forEpisode)
			brought, settled = brought+1, settled || promised && hasReference.MatchString(e.Text)
		}
	}
}

var hasReference = regexp.MustCompile(`\d{4}`)

// Profile returns the current facts, most important first: the core ones, which say who the user is,
// and the rest. What agents wrote is last, and never core. In a shared space they are one author's.
func Profile(ix *index.Index, author string, ontology *facts.Ontology, now time.Time) (core, rest []*index.Entry) {
	const most = 20
	all := newest(ix.Find(index.OfKind(memory.Fact).By(author), index.All), index.All)
	all = slices.DeleteFunc(all, func(e *index.Entry) bool { return e.Status != memory.Current })
	slices.SortStableFunc(all, func(x, y *index.Entry) int {
		return cmp.Or(cmp.Compare(bit(x.Agent), bit(y.Agent)), cmp.Compare(y.Weight(now), x.Weight(now)))
	})
	each := map[string]int{} // so that twenty likings leave room for one address
	for _, fact := range all {
		key := fact.Claim.Subject + "\x00" + fact.Claim.Attribute
		each[key]++
		if len(core) < most && !fact.Agent && (fact.Own || each[key] <= 3 && ontology.Attribute(fact.Claim.Attribute).Core && (fact.Claim.Subject == "" || ix.Story)) {
			core = append(core, fact)
		} else {
			rest = append(rest, fact)
		}
	}
	return core, rest
}

// whoIs brings the core facts, then topics, then the other facts and the latest episodes.
func (b bringer) whoIs() {
	const topics, others, episodes = 5, 15, 2
	first, rest := Profile(b.ix, b.about, b.Ontology, b.Now)
	if slices.ContainsFunc(slices.Concat(first, rest), func(e *index.Entry) bool { return !e.Own }) { // else there is no embedder, and passages must do
		b.cover()
	}
	rest = rest[:min(others, len(rest))]
	slight := func(topic *index.Entry) bool { return len(topic.Sources) < 3 }
	for _, e := range slices.Concat(first, newest(slices.DeleteFunc(b.ix.Find(index.OfKind(memory.Topic).By(b.about), index.All), slight), topics), rest) {
		b.bring(e, forProfile)
	}
	for _, e := range newest(b.ix.Find(index.OfKind(memory.Episode).By(b.about), index.All), episodes) {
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
		turn[i] = len(passed)
		if c.episode != nil && c.Voice && taken[c.episode.ID] == 0 {
			turn[i], episodes = taken[c.conversation()], append(episodes, c.episode)
			taken[c.episode.ID]++
			taken[c.conversation()]++
		}
	}
	for _, i := range slices.SortedStableFunc(slices.Values(passed), func(x, y int) int { return cmp.Compare(turn[x], turn[y]) }) {
		if c := b.Candidates[i]; c.relevant {
			b.quote(c.Entry, forEpisode, c.passagesWithin(0))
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
