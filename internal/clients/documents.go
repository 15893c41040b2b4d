package clients

import (
	"regexp"

	"hamr/internal/memory"
)

// The part of a block that quotes documents goes too: stored as the user's words, it would become facts.
func init() {
	headings = append(headings, memory.DocumentHeading)
	block = regexp.MustCompile(block.String() + `|` + regexp.QuoteMeta(memory.DocumentHeading) + `(\s*\nFrom ".*": .*)+\s*`)
}
