package dates

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a word, a phrase of the lexicon, a number or a mark.
type token struct {
	meaning
	start, end int
	text       string
	lean       int // the tense around it: -1 past, 1 future, 0 unknown
}

// Words are known by their 64-bit FNV-1a hash in lower case, which the scanner
// computes as it goes, so that it copies nothing.
const hashSeed, hashPrime = 14695981039346656037, 1099511628211

// maxSentence bounds, in bytes, the tokens held at once for text without stops.
const maxSentence = 4096

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// piece returns the next word, number, ideograph or mark at or after i, and
// folds it into the hash h. A number includes inner marks, as in 2023-05-08.
func piece(text string, i int, h uint64) (start, end int, _ uint64) {
	for i < len(text) && text[i] == ' ' {
		i++
	}
	start = i
	if i < len(text) && isDigit(text[i]) {
		for ; i < len(text) && (isDigit(text[i]) || i+1 < len(text) && isDigit(text[i+1]) && strings.IndexByte("-./:", text[i]) >= 0); i++ {
			h = (h ^ uint64(text[i])) * hashPrime
		}
		return start, i, h
	}
	for i < len(text) {
		if c := text[i]; isLetter(c) || isDigit(c) {
			h = (h ^ uint64(c|0x20)) * hashPrime
			i++
			continue
		} else if c < utf8.RuneSelf && i > start {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < 'À' || r >= 0x2000 || !unicode.IsLetter(r) { // it stands alone
			if i > start {
				break
			}
			if r == '’' {
				r = '\''
			}
			return start, i + size, (h ^ uint64(r)) * hashPrime
		}
		h = (h ^ uint64(unicode.ToLower(r))) * hashPrime
		i += size
	}
	return start, i, h
}

// sentence returns the end of the sentence that begins at from, and whether it
// has a piece that some date needs. Most have none, and are never parsed.
func sentence(text string, from int) (end int, anchored bool) {
	for end = from; end < len(text); {
		// The common case, a plain word and a space, in a loop of its own.
		i, plain := end, uint64(hashSeed)
		for ; i < len(text) && isLetter(text[i]); i++ {
			plain = (plain ^ uint64(text[i]|0x20)) * hashPrime
		}
		if i < len(text) && text[i] == ' ' && i-from < maxSentence {
			end, anchored = i+1, anchored || anchors.has(plain)
			continue
		}
		start, next, h := piece(text, end, hashSeed)
		end = next
		if start == end {
			break
		}
		c := text[start]
		anchored = anchored || anchors.has(h) || isDigit(c) && end-start >= 4
		switch text[start:end] {
		case "\n", "!", "?", "。", "！", "？":
			return end, anchored
		case ".": // but not that of "5. März" or "Jan. 5"
			if start > 0 && !isDigit(text[start-1]) && end+1 < len(text) && text[end] == ' ' && !isDigit(text[end+1]) {
				return end, anchored
			}
		}
		if end-from >= maxSentence {
			break
		}
	}
	return end, anchored
}

// tokenize appends the tokens of the sentence text[i:], longest phrase first.
func tokenize(tokens []token, text string, i int) []token {
	var seen class
	for {
		start, end, h := piece(text, i, hashSeed)
		if start == end {
			break
		}
		if a, b, ok := strings.Cut(text[start:end], "-"); ok && isRange(a, b) {
			_, end, h = piece(text[:start+len(a)], start, hashSeed)
		}
		entry := lexicon[h]
		t := token{meaning: entry.meaning, start: start, end: end}
		for entry.continues && end < len(text) {
			_, end, h = piece(text, end, h*hashPrime)
			entry = lexicon[h]
			if entry.class != 0 {
				t.meaning, t.end = entry.meaning, end
			}
		}
		t.text, i = text[start:t.end], t.end
		if t.class == 0 {
			t.meaning = guess(t.text)
		}
		seen |= t.class
		tokens = append(tokens, t)
	}
	return inContext(tokens, seen)
}

// isRange reports whether a-b is two numbers, as in 3-5 and 2019-2021.
func isRange(a, b string) bool {
	return a != "" && (len(a) <= 2 && len(b) <= 2 || len(a) == 4 && len(b) == 4) && !strings.ContainsAny(b, "-./:")
}

// guess gives a meaning to a piece that is not in the lexicon.
func guess(s string) meaning {
	switch {
	case isDigit(s[0]) && len(s) <= 4 && !strings.ContainsAny(s, "-./:"):
		n, _ := strconv.Atoi(s) // at most four digits
		return meaning{class: count | digits, n: n}
	case isDigit(s[0]):
		return meaning{class: numeric}
	case len(s) > 4 && strings.HasSuffix(s, "ed") && !strings.HasSuffix(s, "eed"):
		return meaning{class: past}
	}
	return meaning{}
}

// inContext drops the words that belong to another language than the sentence's,
// and gives each token the tense of the cue before it, or else of the first.
func inContext(tokens []token, seen class) []token {
	lean := 0
	for i := range tokens {
		t := &tokens[i]
		if t.class&notEnglish != 0 && seen&english != 0 || t.class&onlyFrench != 0 && seen&french == 0 {
			t.meaning = meaning{}
		}
		if t.class&dot != 0 && seen&english != 0 && i > 0 && tokens[i-1].class&digits != 0 {
			t.meaning = meaning{} // "5. Mai" is a date, but not "at 5. May I go?"
		}
		if t.class&(past|future) != 0 || t.class&question != 0 && lean == 0 {
			first := lean == 0
			lean = -1
			if t.class&future != 0 {
				lean = 1
			}
			for j := 0; first && j < i; j++ {
				tokens[j].lean = lean
			}
		}
		t.lean = lean
	}
	return tokens
}
