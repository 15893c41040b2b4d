package facts

import (
	"slices"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// A voice is the way in which a clause gives its subject.
type voice string

const (
	unknown  voice = ""         // nobody in the speaker's life
	first    voice = "i"        // "I live"
	owned    voice = "my"       // "my flat is"
	implied  voice = "implied"  // "moved to Porto"
	apposed  voice = "as"       // "as a nurse"
	oblique  voice = "me"       // "coriander makes me ill"
	order    voice = "order"    // "always use metric units"
	relative voice = "relative" // "my sister lives"
	named    voice = "name"     // "Marc is"
)

var (
	leadIns = mustPhrases(`by the way, for context/reference/background/info, for the record, for what it be worth, just so you know, so you know, just fyi,
		(please) remember/note (that), (please) keep/bear in mind (that), to be honest/fair/clear, in case it help/matter, you know, in fact, of course,
		as you know, as i said/mentioned, i forgot to say/mention (that), i should say/mention/add (that), did i mention (that), good/big news, fun fact, quick update,
		(it) turns out (that), i (just) found out (that), the <any> confirmed (that), guess what, these days, for asking, quick one/question/note, small/life/big update, out of character, ooc, in real life, given (that), now that, even though, considering (that)`)
	orders = mustPhrases(`(please) always/never, from now on, going forward, in (the) future, (please) call/address me, you can call me, whenever i/you, when i ask, when you answer/write/give/suggest/recommend/reply, (please) do not ever,
		every time i/you`)
	theUser  = mustPhrases(`(the) user`)
	isHome   = mustPhrases(`be (now) home`)
	genitive = lang.Set(`'s`)
	together = mustPhrases(`and i/me`)
	elidable = lang.Set(`been born allergic love hate prefer live work living working grew vegan vegetarian lifelong proud can huge big not never`)
)

// arrivals are the changes that follow "since" or "having", as patterns have them.
var arrivals = map[string]string{
	"moving": "moved", "relocating": "relocated", "settling": "settled", "joining": "joined", "switching": "switched", "starting": "started", "becoming": "became",
	"moved": "moved", "relocated": "relocated", "joined": "joined", "switched": "switched",
}

func skipOpeners(ts tokens) (i int) {
	for {
		i = ts.skip(i, openers)
		if end := leadIns.at(ts, i); end >= 0 {
			i = end
		} else if word := ts.at(i); word == "ever" && ts.at(i+1) == "since" || (word == "no" || word == "right" || word == "like") && ts.at(i+1) == "," || (word == "since" || word == "as") && self[ts.at(i+1)] {
			i++
		} else {
			return i
		}
	}
}

func (c *clause) findSubject(i int) {
	ts := c.ts
	c.verb = i
	ref := c.referenceAt(i)
	switch word := ts.at(i); {
	case word == "i" || word == "we":
		c.voice, c.verb = first, i+1
	case !c.chat && theUser.at(ts, i) >= 0: // as a program that stores a fact writes it
		c.voice, c.verb = first, ts.skip(theUser.at(ts, i), genitive)
	case orders.at(ts, i) >= 0 && !isPast(ts.at(i+1)) && ts.at(i+1) != "been":
		c.voice = order
	case (word == "as" || word == "being") && (determiners[ts.at(i+1)] || ts.at(i+1) == "someone" || word == "being"):
		c.voice, c.verb = apposed, i+1
	case (word == "since" || word == "having") && arrivals[ts.at(i+1)] != "":
		c.voice, c.verb = implied, i+1
	case word == "my" && together.at(ts, i+2) >= 0:
		c.voice, c.verb = first, i+4
	case ref.chain != nil && together.at(ts, ref.end) >= 0:
		c.voice, c.verb = first, ref.end+2
	case c.careless && c.mayBeName(i) && !c.o.common[ts[i].base] && !isPast(word) && together.at(ts, i+1) >= 0:
		c.voice, c.verb = first, i+3
	case word == "me" && ts.at(i+1) == "and" && c.referenceAt(i+2).chain != nil:
		c.voice, c.verb = first, c.referenceAt(i+2).end
	case word == "they" && len(c.mentioned) > 0 && c.mentioned[0].Type == person && c.hasRelative(i+1): // a couple goes by the first of the two
		c.voice, c.subject, c.verb = relative, []memory.Entity{c.mentioned[0]}, i+1
	case ref.chain != nil && ref.last().Alias != "" && (ref.chain[0].Alias != "" || c.mayBePerson(i, c.nameEnd(i))):
		c.voice, c.subject, c.verb = relative, ref.chain, ref.end
	case (word == "home" || word == "name") && ts.at(i+1) == "is", word == "home" && ts.at(i+1) == "for" && self[ts.at(i+2)]:
		c.voice = owned
	case word == "the" && ts.at(i+1) == "name" && ts.at(i+2) == "is" && !c.story, word == "my" || word == "our":
		c.voice, c.verb = owned, i+1
	case c.antecedent(word).Type != "":
		c.voice, c.subject, c.verb = relative, []memory.Entity{c.antecedent(word)}, i+1
	case ts.at(len(ts)-1) == "here" && len(ts)-i < maxPhrase+2 && !ts[i:].has(auxiliaries) && !ts[i:].has(self): // "night nurse here"
		c.voice = apposed
	case c.isElided(i):
		c.voice = implied
	case ref.chain != nil && (c.isVerb(ref.end) || ts.at(ref.end) == "'s") && c.mayBePerson(i, ref.end):
		c.voice, c.subject, c.verb = named, ref.chain, ref.end
	case c.careless && c.mayBeName(i) && c.isVerb(i+1) && c.mayBePerson(i, i+1):
		c.voice, c.subject, c.verb = named, []memory.Entity{{Name: c.name(ts[i : i+1]), Type: person}}, i+1
	case c.story && word == "the" && c.nounEnd(i+1) > i+1:
		c.verb = c.nounEnd(i + 1)
		c.voice, c.subject = named, []memory.Entity{{Alias: key(ts[i+1 : c.verb]), Type: thing}}
	case ts[i:].has(self), isHome.in(ts[i:]):
		c.voice = oblique
	}
	if c.subject != nil && ts.at(c.verb) == "'s" {
		c.verb++
	}
}

// hasRelative reports whether a predicate such as "have a daughter" starts at i.
func (c *clause) hasRelative(i int) bool {
	start := c.ts.skip(i, adverbs, owning)
	if start+1 >= len(c.ts) || !c.ts[i:start].has(owning) {
		return false
	}
	r, _ := c.o.relationAt(c.ts, start+1)
	return r != nil
}

// isElided reports whether a clause starts with its verb, as in a diary.
func (c *clause) isElided(i int) bool {
	i = c.ts.skip(i, adverbs)
	word := c.ts.at(i)
	return (isPast(word) && !auxiliaries[word] || elidable[word] || elidable[base(word)]) && !auxiliaries[c.ts.at(i+1)]
}

// mayBePerson reports whether the capitalised start of a clause may name
// someone in the speaker's life. A full name is more often someone famous.
func (c *clause) mayBePerson(start, end int) bool {
	word, verb := c.ts.at(start), c.ts.at(c.ts.skip(end, adverbs))
	if c.story || honorifics[word] || slices.ContainsFunc(c.mentioned, func(e memory.Entity) bool { return keyOf(e) == key(c.ts[start:end]) }) {
		return true
	}
	if i := inverted.at(c.ts, end); i >= 0 {
		r, _ := c.o.relationAt(c.ts, i)
		return r != nil
	}
	plural := verb == "are" || verb == "were" || verb == "have"
	return end == start+1 && !plural && !c.o.common[c.ts[start].base] && !c.o.isListed(c.ts[start:end]) && !isGerund(word) && !personal.in(c.ts[end:])
}

// nounEnd returns where the subject that starts at i gives way to its verb, or i.
func (c *clause) nounEnd(i int) int {
	for end := i + 1; end <= i+3 && c.mayBeName(end-1); end++ {
		if c.isVerb(end) || c.ts.at(end) == "'s" {
			return end
		}
	}
	return i
}

// isAdverbial reports whether the clause starts with a time, a place or a manner.
func (c *clause) isAdverbial() bool {
	word := c.ts.at(c.start)
	return prepositions[word] || adverbs[word] || calendar[word] || adverbials[word] || strings.HasSuffix(word, "ly")
}

// afterAdverbial finds the subject of "Most days I swim".
func (c *clause) afterAdverbial() {
	word := c.ts.at(c.start)
	if !c.isAdverbial() {
		return
	}
	if c.voice == apposed && c.ts.at(c.start+1) == "someone" {
		return
	}
	i := c.start + 1
	if word == "when" {
		i++ // past the subject of "when I fly"
		c.voice = unknown
	}
	for ; i < len(c.ts); i++ {
		if word := c.ts.at(i); word == "i" || word == "we" || (c.ts.at(i-1) == "," || calendar[c.ts.at(i-1)] || c.ts.at(i-1) == "days") && (word == "my" || word == "our" || elders[word]) {
			if c.leadsTo(i) {
				c.findSubject(i)
			}
			return
		}
	}
}

// leadsTo reports whether the words before i set a time or a place. If not, the subject
// at i is that of a lesser clause: "even when I fail", "all the help I get".
func (c *clause) leadsTo(i int) bool {
	lead, before := c.ts[c.start:i], c.ts.at(i-1)
	switch {
	case before == ",", calendar[before], times[c.ts[i-1].base]:
		return true
	case askers[before], conjunctions[before], pronouns[before], before == "ones", lead.at(0) == "like":
		return false
	}
	return len(lead) == 1 || !lead.has(determiners) && len(lead) == 2 || prepositions[lead.at(0)] || lead.has(onsets)
}

var (
	times  = lang.Set(`day week weekend month year morning afternoon evening night spring summer autumn fall winter time life`)
	onsets = lang.Set(`since when as due`)
)

var adverbials = lang.Set(`these every most since ever back as due growing a two three few years right sometimes this when`)
