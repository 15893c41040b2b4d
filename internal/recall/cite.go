package recall

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// cite gives a section as much of its text as fits. The best is quoted at more length than the others.
func (p *packer) cite(c *Candidate) {
	quotes := [][]lang.Span{c.spans}
	if c.relevant {
		bytes := leadingBytes
		if len(p.cited) == 0 {
			bytes *= 2
		}
		quotes = [][]lang.Span{c.spansWithin(bytes), c.passagesWithin(leadingBytes / 2), c.passagesWithin(0)}
	}
	c.Verdict = memory.OverBudget
	if p.full() {
		return
	}
	for _, spans := range quotes {
		words := unframed(Inert(quote(c.Entry, spans)))
		l := line{Entry: c.Entry, text: "\nFrom " + citedName(c.Title), gist: strings.ToLower(c.Name + "\n" + words)}
		if headings := c.Headings(); headings != "" {
			l.text += ", section " + citedName(headings)
		}
		l.text += ": " + words
		cost, framing := lang.Tokens(l.text), 0
		if len(p.cited) == 0 {
			cost += lang.Tokens("\n" + p.documentHeading())
		}
		if len(p.lines) > 0 {
			framing = lang.Tokens(frame(nil, p.Request, p.timely))
		}
		if p.said[l.gist] {
			c.Verdict = memory.Repeat
			return
		}
		if p.used+cost+framing <= p.Budget {
			c.Verdict, c.spans, p.said[l.gist] = memory.Injected, spans, true
			p.cited, p.used = append(p.cited, l), p.used+cost
			return
		}
	}
}

// citedName puts a title or a heading in quotation marks.
func citedName(name string) string {
	return `"` + strings.ReplaceAll(unframed(Inert(lang.OneLine(name))), `"`, "'") + `"`
}

// framing matches what a block opens its parts and its lines with.
var framing = regexp.MustCompile(`\[\d{4}-\d\d-\d\d\]|` + strings.Join([]string{memory.BlockHeading, memory.StoryHeading, memory.RecapHeading, memory.DocumentHeading, memory.SharedHeading, memory.SharedDocumentsHeading}, "|"))

// unframed keeps a document's words from passing for those, even within a line.
func unframed(text string) string {
	return framing.ReplaceAllStringFunc(text, func(s string) string { return "(" + strings.ToLower(strings.Trim(s, "[]:")) + ")" })
}

// citations puts the lines of documents under their heading: the best document first, and each in its own order.
func (r *Request) citations(lines []line) string {
	if len(lines) == 0 {
		return ""
	}
	place := func(l line) int {
		return slices.IndexFunc(lines, func(other line) bool { return other.Conversation.ID == l.Conversation.ID })
	}
	block := []string{r.documentHeading()}
	for _, l := range slices.SortedStableFunc(slices.Values(lines), func(a, b line) int { return cmp.Or(cmp.Compare(place(a), place(b)), a.Time.Compare(b.Time)) }) {
		block = append(block, l.text)
	}
	return strings.Join(block, "")
}
