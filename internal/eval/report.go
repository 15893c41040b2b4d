package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"hamr/internal/lang"
)

// Report holds the figures of one run.
type Report struct {
	Histories int      `json:"histories"`
	Hamr      *Scores  `json:"hamr"`
	Baseline  *Scores  `json:"baseline,omitempty"`
	Misses    []string `json:"-"`
}

// Scores are one method's figures.
type Scores struct {
	All        Tally             `json:"all"` // of the questions that have evidence
	Categories map[string]*Tally `json:"categories"`
}

// Tally sums up some questions.
type Tally struct {
	share, inBlock, answered, topHit, blocks, tokens mean
	cites                                            mean // only where there are documents
	found                                            int  // evidence messages in blocks
	millis                                           []float64
}

type mean struct{ sum, n float64 }

func (m *mean) add(x float64) { m.sum, m.n = m.sum+x, m.n+1 }

func (m *mean) count(holds bool) {
	m.n++
	if holds {
		m.sum++
	}
}

// times returns the mean times a factor, or nil if there is none.
func (m mean) times(factor float64) *float64 {
	if m.n == 0 {
		return nil
	}
	return new(factor * m.sum / m.n)
}

func newReport(histories int, baseline bool) *Report {
	r := &Report{Histories: histories, Hamr: &Scores{Categories: map[string]*Tally{}}}
	if baseline {
		r.Baseline = &Scores{Categories: map[string]*Tally{}}
	}
	return r
}

func (r *Report) noteMiss(h *History, q Question, a answer) {
	switch lacking := slices.DeleteFunc(slices.Clone(q.Evidence), func(id string) bool { return slices.Contains(a.injected, id) }); {
	case len(q.Evidence) == 0 && a.block != "" || a.cites && !slices.ContainsFunc(q.Evidence, h.isSection):
		r.Misses = append(r.Misses, fmt.Sprintf("%s, %s: %q got %s", h.ID, q.Category, q.Text, strings.Join(a.injected, " ")))
	case len(lacking) > 0:
		r.Misses = append(r.Misses, fmt.Sprintf("%s, %s: %q got %d lines, without %s", h.ID, q.Category, q.Text, len(a.injected), strings.Join(lacking, " ")))
	}
}

func (s *Scores) add(h *History, q Question, a answer) {
	category := cmp.Or(q.Category, "uncategorised")
	if s.Categories[category] == nil {
		s.Categories[category] = new(Tally)
	}
	s.Categories[category].add(h, q, a)
	if len(q.Evidence) > 0 {
		s.All.add(h, q, a)
	}
}

func (t *Tally) add(h *History, q Question, a answer) {
	t.blocks.count(a.block != "")
	if len(h.Documents) > 0 {
		t.cites.count(a.cites)
	}
	t.tokens.add(float64(lang.Tokens(a.block)))
	t.millis = append(t.millis, a.took.Seconds()*1000)
	evidence := slices.Compact(slices.Sorted(slices.Values(q.Evidence)))
	if len(evidence) == 0 {
		return
	}
	among := func(ids []string) int {
		return len(slices.DeleteFunc(slices.Clone(evidence), func(id string) bool { return !slices.Contains(ids, id) }))
	}
	t.found += among(a.injected)
	t.share.add(float64(among(a.ranked)) / float64(len(evidence)))
	t.inBlock.add(float64(among(a.injected)) / float64(len(evidence)))
	t.topHit.count(among(a.ranked[:min(1, len(a.ranked))]) == 1)
	if answer := strings.ToLower(string(q.Answer)); utf8.RuneCountInString(answer) >= 3 && h.holds(evidence, answer) {
		t.answered.count(strings.Contains(strings.ToLower(a.block), answer))
	}
}

// holds reports whether one of these messages has a lower-case text.
func (h *History) holds(ids []string, text string) bool {
	for _, d := range h.Documents {
		for _, s := range d.Sections {
			if slices.Contains(ids, d.idOf(s)) && strings.Contains(strings.ToLower(s.Text), text) {
				return true
			}
		}
	}
	for _, c := range h.Conversations {
		for _, m := range c.Messages {
			if slices.Contains(ids, m.ID) && strings.Contains(strings.ToLower(*m.Content), text) {
				return true
			}
		}
	}
	return false
}

// column is one metric. Its value is nil where it does not apply.
type column struct {
	key, title, format string
	value              *float64
}

func (t *Tally) columns() []column {
	millis := slices.Sorted(slices.Values(t.millis))
	percentile := func(p int) *float64 {
		if len(millis) == 0 {
			return nil
		}
		return &millis[len(millis)*p/100]
	}
	return []column{
		{"questions", "questions", "%.0f", &t.blocks.n},
		{"share_at_10", "share@10", "%.1f", t.share.times(100)},
		{"in_block", "in block", "%.1f", t.inBlock.times(100)},
		{"answer_in_block", "answer in block", "%.1f", t.answered.times(100)},
		{"top_hit", "top hit", "%.1f", t.topHit.times(100)},
		{"got_a_block", "got a block", "%.1f", t.blocks.times(100)},
		{"got_a_document", "got a document", "%.1f", t.cites.times(100)},
		{"tokens", "tokens", "%.0f", t.tokens.times(1)},
		{"tokens_per_evidence", "per evidence", "%.0f", mean{t.tokens.sum, float64(t.found)}.times(1)},
		{"p50_ms", "p50 ms", "%.1f", percentile(50)},
		{"p95_ms", "p95 ms", "%.1f", percentile(95)},
	}
}

// MarshalJSON gives the metrics that apply, by name.
func (t *Tally) MarshalJSON() ([]byte, error) {
	metrics := map[string]json.Number{}
	for _, c := range t.columns() {
		if c.value != nil {
			metrics[c.key] = json.Number(fmt.Sprintf(c.format, *c.value))
		}
	}
	return json.Marshal(metrics)
}

// Print writes the figures as a table, with the plain method's under hamr's.
func (r *Report) Print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	documents := slices.ContainsFunc(slices.Collect(maps.Values(r.Hamr.Categories)), func(t *Tally) bool { return t.cites.n > 0 })
	columns := func(t *Tally) []column {
		return slices.DeleteFunc(t.columns(), func(c column) bool { return c.key == "got_a_document" && !documents })
	}
	fmt.Fprint(table, "category")
	for _, c := range columns(&r.Hamr.All) {
		fmt.Fprint(table, "\t", c.title)
	}
	row := func(name string, t *Tally) {
		fmt.Fprint(table, "\n", strings.Join(strings.FieldsFunc(name, unicode.IsControl), " "))
		for _, c := range columns(t) {
			if c.value == nil {
				fmt.Fprint(table, "\t-")
			} else {
				fmt.Fprintf(table, "\t"+c.format, *c.value)
			}
		}
	}
	rows := func(name string, of func(*Scores) *Tally) {
		row(name, of(r.Hamr))
		if r.Baseline != nil {
			row("  plain method", of(r.Baseline))
		}
	}
	categories := func(withEvidence bool) {
		for _, name := range slices.Sorted(maps.Keys(r.Hamr.Categories)) {
			if (r.Hamr.Categories[name].share.n > 0) == withEvidence {
				rows(name, func(s *Scores) *Tally { return s.Categories[name] })
			}
		}
	}
	categories(true)
	rows("all with evidence", func(s *Scores) *Tally { return &s.All })
	categories(false)
	fmt.Fprintln(table)
}
