package memory

import (
	"cmp"
	"fmt"
	"strings"
)

// Kept reports whether a kind is a note's or a rule's, which are kept beside memories and never ranked.
func (k Kind) Kept() bool { return k == NoteKind || k == RulesKind }

// Tally counts memories by kind.
func Tally(memories []Memory) map[Kind]int {
	counts := map[Kind]int{}
	for _, m := range memories {
		counts[m.Kind]++
	}
	return counts
}

// InWords returns counts by kind as "2 messages, 1 fact", or "nothing".
func InWords(counts map[Kind]int) string {
	var parts []string
	for _, kind := range []Kind{Message, Episode, Fact, Topic, Document, NoteKind, RulesKind} {
		if n := counts[kind]; n > 0 {
			parts = append(parts, Count(n, strings.Replace(string(kind), "document", "document section", 1)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

// Count returns a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
