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

var (
	// besides marks a value that stands beside the main one, or is someone else's.
	besides = mustPhrases(`also/sometimes/occasionally, too <end>, as well, on the side, half the, part of the,
		second/another/other/side/spare/backup/extra/rental/holiday/part-time/amateur/volunteer/aspiring/keen/hobby/former/certified, a/an qualified/trained,
		work phone/laptop/car/computer/machine/van, company car/phone/laptop, server/vm/container/wsl/docker,
		member/volunteering, a/an customer/regular/patient, engaged in, summer/weekend house/home/job/car/place, rent (it) out`)
	// aside marks a new value that may not take the old one's place.
	aside = mustPhrases(`for now, to <any> at work, at the ... office/branch/site, to ... team/desk/department <end>, until/visiting/holiday/vacation/trip/conference/interview/investment, turned it down, got/received/have a/an ... offer, trustee/mentor/treasurer/published,
moved/relocated my/our/his/her, relationship with, wife/husband and i ... dating, now ... student, student now`)
	// forOthers marks a thing that is not the speaker's own, or not the main one.
	forOthers = mustPhrases(`for/at work, for my/his/her/our, as a gift/present, got/bought my ... a/an`)
	// seasonal marks a value that holds only at times, unless it dates a change.
	seasonal = mustPhrases(`at/on (the) weekend, in (the) summer/winter`)
	// A field of work holds many jobs, so only a new career sets one against the other.
	field     = mustPhrases(`work/working in`)
	newCareer = mustPhrases(`career/retrained/left/quit/switched/changed/instead`)
	// partOfTheTime marks a value that holds only now and then.
	partOfTheTime = mustPhrases(`this week/month/summer/winter, during, most <any>, every, for the summer/winter/month/semester/term,
		on monday/tuesday/wednesday/thursday/friday/saturday/sunday/weekday, for january/lent`)
	// outing marks a leaving that is not for good.
	outing = mustPhrases(`left ... early/late/today/tonight/yesterday/morning/afternoon/evening, left ... at <number>`)
	lately = mustPhrases(`a/one/two year ago`)
	// longAgo marks a change that others may have followed.
	longAgo = mustPhrases(`year/decade ago, when i/we was/were, as a kid/child/teenager/student, at (the) age, after school/college/university/graduating, for school/college/university/uni,
at <number>, i/we first, originally/then/before/born/raised/grew`)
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
	if was, is := partner(older), partner(newer); was.Name != "" && is.Name != "" && keyOf(was) != keyOf(is) {
		if was.Alias == is.Alias && b.voice == named {
			return Replaces
		}
		if b.voice == named || parting.in(b.ts) { // to part from one is not to part from another
			return Distinct
		}
	}
	if (older.Attribute == "loss" || newer.Attribute == "loss") && (!b.mourns() || a.mourns()) {
		return Distinct
	}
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
	if newer.Changed && (b.revises(a, own) || b.swaps(a, own)) {
		return Replaces
	}
	if !own.Single && a.attribute == own && b.attribute == own && a.negated == b.negated && a.effect == b.effect && a.value != nil &&
		slices.Equal(stems(a.value), stems(b.value)) && len(stems(a.rest))+len(stems(b.rest)) == 0 {
		return Repeats
	}
	if listed := own.values[key(a.topic)]; !maps.Equal(content(a.topic), content(b.topic)) && (listed == nil || listed != own.values[key(b.topic)]) {
		return Distinct
	}
	for _, attribute := range o.withRivals(own) { // "I'm a vet at Oakfield" names an employer too
		was, is := a.valueOf(attribute, older), b.valueOf(attribute, newer)
		if attribute.Single && b.outdates(a, attribute, older, newer) {
			return Replaces
		}
		if !attribute.Single || len(was) == 0 || len(is) == 0 {
			continue
		}
		switch attribute.compare(was, is, newer.Changed) {
		case Replaces:
			if attribute.Name == "occupation" && (a.namesField() || b.namesField()) && !newCareer.in(b.ts) {
				return Distinct
			}
			if besides.in(a.ts) || seasonal.in(a.ts) && a.effect != changes || !b.overrules(attribute, newer.Changed) {
				return Distinct
			}
			return Replaces
		case Repeats:
			rest := b.rest
			if b.attribute == nil {
				rest = b.ts[min(b.head+1, len(b.ts)):]
			}
			if attribute == own && covers(content(a.ts), content(rest)) && !b.ts.has(additions) { // it tells no more
				relation = Repeats
			}
		}
	}
	return relation
}

// partner returns the first person whom a claim about a relationship names.
func partner(claim memory.Claim) memory.Entity {
	for _, e := range claim.Entities {
		if claim.Attribute == relationship && e.Type == person && e.Name != "" && keyOf(e) != claim.Subject {
			return e
		}
	}
	return memory.Entity{}
}

// outdates reports whether the clause changes a single-valued attribute of which it or an
// older one gives no value: "I changed jobs", or "I moved to Oban" after "I live by a canal".
func (c *clause) outdates(older *clause, a *attribute, was, is memory.Claim) bool {
	old, value := older.valueOf(a, was), c.valueOf(a, is)
	switch {
	case c.negated, besides.in(older.ts), seasonal.in(older.ts), !c.overrules(a, true):
		return false
	case a.Name == "employer" && jobless.at(older.ts, older.head) >= 0:
		return len(value) > 0 && is.Changed
	case older.effect == ends:
		return false
	case len(old) > 0: // an older change may be the same one
		return len(value) == 0 && !was.Changed && a.renews.in(c.ts) && !overlap(content(old), content(c.ts))
	case was.Attribute != a.Name, is.Attribute != a.Name, len(value) == 0, !is.Changed, was.Changed:
		return false
	case older.attribute != nil && older.attribute != a, a.entity == "place" && slices.ContainsFunc(older.ts[older.verb:], isProper): // "I'm from Leeds"
		return false
	case older.negated:
		return lacking.at(older.ts, older.head) >= 0
	}
	return !isPast(older.ts.at(older.head)) && (!companions.in(older.ts) || parting.in(value)) && !overlap(content(older.ts), content(value))
}

var (
	jobless    = mustPhrases(`unemployed/jobless/self-employed, between job`)
	parting    = mustPhrases(`broke/broken/split up, divorced/separated/single`)
	lacking    = mustPhrases(`a/an <any> <end>, own a/an, drive <end>, anyone, seeing/dating anyone`)
	companions = mustPhrases(`with/and/together/experience/background`)
	switching  = mustPhrases(`switched/moved/changed/migrated/ditched/swapped/instead, now/nowadays, these days, converted/became/become`)
)

// swaps reports whether the clause, which tells of a change, names another value of the same kind: Emacs for Vim.
func (c *clause) swaps(older *clause, own *attribute) bool {
	if own.Single || own.Name == "habit" || c.negated || older.negated || besides.in(c.ts) || forOthers.in(c.ts) || !switching.in(c.ts) {
		return false
	}
	was, is := own.values.of(older.ts), own.values.of(c.ts)
	return was != nil && is != nil && was != is && was.within != nil && was.within == is.within && !companions.in(older.ts)
}

// revises reports whether the clause, which tells of a change, says what an older
// one does but for a "not", a number or a name: "we have three cats now".
func (c *clause) revises(older *clause, own *attribute) bool {
	if besides.in(c.ts) || c.effect == ends && !c.negated && !resuming.in(c.ts) || older.effect == ends || c.ts.has(additions) && c.voice != owned {
		return false
	}
	was, denied := older.stance()
	is, denies := c.stance()
	if denied != denies {
		return len(was) > 0 && covers(is, was) && (denied || covers(was, is))
	}
	// One may like, speak or play many things, but "I bank with" has one ending.
	names := !own.Single && !own.Core && own.Name != "like" && own.Name != "skill"
	frame, old := older.frame(names)
	same, value := c.frame(names)
	event := isPast(c.ts.at(c.head)) && c.ts.at(c.head) != "got"
	return !denies && !event && len(old) > 0 && len(value) > 0 && !covers(old, value) && !covers(value, old) && maps.Equal(frame, same) && !covers(light, frame)
}

// frame parts the predicate into its numbers, with its names if those are wanted, and the rest.
func (c *clause) frame(names bool) (rest, filling map[string]bool) {
	filling = content(slices.DeleteFunc(slices.Clone(c.ts[c.verb:]), func(t token) bool { return !t.isNumber() && (!names || !isProper(t)) }))
	rest = content(c.ts[c.verb:])
	maps.DeleteFunc(rest, func(stem string, _ bool) bool { return filling[stem] || stem == "new" || stem == "current" })
	return rest, filling
}

// stance returns what the predicate says, and whether it denies that. To hate is not to like.
func (c *clause) stance() (said map[string]bool, denied bool) {
	said, denied = content(c.ts[c.verb:]), c.negated
	if said["dislik"] || said["stand"] && denied {
		denied = said["stand"] || !denied
		delete(said, "dislik")
		delete(said, "stand")
		said["like"] = true
	}
	return said, denied
}

var (
	additions = lang.Set(`more new`)
	resuming  = mustPhrases(`again`)
)

func (c *clause) namesField() bool { return field.at(c.ts, c.head) >= 0 }

// lists reports whether a second value follows the first, as in "a Kia and a Fiat".
func (c *clause) lists() bool {
	next := c.rest.skip(1, articles)
	return c.rest.at(0) == "and" && next < len(c.rest) && (isProper(c.rest[next]) || c.rest.at(1) == "a" || c.rest.at(1) == "an")
}

// overrules reports whether the clause gives its value as the one that holds now, and firmly enough to retire another.
func (c *clause) overrules(a *attribute, changed bool) bool {
	switch {
	case besides.in(c.ts), aside.in(c.ts), a.entity != "place" && a.entity != "organisation" && forOthers.in(c.ts):
		return false
	case c.effect == changes, changed && isPast(c.ts.at(c.head)):
		return !c.isHistory()
	case seasonal.in(c.ts):
		return false
	case changed:
		return true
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
	return longAgo.in(c.ts[c.verb:]) && !lately.in(c.ts) && c.voice != oblique || slices.ContainsFunc(c.rest, isYear)
}

func isYear(t token) bool { return len(t.word) == 4 && t.word[0] <= '2' && t.isNumber() }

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

// repeatedBy reports whether a newer clause says the same in the same words, or their synonyms.
func (c *clause) repeatedBy(newer *clause) bool {
	was, is := stems(c.ts[c.verb:]), stems(newer.ts[newer.verb:])
	if c.value != nil && slices.Equal(stems(c.value), stems(newer.value)) || len(is) == 2 && c.value == nil { // "allergic to nuts", "a nut allergy"
		slices.Sort(was)
		slices.Sort(is)
	}
	return c.negated == newer.negated && (c.effect == ends) == (newer.effect == ends) && len(is) > 0 && slices.Equal(was, is)
}
