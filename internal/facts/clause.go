package facts

import (
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// A clause is a run of tokens, and what the rules make of it.
type clause struct {
	o          *Ontology
	text       string // that the tokens point into
	ts         tokens
	careless   bool          // see [match]
	story      bool          // see [Message]
	antecedent memory.Entity // whom "he" or "she" would mean

	voice       voice
	subject     []memory.Entity // ends with the subject; empty for the speaker
	start, verb int             // where the subject and the predicate start
	negated     bool

	attribute    *attribute // set if a pattern fits
	effect       effect
	value, topic tokens
}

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
		(it) turns out (that), guess what, given (that), now that, even though, considering (that)`)
	orders = mustPhrases(`(please) always/never, from now on, going forward, in (the) future, (please) call/address me, you can call me, whenever/when i/you, (please) do not ever,
		(please) stop, (please) do not, (please) keep your/answers/replies/responses, every time`)
	together   = mustPhrases(`and i/me`)
	noLonger   = mustPhrases(`no longer, anymore, any more/longer`)
	stopping   = mustPhrases(`quit, stopped, gave/given up (on), sold, got/gotten rid of, left, dropped, ditched, cancelled/canceled, came/come off, cut out, outgrew/outgrown, grew/grown out of, went/gone off, retired from`)
	changeSign = mustPhrases(`now, nowadays, these days, switched/moved/changed/relocated/upgraded/became/become/promoted/retrained/replaced/traded/swapped, new, instead, correction, as of, from now on`)
	elidable   = lang.Set(`been born allergic love hate prefer live work living working grew vegan vegetarian lifelong proud can huge big not never`)
)

// parse finds the subject, and then the attribute and the value.
func (c *clause) parse() {
	c.start = skipOpeners(c.ts)
	c.findSubject(c.start)
	if c.voice == unknown || c.voice == oblique || c.voice == implied {
		c.afterAdverbial()
	}
	head := c.ts.skip(c.verb, auxiliaries, adverbs, negations, modals)
	c.negated = c.ts[c.verb:head].has(negations)
	c.findPattern(head)
	if c.effect != ends && (noLonger.in(c.ts) || c.attribute == nil && stopping.at(c.ts, head) >= 0) {
		c.effect = ends
	}
}

func skipOpeners(ts tokens) (i int) {
	for {
		i = ts.skip(i, openers)
		if end := leadIns.at(ts, i); end >= 0 {
			i = end
		} else if word := ts.at(i); (word == "no" || word == "right") && ts.at(i+1) == "," || (word == "since" || word == "as") && self[ts.at(i+1)] {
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
	case orders.at(ts, i) >= 0 && !isPast(ts.at(i+1)) && ts.at(i+1) != "been":
		c.voice = order
	case (word == "as" || word == "being") && (determiners[ts.at(i+1)] || ts.at(i+1) == "someone" || word == "being"):
		c.voice, c.verb = apposed, i+1
	case ref.chain != nil && together.at(ts, ref.end) >= 0:
		c.voice, c.verb = first, ref.end+2
	case ref.chain != nil && ref.last().Alias != "":
		c.voice, c.subject, c.verb = relative, ref.chain, ref.end
	case word == "my" || word == "our":
		c.voice, c.verb = owned, i+1
	case (word == "he" || word == "she" || word == "his" || word == "her") && c.antecedent.Type != "":
		c.voice, c.subject, c.verb = relative, []memory.Entity{c.antecedent}, i+1
	case c.isElided(i):
		c.voice = implied
	case ref.chain != nil && (c.isVerb(ref.end) || ts.at(ref.end) == "'s") && c.mayBePerson(i, ref.end):
		c.voice, c.subject, c.verb = named, ref.chain, ref.end
	case c.careless && c.mayBeName(i) && c.isVerb(i+1) && c.mayBePerson(i, i+1):
		c.voice, c.subject, c.verb = named, []memory.Entity{{Name: c.name(ts[i : i+1]), Type: person}}, i+1
	case ts[i:].has(self):
		c.voice = oblique
	}
	if c.subject != nil && ts.at(c.verb) == "'s" {
		c.verb++
	}
}

// isElided reports whether a clause starts with its verb, as in a diary.
func (c *clause) isElided(i int) bool {
	i = c.ts.skip(i, adverbs)
	word := c.ts.at(i)
	return (isPast(word) && !auxiliaries[word] || elidable[word]) && !auxiliaries[c.ts.at(i+1)]
}

// mayBePerson rules out "Python is", and "Coffee gives me a headache".
func (c *clause) mayBePerson(start, end int) bool {
	word := c.ts.at(start)
	verb := c.ts.at(c.ts.skip(end, adverbs))
	aboutSelf := slices.ContainsFunc(c.ts[end:], func(t token) bool { return t.word == "me" || t.word == "mine" || t.base == "favourite" })
	return !c.o.isListed(c.ts[start:end]) && verb != "are" && verb != "were" && !aboutSelf && !(len(word) > 5 && word[len(word)-3:] == "ing")
}

// afterAdverbial finds the subject of "These days I live in Porto".
func (c *clause) afterAdverbial() {
	word := c.ts.at(c.start)
	if !prepositions[word] && !adverbs[word] && !calendar[word] && !adverbials[word] {
		return
	}
	for i := c.start + 1; i < len(c.ts); i++ {
		if word := c.ts.at(i); word == "i" || word == "we" || c.ts.at(i-1) == "," && (word == "my" || word == "our" || elders[word]) {
			c.findSubject(i)
			return
		}
	}
}

var adverbials = lang.Set(`these every most since ever back as due growing a two three few years right sometimes this`)

// findPattern tries each attribute's patterns from the verb to the head of the
// predicate. The one that explains most words wins.
func (c *clause) findPattern(head int) {
	ts, verb := c.ts, c.verb
	if c.voice == apposed { // "as a nurse" is read as "am a nurse"
		verb--
		ts = slices.Clone(ts)
		ts[verb].base = "be"
	}
	best := 0
	for _, a := range c.o.attributes {
		for _, p := range a.patterns {
			last := head
			if p.floating {
				last = len(ts) - 1
			}
			for i := verb; i <= last; i++ {
				m := match{ts: ts, values: a.values, careless: c.careless}
				if !m.run(p.steps, i) {
					continue
				}
				if score := p.weight(); score > best {
					best, c.attribute, c.effect, c.value, c.topic = score, a, p.effect, m.value, m.topic
				}
			}
		}
	}
}

// weight grows with how much a pattern demands.
func (p pattern) weight() (w int) {
	for _, s := range p.steps {
		switch {
		case s.optional || s.slot == slotGap:
		case s.slot == slotKnown:
			w += 5
		case s.slot == slotAny || s.slot == slotTopic:
			w++
		default:
			w += 3
		}
	}
	if !p.floating {
		w += 2
	}
	return w
}

// claim returns what the clause says. The attribute is a pattern's, or else the guess.
func (c *clause) claim(guess string) memory.Claim {
	claim := memory.Claim{Attribute: guess, Entities: c.entities(), Changed: c.effect != says || changeSign.in(c.ts)}
	if n := len(c.subject); n > 0 {
		claim.Subject = keyOf(claim.Entities[n-1])
	}
	if c.attribute != nil {
		claim.Attribute = c.attribute.Name
		if !c.negated && c.effect != ends {
			claim.Value = c.name(c.value)
		}
	}
	return claim
}
