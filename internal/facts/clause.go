package facts

import "hamr/internal/memory"

// A clause is a run of tokens, and what the rules make of it.
type clause struct {
	o         *Ontology
	text      string // that the tokens point into
	ts        tokens
	careless  bool            // see [match]
	chat      bool            // "the user" is then someone else
	story     bool            // see [Message]
	mentioned []memory.Entity // whom "he" or "she" may mean, the latest last

	voice       voice
	subject     []memory.Entity // ends with the subject; empty for the speaker
	start, verb int             // where the subject and the predicate start
	head        int             // the predicate's first word that is no auxiliary or adverb
	negated     bool

	reading // the best by any attribute
}

// The words of an ending, and of any change.
var (
	noLonger   = mustPhrases(`no longer, anymore, any more/longer`)
	stopping   = mustPhrases(`quit, stopped, gave/given up (on), sold, got/gotten rid of, ditched, cancelled/canceled, came/come off, cut out, outgrew/outgrown, grew/grown out of, went/gone off, retired from`)
	changeSign = mustPhrases(`now, nowadays, these days, switched/moved/changed/relocated/upgraded/started/joined/transferred/became/become/promoted/retrained/replaced/traded/swapped, new, instead, retired, moved/living in with, correction, as of, from now on`)
)

// parse finds the subject, and then the attribute and the value.
func (c *clause) parse() {
	c.start = skipOpeners(c.ts)
	c.findSubject(c.start)
	if c.voice == unknown || c.voice == oblique || c.voice == implied || c.voice == apposed {
		c.afterAdverbial()
	}
	c.head = c.ts.skip(c.verb, auxiliaries, adverbs, negations, modals)
	c.negated = c.ts[c.verb:c.head].has(negations)
	c.reading = c.read(c.o.attributes, false)
	stops := c.attribute == nil && !c.negated && stopping.at(c.ts, c.head) >= 0 && !prepositions[c.ts.at(stopping.at(c.ts, c.head))]
	if stops || noLonger.in(c.ts) && (c.negated || c.attribute == nil) {
		c.effect = ends
	}
}

// with parses other tokens in the same setting.
func (c *clause) with(ts tokens) *clause {
	other := &clause{o: c.o, text: c.text, ts: ts, careless: c.careless, chat: c.chat, story: c.story, mentioned: c.mentioned}
	other.parse()
	return other
}

// setting returns an empty clause from which those of a text are made.
func (o *Ontology) setting(text string) *clause {
	ts := tokenize(text)
	careless := len(ts) > 0 && !ts[0].capital
	for i := 1; i < len(ts) && careless; i++ {
		careless = !isProper(ts[i]) || !ts[i-1].isWord() // a phone capitalises "I" and a sentence's first word by itself
	}
	return &clause{o: o, text: text, careless: careless}
}

// whole parses a text as one clause.
func (o *Ontology) whole(text string) *clause {
	c := o.setting(text)
	c.mentioned = []memory.Entity{{Name: "someone", Type: person}} // for a pronoun to mean
	return c.with(tokenize(text))
}
