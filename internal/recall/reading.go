package recall

import (
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Consolidation reads messages as recall does.

// Subject returns the folded words that say what a text is about. Small talk has none.
func Subject(text string) []string { return subjectOf(lang.Clip(text, 2000), nil) }

// LeansBack reports whether a text reads as the sequel of what was said before.
func LeansBack(text string) bool {
	text = lang.Fold(lang.Clip(text, 500))
	return backward.MatchString(text) || opener.MatchString(text) || amending.MatchString(text)
}

// Hearsay reports whether a message only asks what memory holds, or is the echo
// or the shrug that answers such a question. Before may be nil.
func Hearsay(m, before *index.Entry) bool {
	return asking(m) || m.Role == memory.Assistant && (asking(before) && !m.Voice || shrugs(m.Text))
}

// Replaced is a part of a message that no longer holds.
type Replaced struct {
	Span lang.Span
	Fact *index.Entry // that was made of it: outdated, or corrected by the owner
}

// Stale returns the parts of a message that no longer hold.
func Stale(f index.Finder, message memory.ID) (stale []Replaced) {
	made, _ := index.Derived(f, message)
	for _, fact := range made {
		if s, _ := fact.Source(message); fact.Status == memory.Outdated || fact.Own {
			stale = append(stale, Replaced{s.Spans[0], fact.Copy()})
		}
	}
	return stale
}
