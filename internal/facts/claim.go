package facts

import (
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// A reading is what one pattern makes of a clause.
type reading struct {
	attribute *attribute // nil if no pattern fits
	effect    effect
	value     tokens
	topic     tokens
	rest      tokens // what follows the pattern
	weight    int
}

// read returns the best reading by the patterns of some attributes: the one that explains most words.
func (c *clause) read(attributes []*attribute, guessing bool) (best reading) {
	ts, head := c.predicate()
	starts := make([]bool, len(ts)) // of predicates: "sold up and moved to Porto" has two
	for i := range ts {
		starts[i] = i <= head || head >= 0 && !c.negated && (ts.at(i-1) == "and" || starts[i-1] && (adverbs[ts.at(i-1)] || auxiliaries[ts.at(i-1)]) && i-1 > head)
	}
	for _, a := range attributes {
		m := match{ts: ts, attribute: a, careless: c.careless, common: c.o.common}
		for _, p := range a.patterns {
			if p.effect == guesses && !guessing || c.negated && (p.effect == changes || p.effect == ends) { // "I never left Leeds"
				continue
			}
			weight := p.weight()
			for i := 0; i < len(ts) && weight > best.weight; i++ {
				if !p.floating && !starts[i] {
					continue
				}
				if m.value, m.topic = nil, nil; m.run(p.steps, i) && (i <= head || !c.o.shifts(ts[max(head, 0):i])) {
					best = reading{a, p.effect, m.value, m.topic, ts[m.end:], weight}
				}
			}
		}
	}
	if best.effect == guesses {
		best.effect = says
	}
	return best
}

var others = lang.Set(`he she they who you`)

// shifts reports whether words bring in someone else, whom the rest may be about.
func (o *Ontology) shifts(ts tokens) bool {
	return ts.has(others) || len(ts) > 1 && isProper(ts[len(ts)-1]) ||
		slices.ContainsFunc(ts, func(t token) bool { return o.relations[t.word] != nil })
}

var narrated = map[string]string{"was": "be", "were": "be", "had": "have", "lived": "live", "worked": "work"}

// predicate returns what the clause says of its subject in the order that
// patterns expect, and the position of its main word.
func (c *clause) predicate() (ts tokens, head int) {
	be := tokens{{word: "is", base: "be"}}
	switch {
	case c.voice == apposed: // "as a nurse"
		return slices.Concat(be, c.ts[c.verb:]), 1
	case c.voice == oblique:
		if i, j := inverted.find(c.ts); i > c.start { // "Alien is my favourite film"
			end := phraseEnd(c.ts, j)
			return slices.Concat(c.ts[j:end], be, c.ts[c.start:i], tokens{{word: ","}}, c.ts[end:]), 0
		}
		return c.ts[c.verb:], -1 // its start is not about the speaker
	case c.story:
		ts = slices.Clone(c.ts[c.verb:])
		for i, t := range ts {
			if present, found := narrated[t.word]; found {
				ts[i].base = present
			}
		}
		return ts, c.head - c.verb
	}
	return c.ts[c.verb:], c.head - c.verb
}

var inverted = mustPhrases(`(now) be (now) (still) my/our`)

// weight grows with how much a pattern demands.
func (p pattern) weight() int {
	w := map[effect]int{says: 4, changes: 9, ends: 4}[p.effect] // "sold the old car and bought a Kia" tells of the Kia
	for _, s := range p.steps {
		switch {
		case s.optional || s.slot == slotGap || s.slot == slotEnd:
		case s.slot == slotKnown:
			w += 5
		case s.slot == slotAny || s.slot == slotTopic:
			w++
		default:
			w += 3
		}
	}
	if p.floating {
		w -= 2
	}
	return w
}

// claim returns what the clause says by a reading, or by none but with the given attribute.
func (c *clause) claim(r reading, attribute string) memory.Claim {
	claim := memory.Claim{Attribute: attribute, Entities: c.entities(r), Changed: r.effect != says || c.effect == ends || changeSign.in(c.ts)}
	if n := len(c.subject); n > 0 {
		claim.Subject = keyOf(c.subject[n-1])
	}
	if r.attribute != nil {
		claim.Attribute = r.attribute.Name
		if !c.negated && r.effect != ends && c.effect != ends {
			claim.Value = c.name(r.value)
		}
	} else if e := c.successor(claim.Entities); e.Name != "" {
		claim.Subject, claim.Attribute, claim.Value = e.Alias, nameAttribute, e.Name
	}
	return claim
}

// successor returns the entity in "I have a new dentist, Dr Szabo", which says
// the same as "my new dentist is Dr Szabo".
func (c *clause) successor(entities []memory.Entity) (e memory.Entity) {
	for i := range c.ts {
		if r, _ := c.o.relationAt(c.ts, i); c.subject == nil && c.ts.at(i-1) == "a" && c.ts.at(i) == "new" && r != nil && r.count == one {
			if j := slices.IndexFunc(entities, func(e memory.Entity) bool { return e.Alias == r.name }); j >= 0 {
				return entities[j]
			}
		}
	}
	return e
}

// Explicit returns what rules alone make of a text that the owner wants
// remembered: the first claim that a pattern fits, or else only whom it names.
func (o *Ontology) Explicit(text string) memory.Claim {
	text = lang.Clip(text, maxSentenceBytes)
	if lang.Detect(text) != lang.English {
		return memory.Claim{}
	}
	if claims := o.patterned(text); len(claims) > 0 {
		return claims[0].claim(claims[0].reading, "")
	}
	return o.whole(text).claim(reading{}, "")
}

// patterned returns the clauses of a text that a pattern fits.
func (o *Ontology) patterned(text string) (all []*clause) {
	setting := o.setting(text)
	for _, sentence := range sentencesOf(text) {
		all = append(all, setting.clauses(sentence)...)
	}
	return slices.DeleteFunc(all, func(c *clause) bool { return c.attribute == nil })
}
