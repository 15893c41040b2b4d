package recall

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Recap returns a block of at most so many tokens that stands in for a conversation's
// messages, and the memories whose words it has. It has a line for each of their episodes
// and, where there are none yet, for each statement of the user's. The most important
// get up to half of the budget, the first a third, since they set the scene, and the newest the rest.
func Recap(ix *index.Index, messages []memory.ID, budget int, now time.Time) (recap string, quoted []memory.ID) {
	var parts []*index.Entry
	folded, covered := map[memory.ID]bool{}, map[memory.ID]bool{}
	for _, id := range messages {
		folded[id] = true
		if covered[id] {
			continue
		}
		if episodes := ix.Episodes([]memory.ID{id}); len(episodes) > 0 {
			parts = append(parts, episodes[0])
			for _, s := range episodes[0].Sources {
				covered[s.Message] = true
			}
		} else if m := ix.Get(id); m != nil && m.Voice && len(m.Passages) > 0 && !m.Asks {
			m.Sources = []memory.Source{m.AsSource(m.Passages[max(0, slices.IndexFunc(m.Traits, tells))])}
			parts = append(parts, m)
		}
	}
	budget -= lang.Tokens(memory.RecapHeading)
	lines, said, left := make([]string, len(parts)), map[string]bool{"": true}, budget
	take := func(i, floor int) bool {
		if lines[i] != "" {
			return true
		}
		words := recapOf(ix, parts[i], folded, budget/4, now)
		if said[words] {
			return true
		}
		line := "\n[" + parts[i].Time.In(now.Location()).Format(time.DateOnly) + "] " + words
		if left-lang.Tokens(line) < floor {
			return false
		}
		lines[i], said[words], left = line, true, left-lang.Tokens(line)
		quoted = append(quoted, parts[i].Origins()...)
		return true
	}
	var weighty []int
	for i, part := range slices.Backward(parts) {
		if part.Importance > memory.DefaultImportance {
			weighty = append(weighty, i)
		}
	}
	slices.SortStableFunc(weighty, func(a, b int) int { return cmp.Compare(parts[b].Importance, parts[a].Importance) })
	for _, i := range weighty {
		take(i, budget/2)
	}
	first, floor := 0, left-budget/3
	for first < len(parts) && take(first, floor) {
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

// recapOf returns, in about so many tokens, what the memory model wrote of an episode, or else
// what it quotes of the folded messages that still hold; if all are too many, only the
// statements and pledges, and then only the important ones.
func recapOf(ix *index.Index, e *index.Entry, folded map[memory.ID]bool, tokens int, now time.Time) string {
	var all, users, weighty []string
	for _, s := range e.Sources {
		if m := ix.Get(s.Message); len(s.Spans) > 0 && folded[s.Message] && m != nil && m.Status == memory.Current && !m.Expired(now) {
			all = append(all, m.Speaker()+": "+quote(m, s.Spans))
			if m.Voice || pledges(m) {
				users = append(users, all[len(all)-1])
			}
			if m.Importance > memory.DefaultImportance {
				weighty = append(weighty, all[len(all)-1])
			}
		}
	}
	text := strings.Join(all, " ")
	if e.Refined && e.Status == memory.Current {
		text = labels[memory.Episode] + ": " + e.Text
	} else if lang.Tokens(text) > tokens {
		text = cmp.Or(strings.Join(users, " "), text)
		if lang.Tokens(text) > tokens {
			text = cmp.Or(strings.Join(weighty, " "), text)
		}
	}
	text = Inert(lang.OneLine(text))
	for words := text; lang.Tokens(text) > tokens && len(words) > 40; text = words + " …" {
		words = lang.Clip(words, len(words)*9/10)
		if space := strings.LastIndex(words, " "); space > len(words)-20 { // half a number would be another number
			words = words[:space]
		}
	}
	return text
}
