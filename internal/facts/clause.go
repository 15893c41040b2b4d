package facts

import (
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// A clause is a run of tokens, and what the rules make of it.
type clause struct {
	o         *Ontology
	text      string // that the tokens point into
	ts        tokens
	careless  bool            // see [match]
	chat      bool            // "the user" is then someone else
	story     bool            // see [Message]
	announced bool            // an earlier clause told of a change: "We moved! We're in Derby."
	corrected bool            // the message puts something right: "Sorry, I meant Derby."
	mentioned []memory.Entity // whom "he" or "she" may mean, the latest last
	topical   []memory.Entity // the subject of the clause before, unless that is the speaker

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
	stopping   = mustPhrases(`quit, left the, to give up, to quit/stop, stopped, gave/given up (on), sold, got/gotten rid of, ditched, cancelled/canceled, came/come off, cut out, outgrew/outgrown, grew/grown out of, went/gone off, retired from`)
	changeSign = mustPhrases(`now, again, nowadays, these days, switched/moved/changed/relocated/upgraded/started/joined/transferred/became/become/promoted/retrained/replaced/traded/swapped, new, instead, retired, moved/living in with, correction, as of, from now on`)
	// arriving tells of a change only beside the value of a single-valued attribute.
	arriving = mustPhrases(`newly/finally/officially/bought/leased/hired/appointed/pivoted/transitioned/landed/accepted/turned/settled/settling/emigrated/immigrated/shifted/downsized/jumped/relocating/relocation/joining/finalised/finalized/separated/left/quit/sold,
		just got, treated myself, went/gone back, come/came to live,
since last/january/february/march/april/may/june/july/august/september/october/november/december, got/took/taken/found a/an ... job/role/position, picked up, made me/him/her, the/our/my move, first day/week/month, broke/broken/split up, been made, back to, going through, so i/we got`)
	announcing = mustPhrases(`moved/relocated/promoted/retrained/upgraded/resigned/graduated, new job/role/city/home/house/place/car/phone/laptop, switched/changed job/career/employer/company, career change, the/our/my move, left/quit/sold/traded, life update, used to, written off, totaled/totalled/stolen, got a promotion`)
)

var (
	correcting   = mustPhrases(`i meant, i misspoke/mistyped, correction, my mistake <end>, was a typo`)
	meaningTo    = mustPhrases(`meant to`)
	meaningToSay = mustPhrases(`meant to say/write/type`)
	actually     = lang.Set(`actually`)
)

// corrects reports whether a sentence puts right what was said before, as "Derby, not Leeds" does.
func corrects(ts tokens) bool {
	for i := 1; i+2 < len(ts); i++ {
		if ts.at(i) == "," && ts.at(i+1) == "not" && (isProper(ts[i+2]) || ts[i+2].isNumber()) {
			return true
		}
	}
	return correcting.in(ts) && (!meaningTo.in(ts) || meaningToSay.in(ts))
}

// parse finds the subject, and then the attribute and the value.
func (c *clause) parse() {
	c.start = skipOpeners(c.ts)
	c.findSubject(c.start)
	plain := *c
	if c.voice == unknown || c.voice == oblique || c.voice == implied || c.voice == apposed {
		c.afterAdverbial()
	}
	c.parsePredicate()
	// What lasts may be in the lead: "as a nurse I stand all day", "since moving to Oban I sail".
	since := plain.voice == implied && arrivals[c.ts.at(plain.verb)] != ""
	if (since || plain.voice == apposed && !isPast(c.ts.at(c.verb))) && c.voice == first && c.attribute == nil && c.effect == says {
		plain.parsePredicate()
		if since || plain.value != nil {
			*c = plain
		}
	}
}

func (c *clause) parsePredicate() {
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
	other := &clause{o: c.o, text: c.text, ts: ts, careless: c.careless, chat: c.chat, story: c.story, announced: c.announced, corrected: c.corrected, mentioned: c.mentioned}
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
