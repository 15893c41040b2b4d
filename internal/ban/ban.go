// Package ban keeps phrases and patterns out of a text that comes in pieces.
package ban

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/memory"
)

const (
	// MaxMatch is the most characters of a match that are sure to be seen, and so the most that are held back.
	MaxMatch = 256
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
	case rule.Kind != memory.Pattern && utf8.RuneCountInString(text) > MaxMatch:
		return nil, fmt.Errorf("a banned phrase may have %d characters at most", MaxMatch)
	case rule.Kind != memory.Pattern:
		text = `(?i)` + (&syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(strings.TrimFunc(text, unicode.IsSpace))}).String()
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not a regular expression in Go's syntax, which has no look-around and no back-references: %w", err)
	}
	program, err := syntax.Compile(tree.Simplify())
	switch {
	case err != nil:
		return nil, err
	case len(program.Inst) > maxSteps:
		return nil, errors.New("the pattern is too large; lower its counts of repeats, or split it")
	case matchesNothing(program):
		return nil, errors.New("the pattern matches the empty text, and so would ban every reply; use + in the place of * or ?")
	}
	return program, nil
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
