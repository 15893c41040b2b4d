package recall

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// The best few messages are quoted at some length, and the others by their best passage.
const leading, leadingBytes = 3, 650

// pack fills the budget with the candidates that passed the gate, best first,
// and returns their lines under the heading.
func pack(ranking []Candidate, r *Request) string {
	var lines []line
	said := map[string]bool{}
	timely, used := len(r.Dates) > 0 || r.answer != 0, 0
	add := func(c *Candidate, quotes ...[]lang.Span) {
		if r.TopK > 0 && len(lines) == r.TopK {
			quotes = nil
		}
		c.Verdict = memory.OverBudget
		for _, spans := range quotes {
			l := lineOf(c.Entry, spans, r, len(lines) < 2*leading)
			if cost := lang.Tokens(l.text); said[l.gist] {
				c.Verdict = memory.Repeat
				return
			} else if used+cost+lang.Tokens(frame(nil, r.Now, timely || l.dated)) <= r.Budget {
				c.Verdict, said[l.gist] = memory.Injected, true
				lines, used, timely = append(lines, l), used+cost, timely || l.dated
				return
			}
		}
	}
	for _, first := range []bool{true, false} { // a standing constraint must not lose its place to the tail
		for i := range ranking {
			c := &ranking[i]
			if c.Verdict != "" || first && !c.standing && len(lines) > 0 {
				continue
			}
			bytes := 0
			if len(lines) < leading && !r.browses {
				bytes = leadingBytes
			}
			if add(c, c.quoted(bytes), c.quoted(0)); c.Verdict != memory.Injected || c.answers == nil || len(lines) > leading {
				continue
			}
			if j := slices.IndexFunc(ranking, func(o Candidate) bool { return o.Entry == c.answers }); j >= 0 && ranking[j].Verdict != memory.Injected && ranking[j].Verdict != memory.Visible {
				add(&ranking[j], c.answers.Passages[len(c.answers.Passages)-1:])
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	arrange(lines, !r.browses)
	return frame(lines, r.Now, timely)
}

// quoted returns a message that fits in so many bytes whole. Of another it
// returns, in order, the best passage and those that fit of the nearly as good.
func (c *Candidate) quoted(bytes int) (spans []lang.Span) {
	if len(c.Text) <= bytes {
		return c.Passages
	}
	order := make([]int, len(c.Passages))
	for p := range order {
		order[p] = p
	}
	worth := func(p int) float32 {
		if p == c.best+1 { // an answer often follows the words that match
			return (c.matches[p] + c.matches[c.best]) / 2
		}
		return c.matches[p]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(worth(b), worth(a)) })
	for _, p := range order {
		span := c.Passages[p]
		if bytes -= int(span.End - span.Start); len(spans) > 0 && (bytes < 0 || worth(p) < 0.4*c.matches[c.best]) {
			break
		}
		spans = append(spans, span)
	}
	slices.SortFunc(spans, func(a, b lang.Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

// Excerpt returns a short message whole, and a long one's best passages.
func (c *Candidate) Excerpt() string { return c.excerpt(300) }

func (c *Candidate) excerpt(bytes int) string { return quote(c.Entry, c.quoted(bytes)) }

// quote joins passages on one line, and marks what is left out between them.
func quote(e *index.Entry, spans []lang.Span) string {
	var text strings.Builder
	for i, span := range spans {
		if i > 0 {
			if gap := e.Text[spans[i-1].End:span.Start]; strings.TrimSpace(gap) == "" {
				text.WriteString(gap)
			} else {
				text.WriteString(" … ")
			}
		}
		text.WriteString(span.In(e.Text))
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
