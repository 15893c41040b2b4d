package facts

import (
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
		second/another/other/side/spare/backup/extra/weekend/holiday/summer/part-time/amateur/volunteer/aspiring/keen/hobby/former/qualified/trained/certified,
		work phone/laptop/car/computer/machine/van, company car/phone/laptop, for/at work, for my/his/her/our, as a gift/present, server/vm`)
	// longAgo marks a change that others may have followed.
	longAgo = mustPhrases(`year/decade ago, when i/we was/were, as a kid/child/teenager/student, at (the) age, after school/college/university/graduating, for college/university/uni, first/originally/then`)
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
	case len(o.patterned(older.Text)) > 1: // the rest of it still holds
		return Distinct
	}
	return Replaces
}

func (o *Ontology) relate(a, b *clause, older, newer memory.Claim) Relation {
	if a.repeatedBy(b) {
		return Repeats
	}
	attribute := o.find(newer.Attribute)
	was, is := tokenize(older.Value), tokenize(newer.Value)
	if attribute != nil && older.Attribute != newer.Attribute { // "I'm a vet at Oakfield" names an employer too
		if was = a.valueOf(attribute); was == nil && b.effect != ends {
			attribute = o.find(older.Attribute)
			was, is = tokenize(older.Value), b.valueOf(attribute)
		}
	}
	if b.effect == ends && newer.Value == "" {
		if a.effect != ends && !a.negated && b.ends(a, was) {
			return Replaces
		}
		return Distinct
	}
	if attribute == nil || !attribute.Single || len(was) == 0 || len(is) == 0 || !maps.Equal(content(a.topic), content(b.topic)) {
		return Distinct
	}
	switch relation := attribute.compare(was, is, newer.Changed); {
	case relation == Repeats && !covers(content(a.ts), content(b.rest)): // it tells more
		return Distinct
	case relation == Replaces && (besides.in(a.ts) || besides.in(b.ts) || b.effect == changes && b.isHistory()):
		return Distinct
	default:
		return relation
	}
}

// valueOf returns the value that the clause gives an attribute, if any.
func (c *clause) valueOf(a *attribute) tokens {
	if a == nil || c.negated || c.effect == ends {
		return nil
	}
	return c.read([]*attribute{a}, false).value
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
	case listed, x != nil && x.parts, y != nil && y.parts: // the unlisted one may lie within the other
		return Distinct
	case len(a.values) > 0 && a.entity == "": // unlike two names, two descriptions may fit one thing
		return Distinct
	}
	return Replaces
}

// light are the verbs that say too little for "I stopped drinking" to end "I drink tea".
var light = content(tokenize(`drink eat play use go take live work own like`))

// ends reports whether the clause puts an end to what an older one says, whose value may be known.
func (c *clause) ends(older *clause, value tokens) bool {
	if c.attribute != nil && c.attribute.Single && len(c.value) == 0 { // "I sold my car"
		return len(value) > 0 || older.attribute == c.attribute
	}
	ended := content(c.value)
	if len(ended) == 0 {
		ended = content(c.ended())
	}
	maps.DeleteFunc(ended, func(stem string, _ bool) bool { return light[stem] })
	if len(value) > 0 && c.attribute != nil && c.attribute.Single { // not the Tartu in "I moved from Tartu to Porto"
		return len(ended) > 0 && covers(content(value), ended)
	}
	return len(ended) > 0 && covers(content(older.ts), ended)
}

// ended returns the words for what has stopped: "smoking" in "I quit smoking two years ago".
func (c *clause) ended() tokens {
	start := max(c.head, stopping.at(c.ts, c.head))
	end := start
	for end < len(c.ts) && c.ts[end].isWord() && !c.ts[end].isNumber() && !conjunctions[c.ts.at(end)] && !calendar[c.ts.at(end)] && afterwards.at(c.ts, end) < 0 {
		end++
	}
	return c.ts[start:end]
}

var afterwards = mustPhrases(`altogether/completely/entirely, for good, in (the) <number>, a few/year/month/while/couple, this year/month`)

func (c *clause) repeatedBy(newer *clause) bool {
	said := content(newer.ts[newer.verb:])
	return c.negated == newer.negated && (c.effect == ends) == (newer.effect == ends) && len(said) > 0 && maps.Equal(content(c.ts[c.verb:]), said)
}

var (
	empty    = lang.Set(`anymore more got lot days nowadays old all-time years`)
	synonyms = map[string]string{
		"love": "like", "enjoy": "like", "ador": "like", "fan": "like", "hate": "dislik", "detest": "dislik", "loath": "dislik",
		"allergi": "allerg", "name": "call", "movi": "film", "kid": "child", "dish": "food", "meal": "food", "novel": "book",
	}
)

// content returns the stems of the words that carry meaning.
func content(ts tokens) map[string]bool {
	stems := map[string]bool{}
	for _, t := range ts {
		if t.isWord() && (!isFunction(t.word) || meaningful[t.word]) && !empty[t.word] {
			stem := lang.English.Stem(t.word)
			if same, found := synonyms[stem]; found {
				stem = same
			} else if n := slices.Index(numberWords, t.word); n >= 0 {
				stem = strconv.Itoa(n + 1)
			}
			stems[stem] = true
		}
	}
	return stems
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
