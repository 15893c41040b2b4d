package facts

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/lang"
)

// A token is a word or a mark of punctuation. A contraction gives two.
type token struct {
	word       string // folded
	base       string // the same for "I live" and "she lives", but not for "lived"
	start, end int    // bytes of the text
	capital    bool
}

type tokens []token

// at returns the i-th word, or "" beyond either end.
func (ts tokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].word
}

// in returns the part of text that the tokens cover.
func (ts tokens) in(text string) string {
	if len(ts) == 0 {
		return ""
	}
	return text[ts[0].start:ts[len(ts)-1].end]
}

func (ts tokens) has(set map[string]bool) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return set[t.word] })
}

// skip returns the first position from i whose word is in none of the sets.
func (ts tokens) skip(i int, sets ...map[string]bool) int {
	for slices.ContainsFunc(sets, func(set map[string]bool) bool { return set[ts.at(i)] }) {
		i++
	}
	return i
}

// key is the form in which a phrase is looked up.
func key(ts tokens) string {
	if len(ts) == 1 {
		return ts[0].word
	}
	words := make([]string, len(ts))
	for i, t := range ts {
		words[i] = t.word
	}
	return strings.Join(words, " ")
}

func (t token) isWord() bool {
	r, _ := utf8.DecodeRuneInString(t.word)
	return isLetter(r)
}

func (t token) isNumber() bool {
	return t.word != "" && '0' <= t.word[0] && t.word[0] <= '9' || spelled(t.word) > 0
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

func tokenize(text string) (ts tokens) {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		end := i + size
		if isLetter(r) {
			end = wordEnd(text, i)
		}
		if !unicode.IsSpace(r) && r != '*' {
			ts = appendWord(ts, token{word: lang.Fold(text[i:end]), start: i, end: end, capital: unicode.IsUpper(r)})
		}
		i = end
	}
	for i := range ts {
		if ts[i].word == "'s" && i > 0 && isVerbalS(ts, i) {
			ts[i].word = "is"
		}
		ts[i].base = base(ts[i].word)
	}
	return ts
}

// wordEnd keeps "don't", "gluten-free", "ada@example.org", "1,200" and "C++" whole.
func wordEnd(text string, i int) int {
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		next, _ := utf8.DecodeRuneInString(text[i+size:])
		joins := strings.ContainsRune("'’-.@&_/", r) && isLetter(next) || (r == ',' || r == ':') && unicode.IsDigit(next)
		if !isLetter(r) && !joins && r != '+' && r != '#' {
			break
		}
		i += size
	}
	return i
}

var contractions = map[string][2]string{
	"im": {"i", "am"}, "ive": {"i", "have"}, "can't": {"can", "not"}, "cant": {"can", "not"}, "cannot": {"can", "not"},
	"won't": {"will", "not"}, "wont": {"will", "not"}, "dont": {"do", "not"}, "doesnt": {"does", "not"}, "didnt": {"did", "not"},
	"isnt": {"is", "not"}, "havent": {"have", "not"}, "hes": {"he", "is"}, "shes": {"she", "is"}, "whats": {"what", "is"},
	"weve": {"we", "have"}, "youre": {"you", "are"}, "let's": {"let", "us"}, "gonna": {"going", "to"}, "gotta": {"have", "to"},
	"wanna": {"want", "to"},
}

var endings = [][2]string{{"n't", "not"}, {"'m", "am"}, {"'re", "are"}, {"'ve", "have"}, {"'ll", "will"}, {"'d", "would"}, {"'s", "'s"}}

func appendWord(ts tokens, t token) tokens {
	parts, found := contractions[t.word]
	for i := 0; !found && i < len(endings); i++ {
		parts[0], found = strings.CutSuffix(t.word, endings[i][0])
		parts[1] = endings[i][1]
	}
	if !found {
		return append(ts, t)
	}
	second := token{word: parts[1], start: t.start, end: t.end}
	t.word = parts[0]
	return append(ts, t, second)
}

// isVerbalS tells "Marc's a pilot" from "Marc's brother".
func isVerbalS(ts tokens, i int) bool {
	next := ts.at(i + 1)
	return pronouns[ts.at(i-1)] || askers[ts.at(i-1)] || afterIs[next] || determiners[next] || prepositions[next] || adverbs[next] ||
		ts.at(i-1) == "name" || i+1 < len(ts) && ts[i+1].isNumber() && ts.at(i+2) != "kids"
}

// base drops the ending of the third person and of the plural. It need not
// give a real word, since patterns pass through it too.
func base(word string) string {
	switch word {
	case "am", "is", "are":
		return "be"
	case "has":
		return "have"
	case "does", "goes":
		return word[:2]
	case "favorite", "fave", "fav":
		return "favourite"
	}
	switch n := len(word); {
	case n < 4 || word[n-1] != 's' || word[n-2] == 's':
		return word
	case n > 4 && strings.HasSuffix(word, "ies"):
		return word[:n-3] + "y"
	case strings.HasSuffix(word, "ches") || strings.HasSuffix(word, "shes") || strings.HasSuffix(word, "sses"):
		return word[:n-2]
	default:
		return word[:n-1]
	}
}
