package recall

import (
	"regexp"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// What follows says how far a stored message can be taken at its word. Consolidation judges by the same rules.

// BriefReply is the length in bytes up to which a reply is conversation, and not a lecture.
const BriefReply = 300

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

// asking reports whether a stored message only asks what memory holds. It matches
// a later asking perfectly and answers nothing, and its reply is an echo or a guess.
func asking(e *index.Entry) bool {
	if e == nil || e.Role != memory.User || len(e.Passages) != 1 || !e.Asks && e.Traits[0]&lang.Self == 0 {
		return false
	}
	lower := lang.Fold(e.Text)
	if !e.Asks {
		return len(lower) <= 100 && demanding.MatchString(lower) && (recalling.MatchString(lower) || strings.Contains(lower, "me about my "))
	}
	return mayRecall(lower) && recalling.MatchString(lower) || e.Traits[0]&lang.Self != 0 && lang.Detect(e.Text) != lang.English
}

var demanding = regexp.MustCompile(`^(please )?(remind me (what|wh[eoi]|how|of)|tell me|what|when|where|who|which|how|do you)[^.!]*[.!]?$`)

// mayRecall reports whether a text has one of the words without which recalling cannot
// match. Most questions have none, and a search would run that pattern on a hundred of them.
func mayRecall(lower string) bool {
	for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return r < 'a' || r > 'z' }) {
		switch word {
		case "i", "we", "my", "our", "me", "myself", "remember", "recall", "happened", "last":
			return true
		}
	}
	return false
}

// shrugs reports whether a reply only says that the model does not know.
func shrugs(reply string) bool { return len(reply) <= 400 && shrug.MatchString(reply) }

var shrug = regexp.MustCompile(`^(?i)((i['’]m |i am )?(sorry|afraid|unfortunately)(, | )(but )?)?(as an ai\b|i (don['’]t|do not|can['’]t|cannot) (know|recall|remember|have (any|access|that|enough|information))|i have no (idea|record|memory|information))`)
