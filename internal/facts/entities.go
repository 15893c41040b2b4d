package facts

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// keyOf returns the key by which a claim refers to an entity. A name is the
// better one, since two friends share an alias.
func keyOf(e memory.Entity) string { return cmp.Or(lang.Fold(e.Name), e.Alias) }

// relationAt returns the relation that is named at i, after any words such as
// "younger", and where it ends.
func (o *Ontology) relationAt(ts tokens, i int) (*relation, int) {
	for ; i < len(ts); i++ {
		for end := min(i+3, len(ts)); end > i; end-- {
			if r := o.relations[key(ts[i:end])]; r != nil && (r.count != one || ts.at(i-1) != "old") { // an old boss is not the boss
				return r, end
			}
		}
		if word := ts.at(i); !kinds[word] && !strings.HasSuffix(word, "-old") {
			break
		}
	}
	return nil, 0
}

// A reference is a chain of entities, such as "my sister Odile's husband".
type reference struct {
	chain []memory.Entity
	end   int
}

func (r reference) last() memory.Entity { return r.chain[len(r.chain)-1] }

// elders are relations that are used as names, with no "my".
var elders = lang.Set(`mum mom mam dad mother father grandma grandpa granny gran grandad nan nana hubby wife husband`)

// referenceAt reads the reference that starts at i, if one does.
func (c *clause) referenceAt(i int) (ref reference) {
	ts, owner := c.ts, ""
	switch word := ts.at(i); {
	case word == "my" || word == "our":
		i++
	case (word == "his" || word == "her") && c.antecedent(word).Type != "":
		owner, i = keyOf(c.antecedent(word))+"'s ", i+1
	case c.isTitle(i): // "Uncle Ray"
		r, end := c.o.relationAt(ts, i)
		return reference{[]memory.Entity{{Name: c.name(ts[end:c.nameEnd(end)]), Alias: r.name, Type: r.entity}}, c.nameEnd(end)}
	case elders[word] && !determiners[ts.at(i-1)] && (i == 0 || ts[i].capital || c.careless):
	default:
		end := c.nameEnd(i)
		if end == i {
			return ref
		}
		ref = reference{[]memory.Entity{{Name: c.name(ts[c.afterRank(i, end):end]), Type: person}}, end}
		if ts.at(end) != "'s" {
			return ref
		}
		owner, i = keyOf(ref.last())+"'s ", end+1
	}
	for {
		r, end := c.o.relationAt(ts, i)
		if r == nil || c.isCompound(end) {
			return ref
		}
		e := memory.Entity{Alias: owner + r.name, Type: r.entity}
		e.Name, end = c.apposition(end)
		ref = reference{append(ref.chain, e), end}
		if ts.at(end) != "'s" {
			return ref
		}
		owner, i = e.Alias+"'s ", end+1
	}
}

var (
	ranks = lang.Set(`captain sergeant lieutenant colonel commander admiral corporal inspector detective constable officer sheriff professor reverend sir dame`)
	// Outside a story, these more often start the name of a firm or a street.
	storyRanks = lang.Set(`general major king queen prince princess lord lady duke duchess baron count countess master elder chief agent judge`)
)

// afterRank returns where a name starts without its rank, so that Captain Brask is Brask.
func (c *clause) afterRank(start, end int) int {
	if word := c.ts.at(start); end > start+1 && (ranks[word] || c.story && storyRanks[word]) {
		return start + 1
	}
	return start
}

func (c *clause) isTitle(i int) bool {
	r, end := c.o.relationAt(c.ts, i)
	return r != nil && c.ts[i].capital && c.nameEnd(end) > end
}

var genders = map[string]string{"he": "he", "his": "he", "she": "she", "her": "she"}

// antecedent returns whom a pronoun means: the latest entity known to take
// it, or else the latest that may.
func (c *clause) antecedent(word string) (likely memory.Entity) {
	if genders[word] == "" {
		return likely
	}
	for _, e := range slices.Backward(c.mentioned) {
		r := c.o.relations[e.Alias]
		if _, last, found := strings.Cut(e.Alias, "'s "); found {
			r = c.o.relations[last]
		}
		if r != nil && r.pronoun == genders[word] {
			return e
		}
		if likely.Type == "" && (r == nil || r.pronoun == "") {
			likely = e
		}
	}
	return likely
}

var compounds = lang.Set(`food bed walker sitter toy toys door flap group insurance training`)

// isCompound tells "my dog food" from "my dog".
func (c *clause) isCompound(i int) bool { return compounds[c.ts.at(i)] }

// apposition reads the name in "my sister Odile" and "my sister, Odile,".
func (c *clause) apposition(i int) (name string, end int) {
	start := i
	if word := c.ts.at(i); word == "," || word == "(" || word == "called" || word == "named" {
		start++
	}
	end = c.nameEnd(start)
	if end == start && c.careless && c.mayBeName(start) && (c.isVerb(start+1) || c.ts.at(i) == "called" || c.ts.at(i) == "named") && !c.isVerb(start) {
		end++
	}
	if end == start {
		return "", i
	}
	name = c.name(c.ts[c.afterRank(start, end):end])
	if word := c.ts.at(end); start > i && (word == ")" || word == "," && c.isVerb(end+1)) {
		end++
	}
	return name, end
}

// nameEnd returns where the capitalised name that starts at i ends.
func (c *clause) nameEnd(i int) int {
	for start := i; i < len(c.ts) && i-start < 3 && isProper(c.ts[i]); {
		i++
		if honorifics[c.ts.at(i-1)] && c.ts.at(i) == "." {
			i++
		}
	}
	return i
}

var honorifics = lang.Set(`dr mr mrs ms prof st`)

func (c *clause) mayBeName(i int) bool {
	return i < len(c.ts) && c.ts[i].isWord() && !c.ts[i].isNumber() && !isFunction(c.ts[i].word) && !calendar[c.ts[i].word]
}

// isVerb guesses whether a verb of the third person, or its adverb, stands at i.
func (c *clause) isVerb(i int) bool {
	word := c.ts.at(i)
	return auxiliaries[word] || modals[word] || adverbs[word] || word == "never" || word == "no" || isPast(word) ||
		c.mayBeName(i) && !c.ts[i].capital && c.ts[i].base != word
}

// name returns a name as it is written, without the "'s" that shares its last token.
func (c *clause) name(ts tokens) string {
	name := ts.in(c.text)
	return strings.TrimSuffix(strings.TrimSuffix(name, "'s"), "’s")
}

var (
	marries = mustPhrases(`married to, married, engaged to`)
	dates   = mustPhrases(`dating, going out with`)
	naming  = mustPhrases(`name be, be called/named, called/named, be`)
)

// entities returns all that the clause names, its subject first.
func (c *clause) entities(r reading) []memory.Entity {
	all := slices.Clone(c.subject)
	add := func(e memory.Entity) {
		i := slices.IndexFunc(all, func(old memory.Entity) bool { return keyOf(old) == keyOf(e) || e.Name == "" && old.Alias == e.Alias })
		if i < 0 {
			all = append(all, e)
		} else if all[i].Alias == "" && e.Alias != "" {
			all[i] = e
		}
	}
	c.identify(all)
	if r.attribute != nil && len(r.value) > 0 && r.attribute.entity != "" && (c.careless || isProper(r.value[0])) {
		add(memory.Entity{Name: c.name(r.value), Type: r.attribute.entity})
	}
	for i := c.start; i < len(c.ts); i++ {
		if i < c.verb && len(c.subject) > 0 || r.explains(c.ts[i]) {
			continue
		}
		if e, end := c.introduced(i, all); end > i {
			add(e)
			i = end - 1
		} else if ref := c.referenceAt(i); ref.chain != nil && (i > c.start || ref.last().Alias != "" || c.isCompanion(i)) {
			if len(ref.chain) == 1 && ref.last().Alias == "" {
				ref.chain[0].Type = c.guessType(i, ref.end)
			}
			for _, e := range ref.chain {
				add(e)
			}
			i = ref.end - 1
		} else if c.careless && c.isCompanion(i) && i == c.verb-3 && c.mayBeName(i) {
			add(memory.Entity{Name: c.name(c.ts[i : i+1]), Type: person})
		}
	}
	return all
}

// isCompanion reports whether the word at i is in a subject such as "Marc and I".
func (c *clause) isCompanion(i int) bool {
	return c.voice == first && i == c.start && c.verb > i+2 && together.at(c.ts, c.verb-2) == c.verb
}

// introduces reports whether the clause gives both the name and the relation of
// someone, which lasts whatever else it says. A friend counts only as its subject.
func (c *clause) introduces() bool {
	if c.voice == unknown || c.voice == order || c.head >= len(c.ts) || c.negated && c.subject == nil || unreal.in(c.ts) || c.subject == nil && c.intends() {
		return false
	}
	for i, e := range c.entities(c.reading) {
		name := tokenize(e.Name)
		if e.Alias != "" && len(name) > 0 && name[0].capital && strings.Contains(c.ts.in(c.text), e.Name) && (i < len(c.subject) || c.o.Unique(e.Alias)) &&
			!slices.Contains(c.mentioned, e) {
			return true
		}
	}
	return false
}

// explains reports whether a token is part of a value that needs no entity, or has one already.
func (r reading) explains(t token) bool {
	return t.capital && slices.Contains(r.value, t) && (r.attribute.entity != "" || r.attribute.Name == nameAttribute || r.attribute.values[key(r.value)] != nil)
}

// identify completes the subject from "my dog is called Biscuit" or "Odile is my sister".
func (c *clause) identify(all []memory.Entity) {
	i := naming.at(c.ts, c.verb)
	if len(c.subject) == 0 || i < 0 {
		return
	}
	subject, ref := &all[len(c.subject)-1], c.referenceAt(i)
	explicit := i > c.verb+1 || c.ts[c.verb].base != "be"
	switch {
	case ref.chain != nil && subject.Alias == "" && ref.last().Alias != "" && c.ts.at(ref.end) != "'s":
		subject.Alias, subject.Type = ref.last().Alias, ref.last().Type
	case subject.Name != "", c.ts.at(ref.end) == "'s":
	case len(ref.chain) == 1 && ref.last().Alias == "" && (explicit || phraseEnd(c.ts, i) == ref.end && !c.o.isListed(c.ts[i:ref.end])):
		subject.Name = ref.last().Name
	case explicit && c.mayBeName(i):
		subject.Name = c.name(c.ts[i : i+1])
	}
}

// introduced reads an entity that the predicate gives to the subject: "has a
// dog called Biscuit", "is married to Marc".
func (c *clause) introduced(i int, all []memory.Entity) (e memory.Entity, end int) {
	owner := ""
	if n := len(c.subject); n > 0 {
		owner = keyOf(all[n-1]) + "'s "
	}
	for alias, verbs := range map[string]phrases{"spouse": marries, "partner": dates} {
		if start := verbs.at(c.ts, i); start >= 0 {
			end = c.nameEnd(start)
			if end == start && c.careless && c.mayBeName(start) {
				end++
			}
			if end > start {
				return memory.Entity{Name: c.name(c.ts[start:end]), Alias: owner + alias, Type: person}, end
			}
		}
	}
	if word := c.ts.at(i); (word == "a" || word == "an" || word == "one") && c.ts[:i].has(owning) {
		for start := i + 1; start < phraseEnd(c.ts, i+1); start++ {
			if r, end := c.o.relationAt(c.ts, start); r != nil && !c.isCompound(end) {
				e = memory.Entity{Alias: owner + r.name, Type: r.entity}
				e.Name, end = c.apposition(end)
				return e, end
			}
		}
	}
	return e, 0
}

var humanVerbs = mustPhrases(`say/said/tell/told/ask/asked/think/thought/know/knew/believe/believed/want/wanted/love/loved/like/liked/hate/hated/fear/feared/trust/trusted,
	live/lived/own/owned/marry/married/teach/taught/speak/spoke/wear/wore/carry/carried/swear/swore/promise/promised/owe/owed/steal/stole/kill/killed/betray/betrayed/rule/ruled/serve/served,
	smile/smiled/laugh/laughed/nod/nodded/whisper/whispered/shout/shouted/reply/replied/walk/walked/cook/cooked/eat/ate/drink/drank/sleep/slept/give/gave/hide/hid/born, work/worked at/for/as`)

var towardsPeople = mustPhrases(`owe/owed/fear/feared/trust/trusted/distrust/love/loved/hate/hated/serve/served/betray/betrayed/kill/killed/marry/married`)

var owning = lang.Set(`have has got own owns adopted rescued keep keeps with`)

// guessType says what a bare name stands for, by the ontology's values or the word before it.
func (c *clause) guessType(start, end int) string {
	for _, a := range c.o.attributes {
		if a.values[key(c.ts[start:end])] != nil {
			return cmp.Or(a.entity, thing)
		}
	}
	switch before := c.ts.at(start - 1); {
	case c.o.find("origin").values[c.ts.at(end-1)] != nil: // "British English"
		return thing
	case c.isCompanion(start), c.afterRank(start, end) > start, honorifics[c.ts.at(start)] && c.ts.at(start) != "st":
		return person
	case c.ts.at(end) == "'s" && before != "at" && before != "in" && !determiners[before]:
		return person
	case !prepositions[before] && !articles[before] && humanVerbs.at(c.ts, c.ts.skip(end, adverbs, auxiliaries)) >= 0:
		return person
	case before == "to" && strings.HasPrefix(c.ts.at(start-2), "belong"), c.story && start > 0 && towardsPeople.at(c.ts, start-1) >= 0:
		return person
	}
	switch c.ts.at(start - 1) {
	case "in", "near", "from", "outside":
		return "place"
	case "at":
		return "organisation"
	case "with", "and", "met", "saw", "told", "asked", "visited", "called", "named":
		return person
	}
	return thing
}

// isListed reports whether a phrase is a value of any attribute, and so no person's name.
func (o *Ontology) isListed(phrase tokens) bool {
	k := key(phrase)
	return slices.ContainsFunc(o.attributes, func(a *attribute) bool { return a.values[k] != nil })
}
