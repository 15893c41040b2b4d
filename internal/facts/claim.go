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
		starts[i] = i <= head || i == 1 && c.voice == owned && ts.at(0) == "new" || head >= 0 && !c.negated && (ts.at(i-1) == "and" || starts[i-1] && (adverbs[ts.at(i-1)] || auxiliaries[ts.at(i-1)]) && i-1 > head)
	}
	for _, a := range attributes {
		m := match{ts: ts, attribute: a, careless: c.careless, common: c.o.common}
		for _, p := range a.patterns {
			if p.effect == guesses && !guessing || c.negated && (p.effect == changes || p.effect == ends) { // "I never left Leeds"
				continue
			}
			weight := p.weight()
			for i := 0; i < len(ts) && weight > best.weight; i++ {
				if !starts[i] && (!p.floating || p.effect == guesses && c.voice == owned && !kinds[ts.at(i-1)] && p.steps[0].slot != slotKnown) { // not "my office moved to Leeds"
					continue
				}
				m.value, m.topic = nil, nil
				if m.run(p.steps, i) && (i <= head || !c.o.shifts(ts[max(head, 0):i])) && c.admits(a, p, m.value) {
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

var (
	// forsaking stands before a value that holds no longer.
	forsaking = mustPhrases(`from/left/quit/sold/ditched/traded/swapped/replaced/stopped/not/than/goodbye/was/ex (in/being/doing) (a/an/the/my/our/his/her) (old), rid/instead of (a/an/the/my/our) (old)`)
	travel    = mustPhrases(`trip/holiday/vacation/visit/visiting/hotel/flight/airport/restaurant/sightseeing/tour/itinerary/tonight/today/wedding/funeral/while, this/the/a week/weekend, to see/do/eat`)
	// givenNames tell "I work for Sarah" from "I work for Siemens".
	givenNames = lang.Set(`dr mr mrs ms prof adam ahmed alex ali alice amy ana andrew anna ben bob carlos chris claire dan daniel dave david elena emily emma eric fatima frank george greg hannah
		helen jack james jane jason jen jennifer jessica jim joe john jose julia karen kate kevin laura linda lisa lucy maria mark mary matt michael mike mohammed nick olivia omar paul peter
		priya rachel raj rebecca richard rob robert sam sara sarah simon sophie steve susan tim tom tony wei`)
)

// admits reports whether the words that a pattern found can be a value of its attribute.
func (c *clause) admits(a *attribute, p pattern, value tokens) bool {
	if len(value) == 0 || p.effect == ends {
		return true
	}
	at := slices.Index(c.ts, value[0])
	before, last := c.ts.at(at-1), value.at(len(value)-1)
	switch {
	case slices.Contains(a.excluded, key(value)), slices.Contains(a.excluded, last):
		return before == "at" || before == "for" // "I work at LinkedIn", unlike "I joined LinkedIn"
	case a.entity == "place" && value[len(value)-1].isNumber() && a.values.of(value) == nil, // "Chapter 5"
		a.entity == "organisation" && givenNames[value.at(0)] && (len(value) == 1 || honorifics[value.at(0)]):
		return false
	case p.effect != guesses:
		return true
	case at > c.head+2*maxPhrase, at > c.head && intents.in(c.ts[c.head:at]): // "I think I need a new Honda"
		return false
	case a.entity == "place" && c.ts.at(c.head) == "in": // a home, or a stop on a journey
		message := tokenize(lang.Clip(c.text, maxSentenceBytes))
		passing := c.ts.at(c.verb-1) == "i" && (changeSign.in(c.ts) || arriving.in(c.ts))
		return (!passing || announcing.in(message)) && !travel.in(message)
	case p.steps[0].slot != slotKnown:
		return true
	}
	for i := max(0, at-4); i < at; i++ {
		if forsaking.at(c.ts, i) == at {
			return false
		}
	}
	return at != c.head || len(value) == 1 || a.values[key(value)] != nil || base(before) == "be" // the verb is no part of it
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
	case c.voice == implied && c.verb > c.start && arrivals[c.ts.at(c.verb)] != "":
		ts = slices.Clone(c.ts[c.verb:])
		ts[0].base = arrivals[ts.at(0)]
		return ts, 0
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
		claim.Changed = claim.Changed || claim.Value != "" && r.attribute.Single && (c.announced || arriving.in(c.ts))
	}
	// A correction is a change, but no reason to trust a guess: "I'm actually in Lisbon".
	claim.Changed = claim.Changed || c.corrected && (r.attribute == nil || r.attribute == c.attribute) && !partOfTheTime.in(c.ts)
	if c.mourns() { // it is the speaker who has a dog no more
		claim.Subject, claim.Attribute, claim.Value, claim.Changed = "", "pet", "", true
		if c.voice == named {
			claim.Attribute = "loss"
		}
	}
	if claim.Attribute == "occupation" && claim.Value == "" && c.isKin() {
		claim.Attribute = "family"
	}
	if e := c.successor(claim.Entities); e.Name != "" && (c.attribute == nil || c.voice == named) {
		claim.Subject, claim.Attribute, claim.Value = e.Alias, nameAttribute, e.Name
		if i := slices.IndexFunc(c.ts, func(t token) bool { return t.word == e.Alias }); i >= 0 && sweethearts[e.Alias] { // which a break-up ends
			claim.Subject, claim.Attribute, claim.Value = "", relationship, c.name(c.ts[i:i+1])
		}
	}
	return claim
}

var sweethearts = lang.Set(`boyfriend girlfriend`)

// isKin reports whether the predicate is such as "am a dad".
func (c *clause) isKin() bool {
	i := c.head
	for i < len(c.ts) && i <= c.head+1 && !articles[c.ts.at(i)] {
		i++
	}
	r, _ := c.o.relationAt(c.ts, i+1)
	return articles[c.ts.at(i)] && r != nil && r.pronoun != ""
}

// mourns reports whether the clause tells of the death of the speaker's pet, or of someone known only by name.
func (c *clause) mourns() bool {
	if c.voice == named && len(c.subject) == 1 {
		return !c.story && !c.negated && !c.ts[c.verb:c.head].has(modals) && deceased.at(c.ts, c.head) >= 0 && !slices.ContainsFunc(c.ts, isYear) && !longAgo.in(c.ts)
	}
	return len(c.subject) == 1 && c.subject[0].Type == thing && c.subject[0].Alias != "" && !c.story && !c.negated && dying.at(c.ts, c.head) >= 0
}

var (
	dying    = mustPhrases(`died, passed, put down, put to sleep`)
	deceased = mustPhrases(`died, passed away, put to sleep`)
)

// successor returns the entity in "I've switched dentists to Dr Szabo" or "Dr
// Szabo is my dentist", which say the same as "my dentist is Dr Szabo".
func (c *clause) successor(entities []memory.Entity) memory.Entity {
	for i := c.verb; i < len(c.ts) && !c.negated; i++ {
		start := succeeding.at(c.ts, i)
		if start < 0 || c.voice == relative || (inverted.at(c.ts, i) >= 0) != (c.voice == named) {
			continue
		}
		r := c.o.relations[c.ts.at(start)]
		if r == nil && start < len(c.ts) {
			r = c.o.relations[c.ts[start].base]
		}
		if r == nil || r.count != one || c.ts.at(start+1) == "'s" {
			continue
		}
		for _, e := range entities {
			if e.Name != "" && (e.Alias == r.name || e.Alias == "" && (c.voice == named || honorifics[tokenize(e.Name).at(0)])) {
				return memory.Entity{Name: e.Name, Alias: r.name, Type: r.entity}
			}
		}
	}
	return memory.Entity{}
}

var succeeding = mustPhrases(`a new (family), switched/changed (my), (now) be (now) my/our (new) (family)`)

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
