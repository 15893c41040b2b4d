package lang

import (
	"strings"
	"unicode"
)

// Tokens estimates how many tokens a chat model makes of text. It errs on the
// high side: small models' vocabularies give each digit a token, and cover
// little but English.
func Tokens(text string) int {
	const whole = 9 // the costs below are in ninths of a token
	cost := 0
	for _, r := range text {
		switch {
		case r == ' ' || r < 0x80 && unicode.IsLetter(r):
			cost += 2
		case r < 0x80:
			cost += whole
		case r < 0x800: // accented Latin, Greek, Cyrillic, Hebrew, Arabic
			cost += 6
		case r < 0x10000:
			cost += whole * 3 / 2
		default:
			cost += whole * 3
		}
	}
	return (cost + whole - 1) / whole
}

// PromptTokens is Tokens for text that others wrote, and that may be all short words.
func PromptTokens(text string) int {
	words, numbers := 0, 0
	for word := range strings.FieldsSeq(text) {
		words++
		if '0' <= word[0] && word[0] <= '9' {
			numbers++ // the space before a digit is often a token of its own
		}
	}
	return max(Tokens(text), words) + numbers*7/9
}
