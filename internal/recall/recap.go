package recall

import (
	"slices"
	"strings"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Recap returns a block of at most so many tokens that stands in for a conversation's
// messages, and the memories whose words it has. It is made of their episodes and,
// where there are none yet, of the user's most telling sentences. The first of those
// get a third of the budget, since they set the scene, and the newest get the rest.
func Recap(ix *index.Index, messages []memory.ID, budget int, now time.Time) (recap string, quoted []memory.ID) {
	var parts []*index.Entry
	for _, id := range messages {
		if episodes := ix.Episodes([]memory.ID{id}); len(episodes) > 0 {
			if len(parts) == 0 || parts[len(parts)-1].ID != episodes[0].ID {
				parts = append(parts, episodes[0])
			}
		} else if m := ix.Get(id); m != nil && m.Role == memory.User && m.Status == memory.Current && len(m.Passages) > 0 && !m.Asks {
			parts = append(parts, m)
		}
	}
	lines, said := make([]string, len(parts)), map[string]bool{}
	budget -= lang.Tokens(memory.RecapHeading)
	left := budget
	take := func(i, floor int) bool {
		line := recapLine(parts[i], budget/3, now)
		if said[line] {
			return true
		}
		if left-lang.Tokens(line) < floor {
			return false
		}
		lines[i], said[line], left = line, true, left-lang.Tokens(line)
		quoted = append(quoted, parts[i].Origins()...)
		return true
	}
	first := 0
	for first < len(parts) && take(first, budget-budget/3) {
		first++
	}
	for last := len(parts) - 1; last >= first && take(last, 0); {
		last--
	}
	if len(quoted) == 0 {
		return "", nil
	}
	return memory.RecapHeading + strings.Join(lines, ""), quoted
}

// recapLine shows an episode or a message, cut to so many tokens.
func recapLine(e *index.Entry, tokens int, now time.Time) string {
	text := e.Text
	if e.Kind == memory.Message {
		text = e.Speaker() + ": " + e.Passages[max(0, slices.IndexFunc(e.Traits, tells))].In(e.Text)
	}
	line := "\n[" + e.Time.In(now.Location()).Format(time.DateOnly) + "] " + inert(strings.Join(strings.Fields(text), " "))
	for words := line; lang.Tokens(line) > tokens && len(words) > 40; line = words + " …" {
		words = lang.Clip(words, len(words)*9/10)
		if space := strings.LastIndex(words, " "); space > len(words)-20 { // half a number would be another number
			words = words[:space]
		}
	}
	return line
}
