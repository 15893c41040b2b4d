package facts

import (
	"maps"
	"slices"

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

var besides = mustPhrases(`also, too <end>, as well, second/another/other/side/spare/backup/weekend/holiday/summer, part-time, sometimes, work phone/laptop/car, for work`)

// Compare relates two facts of the same speaker, subject and attribute. In
// doubt they are distinct: a stale fact does less harm than a lost one.
func (o *Ontology) Compare(older, newer Fact) Relation {
	a, b := o.whole(lang.Clip(older.Text, 2*maxClauseBytes), false), o.whole(lang.Clip(newer.Text, 2*maxClauseBytes), false)
	if slices.Equal(slices.Collect(lang.Words(lang.Fold(older.Text))), slices.Collect(lang.Words(lang.Fold(newer.Text)))) {
		return Repeats
	}
	if lang.Detect(older.Text) != lang.English || lang.Detect(newer.Text) != lang.English || older.Attribute != newer.Attribute {
		return Distinct
	}
	count := max(o.count(older.Subject), few)
	if o.count(older.Subject) == many || o.count(newer.Subject) == many {
		count = many
	}
	switch {
	case b.effect == ends && a.effect != ends && !a.negated:
		if count != many && b.ends(a) {
			return Replaces
		}
		return Distinct
	case a.repeatedBy(b):
		return Repeats
	}
	attribute := o.find(newer.Attribute)
	if attribute == nil || !attribute.Single || older.Value == "" || newer.Value == "" || !maps.Equal(content(a.topic), content(b.topic)) {
		return Distinct
	}
	relation := attribute.compare(tokenize(older.Value), tokenize(newer.Value), newer.Changed)
	if relation == Replaces && (count == many || count == few && !newer.Changed || besides.in(b.ts) || besides.in(a.ts)) {
		return Distinct
	}
	return relation
}

// compare relates two values of a single-valued attribute.
func (a *attribute) compare(older, newer tokens, changed bool) Relation {
	was, is := content(older), content(newer)
	x, y := a.values.of(older), a.values.of(newer)
	switch {
	case covers(was, is), x != nil && x == y && !changed && len(is) <= len(was):
		return Repeats
	case covers(is, was), x != nil && y != nil && x != y && (x.holds(y) || y.holds(x)):
		return Distinct
	case changed, x != nil && y != nil && x != y:
		return Replaces
	case x != nil && x.parts, y != nil && y.parts: // the unlisted one may lie within it
		return Distinct
	}
	return Replaces
}

// ends reports whether what the clause puts an end to is what an older one says.
func (c *clause) ends(older *clause) bool {
	ended := content(c.value)
	if len(ended) == 0 {
		ended = c.content()
	}
	return len(ended) > 0 && covers(content(older.ts), ended)
}

func (c *clause) repeatedBy(newer *clause) bool {
	said := newer.content()
	return c.negated == newer.negated && (c.effect == ends) == (newer.effect == ends) && len(said) > 0 && maps.Equal(c.content(), said)
}

func (c *clause) content() map[string]bool { return content(c.ts[c.verb:]) }

var (
	empty    = lang.Set(`anymore more quit stopped gave given up sold got rid left ditched lot days nowadays old good`)
	synonyms = map[string]string{"love": "like", "enjoy": "like", "ador": "like", "fan": "like", "hate": "dislik", "detest": "dislik", "loath": "dislik", "allergi": "allerg", "name": "call"}
)

// content returns the stems of the words that carry meaning.
func content(ts tokens) map[string]bool {
	stems := map[string]bool{}
	for _, t := range ts {
		if t.isWord() && (!isFunction(t.word) || t.word == "like" || t.word == "one") && !empty[t.word] {
			stem := lang.English.Stem(t.word)
			if same, found := synonyms[stem]; found {
				stem = same
			}
			stems[stem] = true
		}
	}
	return stems
}

func covers(whole, part map[string]bool) bool {
	for stem := range part {
		if !whole[stem] {
			return false
		}
	}
	return true
}
