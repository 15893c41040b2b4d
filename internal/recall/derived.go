package recall

import (
	"cmp"
	"slices"
	"time"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// What is made of a message ranks a little below it.
var derivedShare = map[memory.Kind]float64{memory.Fact: 0.95, memory.Episode: 0.85, memory.Topic: 0.75}

// withDerived adds to the results the facts, episodes and topics of their
// messages. One counts as injected if the block has its words.
func (result *Result) withDerived(r *Request) {
	positions := map[memory.ID]int{}
	for i, c := range result.Candidates {
		positions[c.ID] = i
	}
	add := func(e *index.Entry, of *Candidate, share float64, injected bool) {
		if e == nil || !e.Recallable() || !r.wants(e.Kind) {
			return
		}
		i, known := positions[e.ID]
		if !known {
			i, positions[e.ID] = len(result.Candidates), len(result.Candidates)
			result.Candidates = append(result.Candidates, Candidate{Entry: e, Verdict: memory.Covered})
		}
		c := &result.Candidates[i]
		c.Score = max(c.Score, of.Score*share*derivedShare[e.Kind])
		if injected {
			c.Verdict = memory.Injected
		}
	}
	for _, c := range slices.Clone(result.Candidates) {
		if c.Kind != memory.Message {
			continue
		}
		facts, episode := index.Derived(result.ix, c.ID)
		for _, fact := range facts {
			share := 1.0
			if c.matches != nil && c.matches[c.best] > 0 {
				share = 0.5 + 0.5*float64(c.matchOf(fact)/c.matches[c.best])
			}
			if fact.Status != memory.Current && !r.past || len(r.asked) > 0 && !slices.Contains(r.asked, fact.Claim.Attribute) {
				share *= 0.7
			}
			s, _ := fact.Source(c.ID)
			add(fact, &c, share, c.Verdict == memory.Injected && !fact.Own && slices.ContainsFunc(c.spans, s.Spans[0].Overlaps))
		}
		if episode != nil && intact(result.ix, episode) {
			add(episode, &c, 1, c.Verdict == memory.Injected && slices.ContainsFunc(result.summed, func(e *index.Entry) bool { return e.ID == episode.ID }))
			add(result.ix.Get(episode.Topic), &c, 1, false)
		}
	}
	result.Candidates = slices.DeleteFunc(result.Candidates, func(c Candidate) bool { return !r.wants(c.Kind) })
	slices.SortStableFunc(result.Candidates, higherScore)
}

// intact reports whether all that an episode's summary was made of can be recalled.
// It cannot between a change of branch and the next consolidation.
func intact(f index.Finder, episode *index.Entry) bool {
	return !slices.ContainsFunc(episode.Sources, func(s memory.Source) bool {
		m := f.Get(s.Message)
		return len(s.Spans) > 0 && (m == nil || !m.Recallable())
	})
}

// matchOf returns the best match among the passages that state a fact.
func (c *Candidate) matchOf(fact *index.Entry) (match float32) {
	for p, m := range c.matches {
		if fact.ID == c.ID || fact.Quotes(c.ID, c.Passages[p]) {
			match = max(match, m)
		}
	}
	return match
}

// leadsTo reports whether a searchable memory is of a wanted kind, or has one made of it.
func leadsTo(s *index.Search, e *index.Entry, r *Request) bool {
	return r.wants(e.Kind) || slices.ContainsFunc(s.Find(index.From(e.ID), index.All), func(made *index.Entry) bool {
		return r.wants(made.Kind) || made.Topic != 0 && r.wants(memory.Topic)
	})
}

// expired reports whether the time is up for a memory, or for one that takes its words with it.
func expired(f index.Finder, e *index.Entry, now time.Time) bool {
	return e.Expired(now) || slices.ContainsFunc(f.Find(index.From(e.ID), index.All), func(made *index.Entry) bool { return made.Expired(now) })
}

// weight is the importance of what matched: the owner's word on the message, the
// fact or the episode; else the fact's own, which does not fade.
func (c *Candidate) weight(now time.Time) float64 {
	var fact *index.Entry
	for _, f := range c.facts {
		if f.Status == memory.Current && f.Quotes(c.ID, c.Passages[c.best]) {
			fact = f
		}
	}
	for _, e := range [...]*index.Entry{c.Entry, fact, c.episode} {
		if e != nil && (e.Rating != nil || e.Votes != 0) {
			return e.Weight(now)
		}
	}
	return cmp.Or(fact, c.Entry).Weight(now)
}
