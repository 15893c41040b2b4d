package recall

import (
	"cmp"
	"slices"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Why a memory is in a block, whatever its own match.
const (
	forPin       = "pinned"
	forChange    = "replaces an outdated match"
	forAttribute = "has the attribute asked for"
	forEntity    = "linked to an entity in the query"
	forProfile   = "says who the user is"
	forEpisode   = "sums up an episode"
)

// bringer adds to a gated ranking what the upper tiers know to belong in the block.
// A fact or an episode is brought as the words of the messages that it quotes.
type bringer struct {
	*Result
	*Request
}

// run applies the steps in their order. The longer ones have files of their own.
func (b bringer) run() {
	b.dropStrangers()
	b.dropOthers()
	passed := b.passed()
	if !b.wants(memory.Message) {
		b.insteadOfMessages(passed)
	}
	for _, e := range b.ix.Find(index.Pinned, index.All) {
		if e.Status == memory.Current {
			b.bring(e, forPin)
		}
	}
	if !b.browses || len(b.Dates) > 0 {
		b.changes(passed)
	}
	b.attributes()
	b.entities(len(passed) > 0)
	b.overview(passed)
}

// passed returns the positions of the candidates that the gate let through.
func (b bringer) passed() (positions []int) {
	for i := range b.Candidates {
		if c := &b.Candidates[i]; c.Verdict == "" {
			positions, c.relevant = append(positions, i), true
		}
	}
	return positions
}

// insteadOfMessages serves a request that wants no messages: it brings the facts and episodes of those that passed.
func (b bringer) insteadOfMessages(passed []int) {
	for _, i := range passed {
		if c := b.Candidates[i]; c.Kind == memory.Message {
			b.Candidates[i].Verdict, b.Candidates[i].relevant = memory.Covered, false
			for _, fact := range c.facts {
				b.bring(fact, forAttribute)
			}
			b.bring(c.episode, forEpisode)
		}
	}
}

// bring puts a memory, which may be nil, into the block, unless the model can see it.
func (b bringer) bring(e *index.Entry, reason string) {
	if e == nil || !e.Recallable() || e.Expired(b.Now) {
		return
	}
	quotesMessages := !e.Own && e.Kind != memory.Topic && e.Kind != memory.Document
	if wanted := b.wants(e.Kind) || quotesMessages && b.wants(memory.Message); !wanted {
		return
	}
	switch {
	case e.Kind == memory.Fact && !e.Own:
		var latest *index.Entry
		for _, s := range e.Sources {
			if m := b.ix.Get(s.Message); b.usable(m) && (latest == nil || !m.Time.Before(latest.Time)) {
				latest = m
			}
		}
		if latest != nil {
			s, _ := e.Source(latest.ID)
			b.quote(latest, reason, s.Spans)
		}
	case e.Kind == memory.Episode && (!e.Refined || e.Status != memory.Current || !intact(b.ix, e)):
		b.summed = append(b.summed, e)
		for _, s := range e.Sources {
			if m := b.ix.Get(s.Message); len(s.Spans) > 0 && b.usable(m) {
				b.quote(m, reason, s.Spans)
			}
		}
	case e.Kind == memory.Message || e.Kind == memory.Document:
		b.quote(e, reason, slices.DeleteFunc(slices.Clone(e.Passages), func(s lang.Span) bool { return s.Start > leadingBytes }))
	default:
		b.quote(e, reason, []lang.Span{{End: int32(len(e.Text))}})
	}
}

func (b bringer) usable(m *index.Entry) bool {
	return m != nil && m.Recallable() && b.Replaced[m.ID] != memory.Abandoned && !expired(b.ix, m, b.Now)
}

// quote makes a candidate of a memory, if it is none, and asks for those of these spans that the model cannot see.
func (b bringer) quote(e *index.Entry, reason string, spans []lang.Span) {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s lang.Span) bool { return b.sees(e, s) })
	if len(spans) == 0 {
		return
	}
	i := b.position(e.ID)
	if i < 0 {
		i = len(b.Candidates)
		b.Candidates = append(b.Candidates, Candidate{Entry: e, Recency: 1, Importance: 1, stale: Stale(b.ix, e.ID)})
	}
	c := &b.Candidates[i]
	if reason != forPin && b.tooFar(c) {
		return
	}
	if c.Reason == "" {
		c.Reason, b.brought = reason, append(b.brought, i)
	}
	c.Verdict, c.spans = "", lang.Union(append(spans, c.spans...)...)
}

// lead brings a fact, and ranks it ahead of a score.
func (b bringer) lead(fact *index.Entry, reason string, score float64) {
	b.bring(fact, reason)
	if fact == nil || b.past {
		return
	}
	for _, id := range fact.Origins() {
		if i := b.position(id); i >= 0 && b.Candidates[i].Reason != "" {
			b.Candidates[i].Score = max(b.Candidates[i].Score, score*1.001)
		}
	}
}

// closest returns the n facts whose words match the query best.
func (b bringer) closest(facts []*index.Entry, n int) []*index.Entry {
	matches := map[memory.ID]float32{}
	for _, fact := range facts {
		for _, id := range fact.Origins() {
			if i := b.position(id); i >= 0 {
				matches[fact.ID] = max(matches[fact.ID], b.Candidates[i].matchOf(fact))
			}
		}
	}
	facts = slices.Clone(facts)
	slices.SortStableFunc(facts, func(x, y *index.Entry) int {
		return cmp.Or(cmp.Compare(matches[y.ID], matches[x.ID]), y.Time.Compare(x.Time))
	})
	return facts[:min(n, len(facts))]
}
