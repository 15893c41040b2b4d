package bert

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// A class is what the tokenizer does with a character.
type class int

const (
	letter  class = iota // joins the word
	space                // ends it
	alone                // is a word by itself
	dropped              // is as if it were not there
)

func (w *wordPiece) classify(r rune) class {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		return letter
	case r == ' ', r == '\t', r == '\n', r == '\r':
		return space
	case '!' <= r && r <= '~':
		return alone
	case r == utf8.RuneError, isControl(r), w.stripAccents && isAccent(r):
		return dropped
	case unicode.IsSpace(r):
		return space
	case unicode.In(r, unicode.P, newPunctuation), w.splitChinese && unicode.Is(chinese, r):
		return alone
	}
	return letter
}

// The reference tokenizer knows control characters and accents as of Unicode 8,
// so it keeps later ones, and the few that have changed category since have
// their old one.
var unicode8 = rangetable.Assigned("8.0.0")

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(unicode8, r)
}

func isAccent(r rune) bool {
	switch r {
	case 0x1734:
		return true
	case 0x1885, 0x1886, 0xa9bd, 0x111c9:
		return false
	}
	return unicode.Is(unicode.Mn, r) && unicode.Is(unicode8, r)
}

// chinese is the reference tokenizer's list of the CJK ideograph blocks.
var chinese = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4dbf, Stride: 1},
		{Lo: 0x4e00, Hi: 0x9fff, Stride: 1},
		{Lo: 0xf900, Hi: 0xfaff, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1},
		{Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1},
		{Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

// newPunctuation came with Unicode 16, after the tables of Go 1.26.
var newPunctuation = rangetable.New(
	0x1b4e, 0x1b4f, 0x1b7f, 0x10d6e, 0x113d4, 0x113d5, 0x113d7, 0x113d8,
	0x11be1, 0x16d6d, 0x16d6e, 0x16d6f, 0x1e5ff,
)
