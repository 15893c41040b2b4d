package ban

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// seam is the start of a reply to a prefill. An upstream may go on from the
// prefill, repeat it first, or ignore it and answer anew.
type seam struct {
	prefill string
	theirs  bool // the client sent it
	heard   string
}

// cross takes a piece of that reply, and returns what is new once it can tell.
func (f *Filter) cross(piece string, last bool) string {
	s := f.seam
	s.heard += piece
	if !last && strings.HasPrefix(s.prefill, s.heard) {
		return ""
	}
	f.seam = nil
	rest, repeated := strings.CutPrefix(s.heard, s.prefill)
	if s.theirs {
		if _, banned := f.set.Find(s.prefill); repeated && !banned {
			f.echo = s.prefill
		}
		return rest
	}
	same := 0
	for !repeated && same < len(rest) && rest[same] == s.prefill[same] {
		same++
	}
	known := sentenceStart([]byte(rest), same) // whole sentences that the client has
	rest = rest[known:]
	first, _ := utf8.DecodeRuneInString(rest)
	switch spaced := f.head().last == ' '; {
	case rest == "":
		f.breakOff()
	case known > 0, !repeated && spaced && unicode.IsUpper(first): // a model that goes on begins with the space
		f.breakOff()
		if !unicode.IsSpace(f.head().last) {
			f.offer(" ")
		}
	case first == ' ' && spaced: // the text has its space, or its indentation, already
		f.gap = true
	case strings.ContainsRune(".,;:!?\n", first):
		f.trim()
	}
	return rest
}
