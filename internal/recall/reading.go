package recall

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Consolidation reads messages as recall does.

// BriefReply is the length in bytes up to which a reply is conversation, and not a lecture.
const BriefReply = 300

// Subject returns the folded words that say what a text is about. Small talk has none.
func Subject(text string) []string {
	if len(text) <= 120 { // in a longer one, set phrases are not worth their patterns
		return subjectOf(text, nil)
	}
	return slices.DeleteFunc(wordsOf(lang.Clip(text, 2000)), func(word string) bool { return talkWords[word] })
}

// LeansBack reports whether a text reads as the sequel of what was said before.
func LeansBack(text string) bool {
	text = lang.Fold(lang.Clip(text, 500))
	return backward.MatchString(text) || opener.MatchString(text) || amending.MatchString(text)
}

// Hearsay reports whether a message only asks what memory holds, or is the echo
// or the shrug that answers such a question. Before may be nil.
func Hearsay(m, before *index.Entry) bool {
	return asking(m) || m.Asks && m.Role == memory.User && resuming.MatchString(lang.Fold(m.Text)) || m.Role == memory.Assistant && (asking(before) && !m.Voice || shrugs(m.Text))
}

// pledges reports whether a reply makes a commitment or gives a reference number,
// for which consolidation has raised its importance. It counts as the user's words do.
func pledges(e *index.Entry) bool {
	return e.Role == memory.Assistant && e.Importance > memory.DefaultImportance && len(e.Text) <= 2*BriefReply
}
