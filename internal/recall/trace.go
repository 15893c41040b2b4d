package recall

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"

	"hamr/internal/lang"
)

// Trace recognises a repetition of forgotten texts, also in other words.
type Trace struct {
	clues   map[string]*clue // by stem
	weights []int            // by sentence: of all its clues
}

type clue struct {
	sentences []int
	unique    bool // nothing that is kept has the word from the user
	mark      bool // it is a name or a number
	code      bool // … of a kind that does not come up by chance
}

func (c *clue) weight() int { return 1 + int(bit(c.unique)) }

// NewTrace reads texts. Unique reports whether a folded word is to be found only in them.
func NewTrace(texts []string, unique func(word string) bool) *Trace {
	t := &Trace{clues: map[string]*clue{}}
	for _, text := range texts {
		for it := sentences.FromString(text); it.Next(); {
			t.read(strings.TrimSpace(it.Value()), unique)
		}
	}
	return t
}

func (t *Trace) read(sentence string, unique func(string) bool) {
	n, subject, first := len(t.weights), Subject(sentence), true
	t.weights = append(t.weights, 0)
	for word := range lang.Words(sentence) {
		folded, named := lang.Fold(word), !first && strings.ContainsFunc(word, unicode.IsUpper)
		if first = false; !slices.Contains(subject, folded) || phatic[folded] {
			continue
		}
		stem := lang.English.Stem(folded)
		c := t.clues[stem]
		if c == nil {
			c = &clue{unique: unique(folded)}
			t.clues[stem] = c
		}
		digits := len(word) - len(strings.Join(strings.FieldsFunc(word, unicode.IsDigit), ""))
		year := digits == 4 && len(word) == 4 && (word[:2] == "19" || word[:2] == "20")
		c.mark = c.mark || c.unique && (named || digits >= 2)
		c.code = c.code || c.unique && digits >= 4 && !year
		if !slices.Contains(c.sentences, n) {
			c.sentences, t.weights[n] = append(c.sentences, n), t.weights[n]+c.weight()
		}
	}
}

// In reports whether a text repeats a forgotten sentence. It takes less if its
// writer was exposed to them: one name or number then gives it away.
func (t *Trace) In(text string, exposed bool) bool {
	for _, span := range lang.Passages(text) {
		var found []*clue
		addressed := false
		for word := range lang.Words(span.In(text)) {
			word = lang.Fold(word)
			addressed = addressed || word == "you" || word == "your" || word == "you're"
			if c := t.clues[lang.English.Stem(word)]; c != nil && !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
		type tally struct{ weight, words, unique, marks int }
		tallies := map[int]tally{}
		for _, c := range found {
			if c.code || c.mark && exposed {
				return true
			}
			for _, n := range c.sentences {
				y := tallies[n]
				y = tally{y.weight + c.weight(), y.words + 1, y.unique + int(bit(c.unique)), y.marks + int(bit(c.mark))}
				tallies[n] = y
				most := 2*y.weight >= t.weights[n]
				if most && exposed && (y.words > 1 || y.unique > 0) || most && y.unique > 0 && (y.words > 1 || addressed) || y.marks > 1 || y.marks > 0 && y.words > 1 && addressed {
					return true
				}
			}
		}
	}
	return false
}

// Echoes reports whether a reply repeats any of the forgotten texts that its model was sent.
func Echoes(forgotten []string, reply string) bool {
	return NewTrace(forgotten, func(string) bool { return true }).In(reply, true)
}
