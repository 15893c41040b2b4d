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
	lowestBar   = 0.1
	newsBar     = 0.2
	lowBar      = 0.35
	briefBar    = 0.45
	usualBar    = 0.55
	highBar     = 0.7
	ramblingBar = 0.8
	foreignBar  = 0.8 // by the vector alone
	highestBar  = 0.9
)

// In a long message fewer clauses are facts, and the bars are higher for those that no pattern fits.
const (
	briefBytes = 120
	longClause = 24   // tokens
	vital      = 0.75 // the importance from which a miss costs more than junk
)

// Shares of the probability over attributes.
const (
	standsOut   = 0.25 // the least that names an attribute
	closeBehind = 0.35 // of the likeliest one's: the least that backs a guess, given words of change
	farBehind   = 0.2  // of the likeliest one's: the least that backs a pattern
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
	own := r.o.find(name)
	guess := c.read([]*attribute{own}, true)
	switch {
	case guess.value != nil && (!backed || c.attribute != own && own.entity != "" && c.attribute.entity == own.entity):
		reading = guess // the classifier tells "started at" a school from "started at" a firm
	case !backed:
		likely := r.o.withRivals(own)
		if c.announced || own.Single && changeSign.in(c.ts) { // few words are left to tell by in "I'm at Northgate now"
			likely = append(likely, r.runnersUp(x)...)
		}
		reading = c.read(likely, true)
	}
	claim = c.claim(reading, name)
	lasting = r.model.Lasting.predict(x)[1] >= c.bar(claim, backed)
	if c.introduces() && (!lasting || c.doubtful()) { // only who it is lasts
		return memory.Claim{Subject: claim.Subject, Attribute: catchAll, Entities: claim.Entities}, true
	}
	return claim, lasting
}

var (
	praise    = mustPhrases(`love/like/enjoy the`)
	chatty    = mustPhrases(`you/your/these/those/their, had one, <any> them, like that/this <end>, interested in, each other, one another, super/awesome/amazing, too <end>`)
	whenAsked = mustPhrases(`when/whenever i ask`)
	backward  = mustPhrases(`them, of/with/about it, of/with/about this, been one`) // needs what was said before
	vague     = lang.Set(`some few lately recently`)
)

// bar returns how sure the classifier must be of the clause, given the other evidence.
func (c *clause) bar(claim memory.Claim, backed bool) float64 {
	firm := backed && c.attribute.Single && (c.value != nil || c.effect == ends)
	attribute := c.o.find(claim.Attribute)
	rambling := len(c.text) > briefBytes && c.voice != order && !backed
	switch {
	case c.story:
		return usualBar
	case praise.at(c.ts, c.head) >= 0: // most often of something just suggested
		return highestBar
	case c.voice == named && (firm || c.mourns() || claim.Attribute == relationship && claim.Subject == ""): // a vector cannot tell an acquaintance from a celebrity
		return lowestBar
	case claim.Changed && claim.Value != "" && attribute.Single && (!backed || c.effect == changes):
		return newsBar
	case firm && (c.voice != owned || c.topic != nil || claim.Changed):
		return lowBar
	case claim.Value != "" && attribute.entity != "", c.effect == ends && claim.Attribute != catchAll, attribute.renews.in(c.ts), c.mourns():
		return lowBar
	case c.voice == order && whenAsked.in(c.ts):
		return lowBar
	case c.voice != order && chatty.in(c.ts[c.verb:min(len(c.ts), c.head+window)]), rambling && backward.in(c.ts[c.verb:]):
		return highestBar
	case c.narrates() && (claim.Attribute == catchAll || c.ts.has(vague) || rambling && attribute.Importance < vital):
		return highestBar
	case rambling && (claim.Attribute == catchAll || len(c.ts) > longClause && attribute.Importance < vital):
		return highestBar
	case rambling && attribute.Importance < vital:
		return ramblingBar
	case c.narrates(), claim.Attribute == catchAll:
		return highBar
	case len(c.text) <= briefBytes:
		return briefBar
	}
	return usualBar
}

// runnersUp returns the single-valued attributes that are not far behind the likeliest.
func (r *Reader) runnersUp(x input) (all []*attribute) {
	p := r.model.Kind.predict(x)
	for i, name := range r.model.Attributes {
		if a := r.o.find(name); a.Single && p[i] >= closeBehind*slices.Max(p) {
			all = append(all, a)
		}
	}
	return all
}

// kind returns the likeliest attribute of a fact, or the catch-all if none stands
// out, and whether a pattern's attribute is likely enough. One with no examples always is.
func (m *model) kind(x input, patterned *attribute) (name string, backed bool) {
	p := m.Kind.predict(x)
	best := slices.Max(p)
	name = catchAll
	if best >= standsOut {
		name = m.Attributes[slices.Index(p, best)]
	}
	if patterned == nil {
		return name, false
	}
	i := slices.Index(m.Attributes, patterned.Name)
	return name, i < 0 || p[i] >= farBehind*best
}
