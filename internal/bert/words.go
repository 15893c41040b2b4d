package bert

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// words yields the words of text in lower case and without accents. Each
// punctuation mark and Chinese character is a word, and so is each special
// token, unchanged. A word is cut off after about maxBytes, and is valid only
// until the next one.
func words(text string, special []string, maxBytes int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var word, folded []byte
		// flush ends the current word, and reports whether to go on.
		flush := func() bool {
			ok := len(word) == 0 || yield(word)
			word = word[:0]
			return ok
		}
		for len(text) > 0 {
			if token := leadingToken(text, special); token != "" {
				if !flush() || !yield([]byte(token)) {
					return
				}
				text = text[len(token):]
				continue
			}
			_, size := utf8.DecodeRuneInString(text)
			folded = norm.NFD.AppendString(folded[:0], text[:size])
			text = text[size:]
			for _, r := range string(folded) {
				class := classify(r)
				if (class == space || class == alone) && !flush() {
					return
				}
				if (class == letter || class == alone) && len(word) < maxBytes {
					word = utf8.AppendRune(word, unicode.ToLower(r))
				}
				if class == alone && !flush() {
					return
				}
			}
		}
		flush()
	}
}

// leadingToken returns the longest of tokens, which all start with a bracket,
// that text starts with, or "".
func leadingToken(text string, tokens []string) (longest string) {
	if text[0] != '[' {
		return ""
	}
	for _, token := range tokens {
		if len(token) > len(longest) && strings.HasPrefix(text, token) {
			longest = token
		}
	}
	return longest
}
