package facts

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Fact is a statement's words and what they claim.
type Fact struct {
	Text string
	memory.Claim
}

// Relation is what a newer fact is to an older one.
type Relation int

// The relations.
const (
	Distinct Relation = iota // both hold
	Repeats                  // it says the same again
	Replaces                 // the older one holds no longer
)

var (
	// besides marks a value that stands beside the main one, or is someone else's.
	besides = mustPhrases(`also/sometimes/occasionally, too <end>, as well, on the side, at/on (the) weekend, in (the) summer/winter, half the, part of the,
		second/another/other/side/spare/backup/extra/weekend/holiday/part-time/amateur/volunteer/aspiring/keen/hobby/former/qualified/trained/certified,
		work phone/laptop/car/computer/machine/van, company car/phone/laptop, for/at work, for my/his/her/our, as a gift/present,
server/vm/container/wsl/docker, member/customer/regular/patient, engaged in, for now,
at the ... office/branch/site, team/desk/department <end>, summer house/home/job`)
	// partOfTheTime marks a value that holds only now and then.
	partOfTheTime = mustPhrases(`this week/month/summer/winter, during, most <any>, every, for the summer/winter/month/semester/term,
		on monday/tuesday/wednesday/thursday/friday/saturday/sunday/weekday, for january/lent`)
	// outing marks a leaving that is not for good.
	outing = mustPhrases(`left ... early/late/today/tonight/yesterday/morning/afternoon/evening, left ... at <number>`)
	// longAgo marks a change that others may have followed.
	longAgo = mustPhrases(`year/decade ago, when i/we was/were, as a kid/child/teenager/student, at (the) age, after school/college/university/graduating, for school/college/university/uni,
at <number>, first/originally/then/before/born/raised/grew`)
)

// Compare relates two facts of the same speaker and subject, whose attributes
// are the same or rivals. In doubt they are distinct: a stale fact does less
// harm than a lost one.
func (o *Ontology) Compare(older, newer Fact) Relation {
	if wording(older.Text) == wording(newer.Text) {
		return Repeats
	}
	if len(older.Text) > maxSentenceBytes || len(newer.Text) > maxSentenceBytes || lang.Detect(older.Text) != lang.English || lang.Detect(newer.Text) != lang.English {
		return Distinct
	}
	a, b := o.whole(older.Text), o.whole(newer.Text)
	relation := o.relate(a, b, older.Claim, newer.Claim)
	count := min(o.count(older.Subject), o.count(newer.Subject))
	switch {
	case relation == Repeats && older.Attribute != newer.Attribute:
		return Distinct
	case relation != Replaces:
		return relation
	case count == many, count == few && (!newer.Changed || newer.Attribute == nameAttribute): // perhaps another sister
		return Distinct
	case newer.Attribute == nameAttribute && newer.Subject == "" && !newer.Changed && b.voice != owned: // "I'm Batman"
		return Distinct
	case len(o.patterned(older.Text)) > 1: // the rest of it still holds
		return Distinct
	}
	return Replaces
}

func (o *Ontology) relate(a, b *clause, older, newer memory.Claim) (relation Relation) {
	if a.repeatedBy(b) {
		return Repeats
	}
	own := o.find(newer.Attribute)
	if own == nil {
		own = &attribute{}
	}
	if a.lists() || b.lists() {
		return Distinct
	}
	if a.effect != ends && !a.negated && b.ends(a, older, own) {
		return Replaces
	}
	if listed := own.values[key(a.topic)]; !maps.Equal(content(a.topic), content(b.topic)) && (listed == nil || listed != own.values[key(b.topic)]) {
		return Distinct
	}
	for _, attribute := range o.withRivals(own) { // "I'm a vet at Oakfield" names an employer too
		was, is := a.valueOf(attribute, older), b.valueOf(attribute, newer)
		if !attribute.Single || len(was) == 0 || len(is) == 0 {
			continue
		}
		switch attribute.compare(was, is, newer.Changed) {
		case Replaces:
			if besides.in(a.ts) || !b.overrules(attribute, newer.Changed) {
				return Distinct
			}
			return Replaces
		case Repeats:
			if attribute == own && covers(content(a.ts), content(b.rest)) { // it tells no more
				relation = Repeats
			}
		}
	}
	return relation
}

// lists reports whether a second value follows the first, as in "a Kia and a Fiat".
func (c *clause) lists() bool {
	next := c.rest.skip(1, articles)
	return c.rest.at(0) == "and" && next < len(c.rest) && (isProper(c.rest[next]) || c.rest.at(1) == "a" || c.rest.at(1) == "an")
}

// overrules reports whether the clause gives its value as the one that holds now, and firmly enough to retire another.
func (c *clause) overrules(a *attribute, changed bool) bool {
	switch {
	case besides.in(c.ts):
		return false
	case changed:
		return c.effect != changes || !c.isHistory()
	}
	guessed := c.read([]*attribute{a}, false).value == nil && c.read([]*attribute{a}, true).value != nil
	return !guessed && !partOfTheTime.in(c.ts)
}

// valueOf returns the value that the clause, which makes a claim, gives an attribute.
func (c *clause) valueOf(a *attribute, claim memory.Claim) tokens {
	switch {
	case a == nil || c.negated || c.effect == ends:
		return nil
	case a.Name == claim.Attribute:
		return tokenize(claim.Value)
	}
	if r := c.read([]*attribute{a}, true); r.effect != ends {
		return r.value
	}
	return nil
}

func (c *clause) isHistory() bool {
	return longAgo.in(c.ts[c.verb:]) && c.voice != oblique || slices.ContainsFunc(c.rest, func(t token) bool { return len(t.word) == 4 && t.word[0] <= '2' && t.isNumber() })
}

// compare relates two values of a single-valued attribute.
func (a *attribute) compare(older, newer tokens, changed bool) Relation {
	was, is := content(older), content(newer)
	x, y := a.values.of(older), a.values.of(newer)
	listed := x != nil && y != nil
	switch {
	case maps.Equal(was, is), covers(was, is) && !changed, listed && a.values[key(older)] == y && a.values[key(newer)] == x:
		return Repeats
	case covers(was, is), covers(is, was), listed && x != y && (x.holds(y) || y.holds(x)):
		return Distinct
	case a.Name == nameAttribute && !changed && slices.ContainsFunc(newer, func(t token) bool { return t.word[0] == older[0].word[0] }): // Robert, Rob
		return Distinct
	case changed, listed && x != y:
		return Replaces
	case listed && slices.ContainsFunc(older, token.isNumber) && slices.ContainsFunc(newer, token.isNumber): // two models of one make
		return Replaces
	case x != nil, y != nil: // an unlisted one may lie within the other, as a district does
		return Distinct
	case len(a.values) > 0 && a.entity == "": // unlike two names, two descriptions may fit one thing
		return Distinct
	}
	return Replaces
}

// light are the verbs that say too little for "I stopped drinking" to end "I drink tea".
var light = content(tokenize(`drink eat play use go take live work own like`))

// ends reports whether the clause, whose attribute is own, puts an end to what an older one claims.
func (c *clause) ends(older *clause, claim memory.Claim, own *attribute) bool {
	if outing.in(c.ts) || slices.ContainsFunc(older.ts[older.verb:], func(t token) bool { return t.word == "and" }) && !c.o.Attribute(claim.Attribute).Single {
		return false // "I quit piano" leaves half of "I play guitar and piano"
	}
	for _, a := range c.o.withRivals(own) {
		r := c.read([]*attribute{a}, false)
		if !a.Single || r.attribute == nil || r.effect != ends && (c.effect != ends || a != own) {
			continue
		}
		value := content(older.valueOf(a, claim)) // not the Tartu in "I moved from Tartu to Porto"
		if r.value == nil {                       // "I sold my car"
			return len(value) > 0 && !besides.in(older.ts) && !c.isHistory()
		}
		if covers(value, content(r.value)) || claim.Attribute != a.Name && covers(content(older.ts), content(r.value)) {
			return len(content(r.value)) > 0
		}
	}
	ended := content(c.ended())
	maps.DeleteFunc(ended, func(stem string, _ bool) bool { return light[stem] })
	said := older.ts
	if c.o.Attribute(claim.Attribute).Single && claim.Value != "" {
		said = tokenize(claim.Value)
	}
	return len(ended) > 0 && covers(content(said), ended)
}

// ended returns the words for what has stopped: "smoking" in "I quit smoking two years ago".
func (c *clause) ended() tokens {
	for i := c.verb; i <= c.head && !c.negated; i++ {
		if m := (match{ts: c.ts}); slices.ContainsFunc(leaving, func(p pattern) bool { return m.run(p.steps, i) }) {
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

var leaving = mustPhrases(`switched/moved/changed/migrated/upgraded (over/away) from <any> to, ditched/swapped/traded/replaced <any> (in) for/with`)

var afterwards = mustPhrases(`altogether/completely/entirely, for good, in (the) <number>, a few/year/month/while/couple, this year/month`)

// repeatedBy reports whether a newer clause says the same in the same words, or their synonyms.
func (c *clause) repeatedBy(newer *clause) bool {
	was, is := stems(c.ts[c.verb:]), stems(newer.ts[newer.verb:])
	if c.value != nil && slices.Equal(stems(c.value), stems(newer.value)) { // "allergic to nuts", "a nut allergy"
		slices.Sort(was)
		slices.Sort(is)
	}
	return c.negated == newer.negated && (c.effect == ends) == (newer.effect == ends) && len(is) > 0 && slices.Equal(was, is)
}

var (
	empty    = lang.Set(`anymore more got lot days nowadays old all-time years diet being`)
	synonyms = map[string]string{
		"love": "like", "enjoy": "like", "ador": "like", "fan": "like", "hate": "dislik", "detest": "dislik", "loath": "dislik",
		"allergi": "allerg", "name": "call", "movi": "film", "kid": "child", "dish": "food", "meal": "food", "novel": "book", "smoker": "smoke", "runner": "run",
	}
)

// stems returns those of the words that carry meaning, in order.
func stems(ts tokens) (all []string) {
	for _, t := range ts {
		if t.isWord() && (!isFunction(t.word) || meaningful[t.word]) && !empty[t.word] {
			stem := lang.English.Stem(t.word)
			if n := spelled(t.word); n > 0 {
				stem = strconv.Itoa(n)
			}
			all = append(all, cmp.Or(synonyms[stem], stem))
		}
	}
	return all
}

func content(ts tokens) map[string]bool {
	set := map[string]bool{}
	for _, stem := range stems(ts) {
		set[stem] = true
	}
	return set
}

var meaningful = lang.Set(`like one us before after without against rarely seldom`)

func covers(whole, part map[string]bool) bool {
	for stem := range part {
		if !whole[stem] {
			return false
		}
	}
	return true
}

// wording returns a text without its case, spacing and punctuation.
func wording(text string) string {
	return strings.Join(slices.Collect(lang.Words(lang.Fold(text))), " ")
}
