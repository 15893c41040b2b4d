package bert

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// words yields the words of text, with case and accents as the model wants
// them. Each punctuation mark is a word. A word that is too long to be known is
// cut off, and each is valid only until the next.
func (w *wordPiece) words(text string) iter.Seq[[]byte] {
	maxBytes := (w.maxWord + 1) * utf8.UTFMax
	return func(yield func([]byte) bool) {
		var word, folded []byte
		// flush ends the current word, and reports whether to go on.
		flush := func() bool {
			ok := len(word) == 0 || yield(word)
			word = word[:0]
			return ok
		}
		for len(text) > 0 {
			_, size := utf8.DecodeRuneInString(text)
			switch char := text[:size]; {
			case w.stripAccents, w.lowerCase && char == "İ": // whose dot outlasts the change of case
				folded = norm.NFD.AppendString(folded[:0], char)
			default:
				folded = append(folded[:0], char...)
			}
			text = text[size:]
			for _, r := range string(folded) {
				class := w.classify(r)
				if w.lowerCase {
					r = unicode.ToLower(r)
				}
				if (class == space || class == alone) && !flush() {
					return
				}
				if (class == letter || class == alone) && len(word) < maxBytes {
					word = utf8.AppendRune(word, r)
				}
				if class == alone && !flush() {
					return
				}
			}
		}
		flush()
	}
}
