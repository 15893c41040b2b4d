package recall

import (
	"cmp"
	"slices"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// changes brings what is true now, where a match is outdated. That may share no word with the query.
func (b bringer) changes(passed []int) {
	if len(b.Candidates) > 0 && b.Candidates[0].Verdict == memory.Visible && b.Candidates[0].Relevance > 2*chance {
		passed = append([]int{0}, passed...)
	}
	const leads, near = 6, 0.7 // matches further down are too loose to follow
	for _, i := range passed[:min(leads, len(passed))] {
		c := b.Candidates[i]
		if c.Relevance < near*b.Candidates[passed[0]].Relevance && !b.past {
			continue
		}
		if c.Own && c.Status == memory.Outdated {
			b.lead(current(b.ix, c.Entry), forChange, c.Score)
		}
		for _, stale := range c.stale {
			if stale.concerns(&c, b.Request, c.Relevance >= 0.9*b.Candidates[passed[0]].Relevance) {
				b.lead(current(b.ix, stale.Fact), forChange, c.Score)
			}
		}
		for _, fact := range c.facts {
			if fact.Quotes(c.ID, c.Passages[c.best]) {
				b.bring(b.newsOf(fact), forChange)
			}
		}
	}
}

// newsOf returns the latest change, such as a parting, that was told since of someone whom a fact names.
func (b bringer) newsOf(fact *index.Entry) (news *index.Entry) {
	for _, e := range fact.Claim.Entities {
		if name := lang.Fold(e.Name); name != "" && e.Alias != "" && fact.Name == "" {
			for _, other := range b.ix.Find(index.Naming(name), maxLinked) {
				if other.Status == memory.Current && other.Claim.Changed && (len(b.asked) == 0 || slices.Contains(b.asked, other.Claim.Attribute) || len(b.named) > 0) && other.Time.After(cmp.Or(news, fact).Time) {
					news = other
				}
			}
		}
	}
	return news
}

// current follows a fact's successors to the one that holds, if any does.
func current(f index.Finder, fact *index.Entry) *index.Entry {
	for n := 0; fact != nil && fact.Status != memory.Current; n++ {
		if n == 1000 { // they form a circle
			return nil
		}
		fact = f.Get(fact.Successor)
	}
	return fact
}
