package recall

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Small models imitate tags, and ignore instructions, so the block has neither.
const heading = "What you remember about the user from earlier conversations:"

// wholeBytes is the length up to which a message is quoted whole.
const wholeBytes = 300

// pack fills the budget with the candidates that passed the gate, best first,
// and returns their lines in time order under the heading.
func pack(ranking []Candidate, r Request) string {
	type line struct {
		*Candidate
		text string
	}
	var lines []line
	said := map[string]bool{}
	room := r.Budget - lang.Tokens(heading)
	for i := range ranking {
		c := &ranking[i]
		if c.Verdict != "" {
			continue
		}
		quote := strings.Join(strings.Fields(c.Excerpt()), " ")
		text := "\n[" + c.Time.In(r.Now.Location()).Format(time.DateOnly) + "] " + c.Speaker() + ": " + quote
		gist := c.Name + ":" + strings.ToLower(quote)
		switch cost := lang.Tokens(text); {
		case said[gist]:
			c.Verdict = memory.Repeat
		case cost > room || r.TopK > 0 && len(lines) == r.TopK:
			c.Verdict = memory.OverBudget
		default:
			c.Verdict, said[gist], room = memory.Injected, true, room-cost
			lines = append(lines, line{c, text})
		}
	}
	if len(lines) == 0 {
		return ""
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	var block strings.Builder
	block.WriteString(heading)
	for _, l := range lines {
		block.WriteString(l.text)
	}
	return block.String()
}

// Excerpt returns a short message whole, and a long one's best passage.
func (c *Candidate) Excerpt() string {
	if len(c.Text) <= wholeBytes {
		return c.Text
	}
	return c.Passages[c.bestPassage()].In(c.Text)
}
