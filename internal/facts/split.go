package facts

import (
	"slices"
	"strings"

	"github.com/clipperhouse/uax29/v2/sentences"

	"hamr/internal/lang"
)

// sentencesOf cuts text into sentences. It also cuts at a full stop before a
// small letter, which Unicode's rules take for an abbreviation.
func sentencesOf(text string) (all []tokens) {
	var open tokens
	for it := sentences.FromString(text); it.Next(); {
		ts := tokenize(it.Value())
		for i, t := range ts {
			t.start, t.end = t.start+it.Start(), t.end+it.Start()
			open = append(open, t)
			abbreviated := t.word == "." && isAbbreviation(ts.at(i-1))
			if !abbreviated && (i == len(ts)-1 || t.word == "." && ts[i+1].isWord()) {
				all, open = append(all, open), nil
			}
		}
	}
	if open != nil {
		all = append(all, open)
	}
	return all
}

func isAbbreviation(word string) bool {
	return honorifics[word] || word == "vs" || len(word) == 3 && strings.Index(word, ".") == 1
}

var (
	pauses  = lang.Set(`, ; : - – — (`)
	joiners = lang.Set(`and but so because since as though although plus yet whereas while cos especially mainly`)
	// What follows "I was born in Hull and" is as old, which would not show if it stood alone.
	beginnings = lang.Set(`born raised grew`)
	requests   = lang.Set(`please give suggest recommend tell help write show list explain find make plan`)
)

// split cuts a sentence wherever a new subject, a question or a request begins.
func (c *clause) split(sentence tokens) (parts []tokens) {
	start := 0
	for i := 1; i < len(sentence); i++ {
		next := sentence.skip(i, pauses, joiners)
		asked := sentence.at(i) != "to" && asksWithin.at(sentence, i) >= 0
		if (next > i || asked) && i > start+skipOpeners(sentence[start:]) && c.divides(sentence[start:i], sentence[i:next], sentence[next:]) {
			parts, start = append(parts, sentence[start:i]), next
		}
		i = max(i, next-1)
	}
	return append(parts, sentence[start:])
}

// asksWithin starts a question that no comma announces.
var asksWithin = mustPhrases(`what/how/where/which can/should/do/could i/we, can/could you, any idea/tip/suggestion/advice/recommendation`)

func (c *clause) divides(before, link, after tokens) bool {
	if len(after) < 2 || before.at(len(before)-1) == "not" { // "not so long ago"
		return false
	}
	describes := (after.at(0) == "which" || after.at(0) == "who") && (link.at(len(link)-1) == "," || link.at(0) == "(")
	if asks(after) && !describes || link.at(len(link)-1) == "so" && after.at(len(after)-1) == "?" || asksWithin.at(after, 0) >= 0 || requests[after.at(0)] && link.has(pauses) {
		return true
	}
	left, right := c.with(before), c.with(after)
	if key(link) == "and" && after.at(0) == "i" && c.with(slices.Concat(before, link, after)).verb == len(before)+2 {
		return false // "Marc and I"
	}
	if left.voice == unknown && right.voice == first && !left.isAdverbial() && !unreal.in(before) && right.value != nil && right.claim(right.reading, "").Changed {
		return true // "big day, we got married"
	}
	if left.verb >= len(before) || left.voice == order || unreal.in(before) || !left.complete() {
		return false // "my wife and I", "these days, I", "if I lived there, I"
	}
	switch right.voice {
	case first, apposed:
		return right.voice == first && left.voice != apposed || left.attribute != nil && left.voice == apposed || asks(before)
	case relative, owned, named:
		return right.complete() && (right.voice != named || right.attribute != nil || left.voice == named)
	case implied: // "I live in Porto and work at Google"
		return left.subject == nil && (right.effect != changes || !before.has(beginnings)) && left.attribute != nil && right.attribute != nil && left.attribute != right.attribute &&
			(left.attribute.Single || right.attribute.Single)
	}
	return link.at(0) == ";" || left.voice == apposed || (after.at(0) == "it" || after.at(0) == "they") && left.attribute != nil && left.attribute.Single
}

// complete guesses whether the clause has a verb of its own.
func (c *clause) complete() bool {
	if c.voice == first || c.voice == apposed || c.voice == implied || c.attribute != nil || asks(c.ts) {
		return true
	}
	for i := c.verb; i < len(c.ts); i++ {
		if c.isVerb(i) && (c.subject != nil || auxiliaries[c.ts.at(i)] || i < len(c.ts)-1 && i > c.verb) {
			return !prepositions[c.ts.at(c.start)]
		}
	}
	return false
}
