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

// packer fills a budget with lines.
type packer struct {
	*Request
	lines  []line // of all but documents
	cited  []line
	said   map[string]bool
	timely bool
	used   int
}

// pack fills the budget with what is pinned, the best match, what the tiers brought
// and the other candidates that passed the gate, and returns their lines under the heading.
func pack(ranking []Candidate, brought []int, r *Request) string {
	p := packer{Request: r, said: map[string]bool{}, timely: len(r.Dates) > 0 || r.answer != 0 || r.resumes}
	var pinned, first, rest, sections []int
	for i := range ranking {
		switch c := &ranking[i]; {
		case c.Reason == forPin:
			pinned = append(pinned, i)
		case c.Verdict != "":
		case c.Kind == memory.Document:
			sections = append(sections, i)
		case c.relevant && (c.standing || len(first) == 0 && !r.browses): // a standing constraint must not lose its place to the tail
			first = append(first, i)
		default:
			rest = append(rest, i)
		}
	}
	matches := 0
	// The best section may take the place of the weakest memories, and the others only what is left.
	strong, best := min(len(rest), 2*leading), min(len(sections), 1)
	for _, i := range slices.Concat(pinned, first, brought, rest[:strong], sections[:best], rest[strong:], sections[best:]) {
		c := &ranking[i]
		if c.Verdict != "" {
			continue
		} else if c.Kind == memory.Document {
			p.cite(c)
			continue
		}
		quotes := [][]lang.Span{c.spans}
		if c.relevant && (!r.sums || c.spans == nil) {
			bytes := 0
			if matches++; matches <= leading && !r.browses && !r.sums {
				bytes = leadingBytes
			}
			quotes = [][]lang.Span{lang.Union(slices.Concat(c.quoted(bytes), c.spans)...), lang.Union(slices.Concat(c.quoted(0), c.spans)...)}
		}
		if p.add(c, quotes...); c.Verdict != memory.Injected || c.answers == nil || matches > leading {
			continue
		}
		if j := slices.IndexFunc(ranking, func(o Candidate) bool { return o.ID == c.answers.ID }); j >= 0 && ranking[j].Verdict != memory.Injected && ranking[j].Verdict != memory.Visible {
			p.add(&ranking[j], c.answers.Passages[len(c.answers.Passages)-1:])
		}
	}
	if len(p.lines) == 0 {
		return p.citations(p.cited)
	}
	arrange(p.lines, r.profile || !r.browses && !r.sums && !r.resumes)
	return strings.TrimSuffix(frame(p.lines, r, p.timely)+"\n"+p.citations(p.cited), "\n")
}

// add gives a candidate the first of its quotes that fits.
func (p *packer) add(c *Candidate, quotes ...[]lang.Span) {
	if p.TopK > 0 && len(p.lines)+len(p.cited) == p.TopK {
		quotes = nil
	}
	c.Verdict = memory.OverBudget
	for _, spans := range quotes {
		spans, notes := c.holding(spans, p.Request)
		if len(spans) == 0 {
			c.Verdict = memory.Untrue
			return
		}
		l := lineOf(c, spans, p.Request, len(p.lines) < 2*leading, notes)
		cost := lang.Tokens(l.text)
		if l.joins = len(p.lines) >= 2*leading && slices.ContainsFunc(p.lines, l.continues); l.joins {
			cost = lang.Tokens(joint + l.text[len(l.head):])
		}
		if p.said[l.gist] {
			c.Verdict = memory.Repeat
			return
		} else if p.used+cost+lang.Tokens(frame(nil, p.Request, p.timely || l.dated)) <= p.Budget {
			c.Verdict, c.spans, c.words, p.said[l.gist] = memory.Injected, spans, l.text[len(l.head):], true
			p.lines, p.used, p.timely = append(p.lines, l), p.used+cost, p.timely || l.dated
			return
		}
	}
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
func (c *Candidate) Excerpt() string {
	if c.matches == nil { // it was not matched by its own words
		return c.Text
	}
	return c.excerpt(300)
}

func (c *Candidate) excerpt(bytes int) string { return quote(c.Entry, c.quoted(bytes)) }

// quote joins passages on one line, and marks what is left out between them.
func quote(e *index.Entry, spans []lang.Span) string {
	var text strings.Builder
	for i, span := range spans {
		if i > 0 {
			if gap := e.Text[spans[i-1].End:span.Start]; strings.TrimSpace(gap) == "" {
				text.WriteString(gap)
			} else {
				text.WriteString(joint)
			}
		}
		text.WriteString(span.In(e.Text))
	}
	return lang.OneLine(text.String())
}
