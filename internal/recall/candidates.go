package recall

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// candidates returns the memories that are worth measuring closely.
func candidates(s *index.Search, r *Request, around neighbourhood) []*index.Entry {
	p := picker{Search: s, Request: r, taken: map[*index.Entry]bool{nil: true}}
	onDates := func(e *index.Entry) bool { return isOnDates(e, r.Dates) }
	switch {
	case r.browses && len(r.Dates) > 0:
		p.takeBest(max(300, r.Limit), onDates)
	case r.browses:
		p.takeBest(max(300, r.Limit), func(e *index.Entry) bool { return e.Voice && slices.ContainsFunc(e.Traits, tells) })
	default:
		p.takeMatches()
		if len(r.Dates) > 0 {
			p.takeBest(40, onDates)
		}
		p.takeSources(around)
		p.takeStanding()
	}
	return p.found
}

// picker gathers candidates, each once.
type picker struct {
	*index.Search
	*Request
	found []*index.Entry
	taken map[*index.Entry]bool
}

func (p *picker) wanted(e *index.Entry) bool {
	return !p.taken[e] && len(e.Passages) > 0 && p.Replaced[e.ID] != memory.Abandoned && leadsTo(p.Search, e, p.Request)
}

// take passes over nil.
func (p *picker) take(entries ...*index.Entry) {
	for _, e := range entries {
		if p.wanted(e) && !expired(p.Search, e, p.Now) {
			p.found, p.taken[e] = append(p.found, e), true
		}
	}
}

// takeBest takes the n best matches that keep accepts, and returns those that are new.
func (p *picker) takeBest(n int, keep func(*index.Entry) bool) []*index.Entry {
	had := len(p.found)
	copies := map[memory.Digest]int{} // a text that was sent a thousand times must leave room for others
	p.take(p.Top(n, func(e *index.Entry) bool {
		if !keep(e) || !p.wanted(e) {
			return false
		}
		copies[e.Digest]++
		return e.Own || copies[e.Digest] <= 3
	})...)
	return slices.Clip(p.found[had:])
}

// takeMatches takes the best of the user's messages and of the replies, and the messages around the very best.
func (p *picker) takeMatches() {
	matches := func(e *index.Entry) bool { return p.Terms(e) != 0 || p.Compared(e) > 0 }
	users := p.takeBest(max(100, p.Limit), func(e *index.Entry) bool { return e.Voice && matches(e) })
	replies := p.takeBest(max(20, p.Limit), func(e *index.Entry) bool { return !e.Voice && matches(e) })
	for _, e := range slices.Concat(users[:min(20, len(users))], replies[:min(5, len(replies))]) {
		p.take(p.Before(e), p.After(e))
	}
	for _, e := range users[:min(3, len(users))] {
		for range 4 { // a correction may follow
			e = p.After(e)
			p.take(e)
		}
	}
}

// takeSources takes the messages of the facts that the query leads to: a fact is a further key to them.
func (p *picker) takeSources(around neighbourhood) {
	linked := slices.Concat(around.links, around.about, around.beyond)
	for _, attribute := range append([]string{"instruction"}, p.asked...) {
		linked = append(linked, p.Find(index.Stating(attribute).By(p.about), 30)...)
	}
	for _, fact := range linked {
		for _, id := range fact.Origins()[max(0, len(fact.Sources)-2):] {
			if e := p.Get(id); e != nil && e.Recallable() {
				p.take(e)
			}
		}
	}
}

// takeStanding takes what bears on every request of this kind, and the question that each may answer.
func (p *picker) takeStanding() {
	if p.standing == 0 {
		return
	}
	bears := func(e *index.Entry) bool { return p.Terms(e)&p.standing != 0 }
	for _, e := range p.takeBest(20, func(e *index.Entry) bool {
		return e.Voice && (bears(e) || len(e.Text) <= briefBytes && bears(p.Before(e)))
	}) {
		p.take(p.Before(e))
	}
}
