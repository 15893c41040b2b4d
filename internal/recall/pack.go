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
	lines   []line // of all but documents
	cited   []line
	said    map[string]bool // the gists of both
	terse   bool            // it does no arithmetic of dates, to make room for a first line
	timely  bool            // the block is to give today's date
	used    int             // tokens
	matches int             // the candidates so far that are there for their match
}

// pack fills the budget with the candidates that have no verdict yet, and returns their lines under the heading.
func pack(ranking []Candidate, brought []int, r *Request) string {
	p := packer{Request: r, said: map[string]bool{}, timely: len(r.Dates) > 0 || r.answer != 0 || r.resumes}
	for _, i := range packingOrder(ranking, brought, r) {
		switch c := &ranking[i]; {
		case c.Verdict != "":
		case c.Kind == memory.Document:
			p.cite(c)
		default:
			quotes := p.quotesOf(c)
			p.add(c, quotes...)
			if c.Verdict == memory.OverBudget && len(p.lines)+len(p.cited) == 0 {
				p.addTersely(c, quotes)
			}
			p.addQuestion(c, ranking)
		}
	}
	if len(p.lines) == 0 {
		return p.citations(p.cited)
	}
	arrange(p.lines, r)
	return strings.TrimSuffix(frame(p.lines, r, p.timely)+"\n"+p.citations(p.cited), "\n")
}

// packingOrder returns the positions of what is pinned, the best match, what the
// tiers brought, and the other candidates that passed the gate. One may come twice.
func packingOrder(ranking []Candidate, brought []int, r *Request) []int {
	var pinned, changes, first, rest, sections []int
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
	// Where there is room for one, it must be what holds, and not what that replaced.
	if len(first) > 0 && len(ranking[first[0]].stale) > 0 && !r.past {
		changes = slices.DeleteFunc(slices.Clone(brought), func(i int) bool { return ranking[i].Reason != forChange && ranking[i].Reason != forAttribute })
	}
	// The best section may take the place of the weakest memories, and the others only what is left.
	strong, best := min(len(rest), 2*leading), min(len(sections), 1)
	return slices.Concat(pinned, changes, first, brought, rest[:strong], sections[:best], rest[strong:], sections[best:])
}

// quotesOf returns the ways to quote the next candidate, the fullest first, and counts it if it is there as a match.
func (p *packer) quotesOf(c *Candidate) [][]lang.Span {
	if !c.relevant || p.sums && c.spans != nil {
		return [][]lang.Span{c.spans}
	}
	p.matches++
	bytes := 0
	if p.matches <= leading && !p.browses && !p.sums {
		bytes = leadingBytes
	}
	return [][]lang.Span{c.spansWithin(bytes), c.spansWithin(0)}
}

// addTersely tries again without the notes on dates, and without today's.
func (p *packer) addTersely(c *Candidate, quotes [][]lang.Span) {
	timely := p.timely
	p.terse, p.timely = true, false
	p.add(c, quotes...)
	if c.Verdict != memory.Injected {
		p.terse, p.timely = false, timely
	}
}

// addQuestion adds the question that one of the best lines answers, without which that would mean little.
func (p *packer) addQuestion(c *Candidate, ranking []Candidate) {
	if c.Verdict != memory.Injected || c.question == nil || p.matches > leading {
		return
	}
	i := slices.IndexFunc(ranking, func(other Candidate) bool { return other.ID == c.question.ID })
	if i >= 0 && ranking[i].Verdict != memory.Injected && ranking[i].Verdict != memory.Visible {
		p.add(&ranking[i], c.question.Passages[len(c.question.Passages)-1:])
	}
}

// full reports whether the block has as many memories as the owner allows.
func (p *packer) full() bool { return p.TopK > 0 && len(p.lines)+len(p.cited) == p.TopK }

// spansWithin is passagesWithin, with the spans that the candidate was brought for.
func (c *Candidate) spansWithin(bytes int) []lang.Span {
	return lang.Union(slices.Concat(c.passagesWithin(bytes), c.spans)...)
}

// add gives a candidate the first of its quotes that fits.
func (p *packer) add(c *Candidate, quotes ...[]lang.Span) {
	c.Verdict = memory.OverBudget
	if p.full() {
		return
	}
	for _, spans := range quotes {
		spans, notes := c.holding(spans, p.Request)
		if len(spans) == 0 {
			c.Verdict = memory.Untrue
			return
		}
		l := p.lineOf(c, spans, notes)
		cost := lang.Tokens(l.text)
		l.joins = len(p.lines) >= 2*leading && slices.ContainsFunc(p.lines, l.continues)
		if l.joins {
			cost = lang.Tokens(joint + l.text[len(l.head):])
		}
		if p.said[l.gist] {
			c.Verdict = memory.Repeat
			return
		}
		if p.used+cost+lang.Tokens(frame(nil, p.Request, p.timely || l.dated)) <= p.Budget {
			c.Verdict, c.spans, c.words, p.said[l.gist] = memory.Injected, spans, l.text[len(l.head):], true
			p.lines, p.used, p.timely = append(p.lines, l), p.used+cost, p.timely || l.dated
			return
		}
	}
}

// passagesWithin returns all the passages of a message that fits in so many bytes. Of another it
// returns, in order, the best passage and those that fit of the nearly as good.
func (c *Candidate) passagesWithin(bytes int) (spans []lang.Span) {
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
		bytes -= int(span.End - span.Start)
		if len(spans) > 0 && (bytes < 0 || worth(p) < 0.4*c.matches[c.best]) {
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

func (c *Candidate) excerpt(bytes int) string { return quote(c.Entry, c.passagesWithin(bytes)) }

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
