// Package lang cuts text into the units that memory works with: passages, words and
// search terms. It also guesses a text's [Language], tells what kind of words a passage
// has ([Traits]) and estimates its [Tokens]. All of it is rules and short lists, with no model.
package lang

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes keeps encoded blobs out of the vocabulary.
const maxWordBytes = 80

// Words yields the words and numbers of text as they are written. Where a
// script does not mark its words, it yields every pair of characters instead,
// and every single one that has a meaning of its own.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		// A space before a plain letter parts words whatever is around it, and most such pieces need no segmenter.
		for rest, more := text, true; rest != "" && more; {
			letters := 0
			for letters < len(rest) && isPlain(rest[letters]) {
				letters++
			}
			end := letters
			for end < len(rest) && (end == letters || rest[end-1] != ' ' || !isPlain(rest[end])) {
				end++
			}
			if letters > 0 && letters+1 < end && rest[letters] == '\'' && isPlain(rest[letters+1]) { // as in "it's"
				for letters++; letters < end && isPlain(rest[letters]); {
					letters++
				}
			}
			switch rest[letters:end] {
			case "", " ", ".", ". ", ", ", "?", "? ", "!", "! ", ": ":
				more = letters == 0 || letters > maxWordBytes || yield(rest[:letters])
			default:
				more = segment(rest[:end], yield)
			}
			rest = rest[end:]
		}
	}
}

func isPlain(c byte) bool { return (c|0x20)-'a' < 26 }

// segment is Words for any text. It reports whether yield wants more.
func segment(text string, yield func(string) bool) bool {
	for text != "" {
		spaced, rest := cutAt(text, isUnspaced)
		for tokens := words.FromString(spaced); tokens.Next(); {
			word := tokens.Value()
			if len(word) <= maxWordBytes && strings.ContainsFunc(word, isAlphanumeric) && !yield(word) {
				return false
			}
		}
		var run string
		run, text = cutAt(rest, func(r rune) bool { return !isUnspaced(r) })
		if !pairs(norm.NFKC.String(run), yield) {
			return false
		}
	}
	return true
}

func cutAt(s string, first func(rune) bool) (before, from string) {
	if i := strings.IndexFunc(s, first); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func pairs(run string, yield func(string) bool) bool {
	previous := 0
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if i > 0 && !yield(run[previous:end]) {
			return false
		}
		if alone := end-i == len(run); (alone || unicode.In(r, unicode.Han, unicode.Hangul)) && !yield(run[i:end]) {
			return false
		}
		previous = i
	}
	return true
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// Korean has spaces, but joins particles to its words.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isUnspaced(r rune) bool {
	const kanaMarks = "ーｰ\u3099\u309aﾞﾟ" // which Unicode gives to no one script
	return r >= 0xe00 && (unicode.In(r, unspaced...) && !unicode.IsPunct(r) || strings.ContainsRune(kanaMarks, r))
}

// IsFragment reports whether Words cut a word out of a script without spaces.
// Many such pairs straddle two real words.
func IsFragment(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return isUnspaced(r)
}

var plainLetters = strings.NewReplacer("’", "'", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe", "ё", "е")

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Fold returns a word in lower case and without the marks that writers often
// leave out. Those that make another letter, as in й and が, stay.
func Fold(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	var base rune
	word = strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			base = r
		} else if r == '\u0301' || unicode.In(base, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew) {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(word)))
	return plainLetters.Replace(norm.NFC.String(word))
}

// Set returns the folded words of a list.
func Set(list string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		members[Fold(word)] = true
	}
	return members
}

// OneLine returns text with one space in the place of each run of white space, and none at its ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Pattern compiles a regular expression that must match whole words. White space in it
// only lays it out, so a space is written \s.
func Pattern(expression string) *regexp.Regexp {
	return regexp.MustCompile(`\b(?:` + strings.Join(strings.Fields(expression), "") + `)\b`)
}
