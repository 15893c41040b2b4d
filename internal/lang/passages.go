package lang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// PassageFormat changes whenever Passages cuts differently, since stored
// vectors belong to passages by position.
const PassageFormat = "1"

// A shorter passage says too little alone, and a longer one blurs its vector.
const (
	minPassageBytes = 40
	maxPassageBytes = 400
)

// Passages cuts text into sentences, joining short ones and dividing long
// ones. Only white space lies outside them, and no cut splits a character.
func Passages(text string) (spans []Span) {
	start := 0
	for end := 0; end < len(text); {
		end += firstSentence(text[end:])
		for end-start > maxPassageBytes {
			cut := start + cutPoint(text[start:end])
			spans, start = appendTrimmed(spans, text, start, cut), cut
		}
		if run := strings.TrimSpace(text[start:end]); len(run) >= minPassageBytes && !EndsInAbbreviation(run) {
			spans, start = appendTrimmed(spans, text, start, end), end
		}
	}
	if n := len(spans); n > 0 && len(text)-int(spans[n-1].Start) <= maxPassageBytes {
		spans, start = spans[:n-1], int(spans[n-1].Start) // a short end joins the passage before it
	}
	return appendTrimmed(spans, text, start, len(text))
}

// firstSentence returns the length of a text's first sentence. The segmenter is slow, and looks no
// further back than one letter from a full stop, so it starts just before the first thing that may end one.
func firstSentence(text string) int {
	i := 0
	for i < len(text) && text[i] >= ' ' && text[i] < utf8.RuneSelf && text[i] != '.' && text[i] != '!' && text[i] != '?' {
		i++
	}
	i = max(0, i-1)
	it := sentences.FromString(text[i:])
	it.Next()
	return i + it.End()
}

// cutPoint divides an overlong sentence: after a clause if it can, else after
// a word, else after a character.
func cutPoint(s string) int {
	head := Clip(s, maxPassageBytes)
	for _, separator := range []string{"; ", ", ", "，", "、", " "} {
		if i := strings.LastIndex(head, separator); i > maxPassageBytes/2 {
			return i + len(separator)
		}
	}
	return len(head)
}

// Clip returns as much of the start of s as fits in n bytes without splitting a character.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for floor := max(0, n-utf8.UTFMax+1); n > floor && !utf8.RuneStart(s[n]); {
		n--
	}
	return s[:n]
}

func appendTrimmed(spans []Span, text string, start, end int) []Span {
	end = start + len(strings.TrimRightFunc(text[start:end], unicode.IsSpace))
	start = end - len(strings.TrimLeftFunc(text[start:end], unicode.IsSpace))
	if start == end {
		return spans
	}
	return append(spans, Span{int32(start), int32(end)})
}

var titles = strings.Fields(`Mr. Mrs. Ms. Dr. Prof. St. Mt. Jr. vs. e.g. i.e.`)

// EndsInAbbreviation reports whether the full stop that ends s belongs to a
// title, an initial or the number of a list's next item.
func EndsInAbbreviation(s string) bool {
	i := strings.LastIndexAny(s, " \n(")
	word := s[i+1:]
	if !strings.HasSuffix(word, ".") {
		return false
	}
	initial := len(word) == 2 && 'A' <= word[0] && word[0] <= 'Z'
	item := i >= 0 && s[i] == '\n' && strings.Trim(word, "0123456789") == "."
	return slices.Contains(titles, word) || initial || item
}

// Sentences cuts a text into sentences, however short or long, without the spaces at their ends.
func Sentences(text string) (spans []Span) {
	for it := sentences.FromString(text); it.Next(); {
		spans = append(spans, Span{int32(it.Start()), int32(it.Start() + len(strings.TrimRight(it.Value(), " \n")))})
	}
	return spans
}
