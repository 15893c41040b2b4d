package facts

import (
	"maps"
	"slices"

	"hamr/internal/memory"
)

// light are the verbs that say too little for "I stopped drinking" to end "I drink tea".
var light = content(tokenize(`drink eat play use go take live work own like doing`))

// ends reports whether the clause, whose attribute is own, puts an end to what an older one claims.
func (c *clause) ends(older *clause, claim memory.Claim, own *attribute) bool {
	if outing.in(c.ts) || slices.ContainsFunc(older.ts[older.verb:], func(t token) bool { return t.word == "and" }) && !c.o.Attribute(claim.Attribute).Single {
		return false // "I quit piano" leaves half of "I play guitar and piano"
	}
	if c.mourns() {
		pets := slices.DeleteFunc(older.entities(older.reading), func(e memory.Entity) bool { return e.Type != thing })
		if c.voice == named {
			return len(pets) == 1 && keyOf(pets[0]) == keyOf(c.subject[0])
		}
		return len(pets) == 1 && pets[0].Alias == c.subject[0].Alias && (pets[0].Name == "" || c.subject[0].Name == "" || pets[0].Name == c.subject[0].Name)
	}
	for _, a := range c.o.withRivals(own) {
		r := c.read([]*attribute{a}, false)
		if a == own && c.effect == ends && gone.at(c.ts, c.head) >= 0 {
			r = reading{attribute: a}
		}
		if !a.Single || r.attribute == nil || r.effect != ends && (c.effect != ends || a != own) {
			continue
		}
		value := content(older.valueOf(a, claim)) // not the Tartu in "I moved from Tartu to Porto"
		if r.value == nil {                       // "I sold my car"
			if (len(value) > 0 || (claim.Attribute == a.Name || older.read([]*attribute{a}, true).attribute != nil) && !older.negated && older.effect != ends) && (claim.Changed || !isPast(older.ts.at(older.verb))) {
				return !besides.in(older.ts) && !c.isHistory()
			}
			continue
		}
		if covers(value, content(r.value)) || claim.Attribute != a.Name && covers(content(older.ts), content(r.value)) {
			return len(content(r.value)) > 0
		}
	}
	if habits := c.o.find("habit").values; habits[key(c.ended())] != nil { // espresso is coffee
		if slices.ContainsFunc(older.ts, func(t token) bool { return t.word != "drinking" && habits[key(c.ended())].holds(habits[t.base]) }) {
			return true
		}
	}
	ended := content(c.ended())
	maps.DeleteFunc(ended, func(stem string, _ bool) bool { return light[stem] })
	said := older.ts
	if c.o.Attribute(claim.Attribute).Single && claim.Value != "" {
		said = tokenize(claim.Value + " " + claim.Attribute + " " + older.ts.at(older.head))
	}
	return len(ended) > 0 && covers(content(said), ended)
}

// ended returns the words for what has stopped: "smoking" in "I quit smoking two years ago".
func (c *clause) ended() tokens {
	for i := c.verb; i < len(c.ts) && !c.negated; i++ {
		if m := (match{ts: c.ts}); (i <= c.head || c.ts.at(i) == "instead") && slices.ContainsFunc(leaving, func(p pattern) bool { return m.run(p.steps, i) }) {
			return m.value
		}
	}
	if c.effect != ends {
		return nil
	}
	start := max(c.head, stopping.at(c.ts, c.head))
	end := start
	for end < len(c.ts) && c.ts[end].isWord() && !c.ts[end].isNumber() && !conjunctions[c.ts.at(end)] && !calendar[c.ts.at(end)] && afterwards.at(c.ts, end) < 0 {
		end++
	}
	return c.ts[start:end]
}

// gone ends a value without naming it, after "no longer".
var gone = mustPhrases(`live/work/study there, together`)

var leaving = mustPhrases(`switched/moved/changed/migrated/upgraded/transferred/went/gone ... from <any> to, ditched/dropped/swapped/traded/replaced/left (in) <any> (in) for/with, instead of <any>`)

var afterwards = mustPhrases(`altogether/completely/entirely, to become/be/work/start, for good, in (the) <number>, a few/year/month/while/couple, this year/month`)
