package dialect

import (
	"fmt"

	"hamr/internal/memory"
)

// scanner follows the nesting of JSON a byte at a time, without recursion.
type scanner struct {
	depth           int
	quoted, escaped bool
}

func (s *scanner) step(c byte) {
	switch {
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.quoted = !s.quoted
	case s.quoted:
		s.escaped = c == '\\'
	case c == '{' || c == '[':
		s.depth++
	case c == '}' || c == ']':
		s.depth--
	}
}

// CheckNesting refuses JSON that is too deep to hand to a recursive parser.
func CheckNesting(body []byte) error {
	var s scanner
	for _, c := range body {
		s.step(c)
		if s.depth > memory.MaxNesting {
			return fmt.Errorf("the body nests deeper than %d levels", memory.MaxNesting)
		}
	}
	return nil
}
