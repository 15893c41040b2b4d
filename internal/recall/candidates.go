package recall

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// candidates returns the memories that are worth measuring closely.
func candidates(s *index.Search, r *Request, around neighbourhood) (found []*index.Entry) {
	taken := map[*index.Entry]bool{nil: true}
	wanted := func(e *index.Entry) bool {
		return !taken[e] && len(e.Passages) > 0 && r.Replaced[e.ID] != memory.Abandoned && leadsTo(s, e, r)
	}
	take := func(entries ...*index.Entry) {
		for _, e := range entries {
			if wanted(e) && !expired(s, e, r.Now) {
				found, taken[e] = append(found, e), true
			}
		}
	}
	best := func(n int, keep func(*index.Entry) bool) {
		copies := map[memory.Digest]int{} // a text that was sent a thousand times must leave room for others
		take(s.Top(n, func(e *index.Entry) bool {
			if !keep(e) || !wanted(e) {
				return false
			}
			copies[e.Digest]++
			return e.Own || copies[e.Digest] <= 3
		})...)
	}
	onDates := func(e *index.Entry) bool {
		return within(e, r.Dates) && max(saidOn(e, r.Dates), toldOf(e, r.Dates)) > 0.5
	}

	switch {
	case r.browses && len(r.Dates) > 0:
		best(max(300, r.Limit), onDates)
		return found
	case r.browses:
		best(max(300, r.Limit), func(e *index.Entry) bool { return e.Voice && slices.ContainsFunc(e.Traits, tells) })
		return found
	}
	matches := func(e *index.Entry) bool { return s.Terms(e) != 0 || s.Compared(e) > 0 }
	best(max(100, r.Limit), func(e *index.Entry) bool { return e.Voice && matches(e) })
	near := slices.Clone(found[:min(20, len(found))])
	users := len(found)
	best(max(20, r.Limit), func(e *index.Entry) bool { return !e.Voice && matches(e) })
	for _, e := range append(near, found[users:min(users+5, len(found))]...) {
		take(s.Before(e), s.After(e))
	}
	for _, e := range near[:min(3, len(near))] {
		for range 4 { // a correction may follow
			e = s.After(e)
			take(e)
		}
	}
	if len(r.Dates) > 0 {
		best(40, onDates)
	}
	linked := slices.Concat(around.links, around.about, around.beyond)
	for _, attribute := range append([]string{"instruction"}, r.asked...) {
		linked = append(linked, s.Find(index.Stating(attribute).By(r.about), 30)...)
	}
	for _, fact := range linked { // a fact is a further key to its messages
		for _, id := range fact.Origins()[max(0, len(fact.Sources)-2):] {
			if e := s.Get(id); e != nil && e.Recallable() {
				take(e)
			}
		}
	}
	if had := len(found); r.standing != 0 {
		best(20, func(e *index.Entry) bool {
			return e.Voice && (s.Terms(e)&r.standing != 0 || len(e.Text) <= briefBytes && s.Terms(s.Before(e))&r.standing != 0)
		})
		for _, e := range found[had:] {
			take(s.Before(e))
		}
	}
	return found
}
