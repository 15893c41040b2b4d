package facts

import (
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// How sure the classifier must be that a clause is lasting. The usual bar is
// above one half because facts are half of the examples, and far fewer of the
// clauses in a chat.
const (
	lowestBar  = 0.1
	lowBar     = 0.35
	usualBar   = 0.55
	highBar    = 0.7
	foreignBar = 0.8 // by the vector alone
	highestBar = 0.9
)

// Shares of the probability over attributes.
const (
	standsOut = 0.25 // the least that names an attribute
	farBehind = 0.2  // of the likeliest one's: the least that backs a pattern
)

// judge returns what a candidate claims, and whether that is lasting.
func (r *Reader) judge(c candidate, vector []float32) (claim memory.Claim, lasting bool) {
	x := input{dense: r.model.standardise(vector)}
	if c.foreign {
		name, _ := r.model.kind(x, nil)
		return memory.Claim{Attribute: name}, r.model.Foreign.predict(x)[1] >= foreignBar
	}
	x.sparse = r.model.indexes(c.features())
	// A value can retire a fact, so both a pattern and the classifier must
	// vouch for it: "I moved to Postgres" names no home.
	reading := c.reading
	name, backed := r.model.kind(x, c.attribute)
	if !backed {
		reading = c.read(r.o.withRivals(r.o.find(name)), true)
	}
	claim = c.claim(reading, name)
	return claim, r.model.Lasting.predict(x)[1] >= c.bar(claim, backed)
}

var (
	praise = mustPhrases(`love/like/enjoy the`)
	vague  = lang.Set(`some few lately recently`)
)

// bar returns how sure the classifier must be of the clause, given the other evidence.
func (c *clause) bar(claim memory.Claim, backed bool) float64 {
	firm := backed && c.attribute.Single && (c.value != nil || c.effect == ends)
	switch {
	case c.story:
		return usualBar
	case praise.at(c.ts, c.head) >= 0: // most often of something just suggested
		return highestBar
	case firm && c.voice == named: // a vector cannot tell an acquaintance from a celebrity
		return lowestBar
	case firm && (c.voice != owned || c.topic != nil || claim.Changed):
		return lowBar
	case c.effect == ends && claim.Attribute != catchAll:
		return lowBar
	case c.narrates() && (claim.Attribute == catchAll || c.ts.has(vague)):
		return highestBar
	case c.narrates(), claim.Attribute == catchAll:
		return highBar
	}
	return usualBar
}

// kind returns the likeliest attribute of a fact, or the catch-all if none stands
// out, and whether a pattern's attribute is likely enough. One with no examples always is.
func (m *model) kind(x input, patterned *attribute) (name string, backed bool) {
	p := m.Kind.predict(x)
	best := slices.Max(p)
	if name = catchAll; best >= standsOut {
		name = m.Attributes[slices.Index(p, best)]
	}
	if patterned == nil {
		return name, false
	}
	i := slices.Index(m.Attributes, patterned.Name)
	return name, i < 0 || p[i] >= farBehind*best
}
