// Package ban keeps phrases and patterns out of a text that comes in pieces.
//
// A [Set] matches all bans a character at a time. Its [Filter] holds back only what may still
// become a match. At one, it has the model try again from the clean text (seam.go), or else
// cuts the sentence (sentence.go).
package ban

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"hamr/internal/memory"
)

const (
	// maxHeld is the most characters that are held back, and so the most in a phrase.
	maxHeld = 256
	// maxSteps bounds a pattern's program, and with it the work for each character.
	maxSteps = 2000
)

// Check says, for its author, why a phrase or a pattern cannot be banned.
func Check(rule memory.Rule) error {
	_, err := compile(rule)
	return err
}

func compile(rule memory.Rule) (*syntax.Prog, error) {
	text := rule.Text
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("a ban must be valid UTF-8")
	case strings.TrimSpace(text) == "":
		return nil, errors.New("a ban needs a phrase or a pattern")
	case rule.Kind != memory.Pattern && utf8.RuneCountInString(text) > maxHeld:
		return nil, fmt.Errorf("a banned phrase may have %d characters at most", maxHeld)
	case rule.Kind != memory.Pattern:
		text = expression(text)
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not a regular expression in Go's syntax, which has no look-around and no back-references: %w", err)
	}
	program, err := syntax.Compile(tree.Simplify())
	switch {
	case err != nil:
		return nil, err
	case rule.Kind == memory.Pattern && len(program.Inst) > maxSteps:
		return nil, errors.New("the pattern is too large; lower its counts of repeats, or split it")
	case matchesNothing(program):
		return nil, errors.New("the pattern matches the empty text, and so would ban every reply; use + in the place of * or ?")
	}
	return program, nil
}

// expression returns the pattern of a phrase: in any case, with any white space
// between its words, with straight or curly quotes, and its accents composed or not.
func expression(phrase string) string {
	var words []string
	upper := cases.Upper(language.Und) // it knows that ß becomes SS
	for word := range strings.FieldsSeq(norm.NFC.String(phrase)) {
		var letters strings.Builder
		for _, r := range word {
			c := string(r)
			forms := []string{c, norm.NFD.String(c), strings.ToLower(c), upper.String(c)}
			for _, quotes := range []string{"'‘’ʼ", `"“”`} {
				if strings.Contains(quotes, c) {
					forms = strings.Split(quotes, "")
				}
			}
			for i, form := range forms {
				forms[i] = regexp.QuoteMeta(form)
			}
			letters.WriteString("(?:" + strings.Join(slices.Compact(forms), "|") + ")")
		}
		words = append(words, letters.String())
	}
	return "(?i)" + strings.Join(words, `[\s\v\x{85}\pZ]+`)
}

// Spellings returns the letter cases in which a model is likely to write a phrase.
func Spellings(phrase string) []string {
	phrase = strings.TrimSpace(phrase)
	return []string{phrase, strings.ToLower(phrase), strings.ToUpper(phrase), cases.Title(language.Und).String(phrase)}
}

// matchesNothing reports whether a program can reach its end without a character.
func matchesNothing(p *syntax.Prog) bool {
	reached := []uint32{uint32(p.Start)}
	for i := 0; i < len(reached); i++ {
		var next []uint32
		switch inst := p.Inst[reached[i]]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			next = []uint32{inst.Out, inst.Arg}
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			next = []uint32{inst.Out}
		}
		for _, pc := range next {
			if !slices.Contains(reached, pc) {
				reached = append(reached, pc)
			}
		}
	}
	return false
}
