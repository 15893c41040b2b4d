package recall

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// StalePart is a part of a message that no longer holds.
type StalePart struct {
	Span lang.Span
	Fact *index.Entry // that was made of it: outdated, or corrected by the owner
	// Changed is the attribute of its successor. "I am a nurse at Mercy" may lose only its employer.
	Changed string
}

// Stale returns the parts of a message that no longer hold.
func Stale(f index.Finder, message memory.ID) (stale []StalePart) {
	made, _ := index.Derived(f, message)
	for _, fact := range made {
		if s, _ := fact.Source(message); fact.Status == memory.Outdated || fact.Own {
			stale = append(stale, StalePart{s.Spans[0], fact.Copy(), cmp.Or(f.Get(fact.Successor), fact).Claim.Attribute})
		}
	}
	return stale
}

const untrue = "no longer true"

// holding takes what no longer holds out of a quote: a small model that is given both
// believes whichever is worded like the question. It stays, with a note, if the query
// looks back or is after something else in it. What the owner has corrected never held.
func (c *Candidate) holding(spans []lang.Span, r *Request) (kept []lang.Span, notes []string) {
	history := r.past || len(r.Dates) > 0 && r.recalls
	if retired := c.Own && c.Status == memory.Outdated; !history && (retired || c.untrue) {
		return nil, nil
	} else if retired {
		return spans, []string{untrue}
	}
	var gaps []lang.Span
	for _, stale := range c.stale {
		switch {
		case !slices.ContainsFunc(spans, stale.Span.Overlaps):
		case !stale.Fact.Own && (history || c.Reason == forEntity || stale.hasMore(c.Text, r)):
			notes = append(notes, stale.note(c.Entry, spans))
		default:
			gaps = append(gaps, stale.Span)
		}
	}
	if gaps == nil {
		return spans, notes
	}
	elsewhere := c.matches != nil && !slices.ContainsFunc(gaps, c.Passages[c.best].Overlaps) // what matched still holds
	for _, rest := range lang.Cut(c.Text, spans, gaps) {
		text := rest.In(c.Text)
		wanted := func(fact *index.Entry) bool {
			return fact.Status == memory.Current && fact.Quotes(c.ID, rest) && (c.Reason != "" || r.advice && !r.Ontology.Attribute(fact.Claim.Attribute).Single || c.standing || slices.Contains(r.asked, fact.Claim.Attribute))
		}
		if slices.ContainsFunc(c.facts, wanted) || !lang.IsQuestion(text) && (len(text) > 20 && (elsewhere || c.Reason != "") || r.shares(text)) {
			kept = append(kept, rest)
		}
	}
	return kept, notes
}

// concerns reports whether the query is about what changed, as far as can be told.
func (s StalePart) concerns(c *Candidate, r *Request, best bool) bool {
	if len(r.asked) > 0 {
		return slices.Contains(r.asked, s.Changed) || slices.Contains(r.asked, s.Fact.Claim.Attribute)
	}
	return s.Span.Overlaps(c.Passages[c.best]) && (best || r.shares(s.Span.In(c.Text)))
}

// hasMore reports whether the query is after something in it that has not changed,
// as the son is in "I live in Leeds with my son, who is allergic to nuts".
func (s StalePart) hasMore(text string, r *Request) bool {
	claim := s.Fact.Claim
	if slices.Contains(r.asked, s.Changed) { // "my job" is both employer and occupation
		return len(r.asked) > 1 && len(wordsOf(s.Span.In(text))) > 1+len(wordsOf(claim.Value))
	}
	_, rest, _ := strings.Cut(s.Span.In(text), claim.Value)
	return slices.Contains(r.asked, claim.Attribute) || claim.Value != "" && r.shares(rest) ||
		slices.ContainsFunc(claim.Entities, func(e memory.Entity) bool { return e.Alias != "" && r.shares(e.Alias) })
}

// note says which part of a quote no longer holds.
func (s StalePart) note(e *index.Entry, quoted []lang.Span) string {
	clause, value := quote(e, []lang.Span{s.Span}), s.Fact.Claim.Value
	_, rest, _ := strings.Cut(clause, value)
	switch plain := len(wordsOf(rest)) == 0 || value == ""; {
	case s.Changed != s.Fact.Claim.Attribute && value != "":
		return "the " + s.Changed + " has changed since"
	case plain && len(quote(e, quoted)) <= len(clause)+2:
		return untrue
	case value == "":
		return untrue + ": " + clause
	}
	return untrue + ": " + value
}
