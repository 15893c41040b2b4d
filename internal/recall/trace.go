package recall

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"

	"hamr/internal/lang"
)

//go:embed everyday.txt
var everydayWords string

// everyday has the stems of English words that come up on any subject. A small memory cannot tell them from rare ones.
var everyday = func() map[string]bool {
	stems := map[string]bool{}
	for word := range strings.FieldsSeq(everydayWords) {
		stems[lang.English.Stem(word)] = true
	}
	return stems
}()

// Spread says where else a forgotten word is.
type Spread int

// The spreads, widest first.
const (
	Kept    Spread = iota // the user has said it elsewhere, so a reply may have it from there
	Replied               // only replies have it, also some whose model never saw the forgotten text
	Nowhere
)

// Trace recognises a repetition of forgotten texts, also in other words.
type Trace struct {
	spread  func(word string) Spread
	clues   map[string]*clue // by stem
	weights []int            // by sentence: of all its clues
}

type clue struct {
	word      string // folded
	sentences []int
	spread    Spread
	everyday  bool
	capital   bool // it is written as a name is
	mark      bool // a name or a number that is not kept
	rare      bool // it gives the text away as a mark does, though it is neither
	code      bool // a number that does not come up by chance
}

func (c *clue) telling() bool { return c.spread != Kept && !c.everyday }
func (c *clue) weight() int   { return 1 + int(bit(c.spread != Kept)) + int(bit(c.telling())) }

// NewTrace reads what the user told, and what a model answered, little of which is
// about the user. Spread is given folded words.
func NewTrace(told, answered []string, spread func(word string) Spread) *Trace {
	t := &Trace{spread: spread, clues: map[string]*clue{}}
	for i, text := range slices.Concat(told, answered) {
		english := lang.Detect(text) == lang.English
		for it := sentences.FromString(text); it.Next(); {
			// A long message is often pasted, and its words are not the user's own.
			own := i < len(told) && (len(text) <= 200 || speaksOfSelf(it.Value()))
			t.read(strings.TrimSpace(it.Value()), own, english)
		}
	}
	return t
}

func (t *Trace) read(sentence string, own, english bool) {
	n, subject, first, weight := len(t.weights), Subject(sentence), true, 0
	for word := range lang.Words(sentence) {
		folded, capital := lang.Fold(word), !first && strings.ContainsFunc(word, unicode.IsUpper)
		first = false
		if !slices.Contains(subject, folded) || phatic[folded] || lang.IsFragment(word) && utf8.RuneCountInString(word) == 1 {
			continue
		}
		stem := lang.English.Stem(folded)
		c := t.clues[stem]
		if c == nil {
			c = &clue{word: folded, spread: t.spread(folded), everyday: everyday[stem] || contracted(folded)}
			t.clues[stem] = c
		}
		digits := len(word) - len(strings.Join(strings.FieldsFunc(word, unicode.IsDigit), ""))
		year := digits == 4 && len(word) == 4 && (word[:2] == "19" || word[:2] == "20")
		c.capital = c.capital || own && capital
		c.mark = c.mark || c.telling() && (own || c.spread == Nowhere) && (capital || digits >= 2)
		c.rare = c.rare || c.telling() && own && english && c.spread == Nowhere && len(word) >= 4
		c.code = c.code || c.telling() && digits >= 4 && !year && !strings.HasSuffix(word, "00")
		if !slices.Contains(c.sentences, n) {
			c.sentences, weight = append(c.sentences, n), weight+c.weight()
		}
	}
	if !own { // models say the same short things to everyone
		weight = max(3*weight/2, 24)
	}
	t.weights = append(t.weights, weight)
}

func contracted(word string) bool {
	_, end, _ := strings.Cut(word, "'")
	return slices.Contains([]string{"ll", "ve", "d", "m", "re", "t"}, end)
}

// In reports whether a text repeats a forgotten sentence. It takes less if its
// writer was exposed to them: one name, number or rare word then gives it away.
func (t *Trace) In(text string, exposed bool) bool {
	for it := sentences.FromString(text); it.Next(); {
		var found []*clue
		addressed, first := false, true
		for word := range lang.Words(it.Value()) {
			folded := lang.Fold(word)
			addressed = addressed || folded == "you" || folded == "your" || folded == "you're"
			if c := t.clues[lang.English.Stem(folded)]; c != nil && !slices.Contains(found, c) {
				named := !first && strings.ContainsFunc(word, unicode.IsUpper) && c.capital && c.spread == Nowhere
				if c.code || exposed && (c.mark || c.rare || named) {
					return true
				}
				found = append(found, c)
			}
			first = false
		}
		if t.covers(found, exposed, addressed) {
			return true
		}
	}
	return false
}

// covers reports whether the clues in one sentence, which may say "you", are enough of a forgotten one.
func (t *Trace) covers(found []*clue, exposed, addressed bool) bool {
	type tally struct{ weight, words, unkept, telling, marks int }
	tallies := map[int]tally{}
	for _, c := range found {
		for _, n := range c.sentences {
			y := tallies[n]
			y = tally{y.weight + c.weight(), y.words + 1, y.unkept + int(bit(c.spread != Kept)), y.telling + int(bit(c.telling())), y.marks + int(bit(c.mark))}
			tallies[n] = y
			half, most := 2*y.weight >= t.weights[n], 4*y.weight >= 3*t.weights[n]
			if exposed && (half && (y.telling > 0 || y.words > 2 || most && y.words > 1) || y.telling > 2) ||
				most && y.telling > 0 && (y.words > 2 || addressed) || half && y.marks > 1 || y.marks > 0 && y.unkept > 1 && addressed && 3*y.weight >= t.weights[n] {
				return true
			}
		}
	}
	return false
}

// Echoes reports whether a reply repeats any of the texts that its model was sent.
func Echoes(texts []string, reply string) bool { return NewTrace(texts, nil, nowhere).In(reply, true) }

func nowhere(string) Spread { return Nowhere }

// Betrays reports whether a reply repeats any of the forgotten texts that its model was sent: what
// the user told, or a name or a number that was answered. If the user told nothing here, the answers
// had it from a block and are its only witnesses, so their rare words count too.
func Betrays(told, answered []string, spread func(word string) Spread, reply string) bool {
	var witnesses []string
	if len(told) == 0 {
		witnesses, answered = answered, nil
	}
	marks := NewTrace(witnesses, answered, spread)
	for _, c := range marks.clues {
		c.sentences = nil
	}
	return marks.In(reply, true) || NewTrace(told, nil, spread).In(reply, true)
}

// Marks returns the names and numbers in some texts, folded.
func Marks(texts []string) (words []string) {
	for _, c := range NewTrace(texts, nil, nowhere).clues {
		if c.mark {
			words = append(words, c.word)
		}
	}
	slices.Sort(words)
	return words
}
