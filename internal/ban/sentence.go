package ban

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/lang"
)

const (
	stops     = ".!?…؟।"
	wideStops = "。！？"          // no space follows them
	closers   = `"')]*_”’»」』）` // may follow a stop
	lookBack  = 32             // bytes, enough for an abbreviation
)

// endsSentence reports whether a sentence or a line ends with a text, given the next character.
func endsSentence(text []byte, next rune) bool {
	end := text[max(len(text)-lookBack, 0):]
	if next == '\n' || bytes.HasSuffix(end, []byte("\n")) {
		return true
	}
	stop, _ := utf8.DecodeLastRune(bytes.TrimRight(end, closers))
	if strings.ContainsRune(wideStops, stop) {
		return !strings.ContainsRune(closers+wideStops, next)
	}
	// A tag such as </think> must not go with the sentence before it.
	return (unicode.IsSpace(next) || next == '<') && strings.ContainsRune(stops, stop) && !lang.EndsInAbbreviation(string(end))
}

// sentenceStart returns the start of the sentence that an offset is in, and no more than that offset.
func sentenceStart(text []byte, offset int) int {
	start := offset
	for start > 0 {
		if next, _ := utf8.DecodeRune(text[start:]); start < len(text) && utf8.RuneStart(text[start]) && endsSentence(text[:start], next) {
			return offset - len(bytes.TrimLeftFunc(text[start:offset], unicode.IsSpace))
		}
		start--
	}
	return 0
}
