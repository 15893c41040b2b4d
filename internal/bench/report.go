package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// Report is the outcome of a run.
type Report struct {
	Model     string  `json:"model"`
	MaxTokens int     `json:"max_tokens"`
	Messages  int     `json:"messages"` // in the store
	Scores    []Score `json:"categories"`
	Total     Score   `json:"total"`

	Tokens     float64  `json:"tokens_added"`                   // the mean
	Estimated  bool     `json:"tokens_estimated"`               // by hamr, for want of the upstream's counts
	Recall     float64  `json:"recall_ms"`                      // the median
	FirstToken *float64 `json:"first_token_added_ms,omitempty"` // the median; it includes Recall
	Thinking   int      `json:"still_thinking"`                 // replies that were cut off before any answer
	CutOff     int      `json:"cut_off"`                        // other replies with memory that were cut off, and failed

	Cases []Result `json:"cases"`

	Coherence *Coherence `json:"coherence,omitempty"` // no field above counts its probes
}

// Score counts the cases that passed.
type Score struct {
	Category string `json:"category"`
	Cases    int    `json:"cases"`
	With     int    `json:"with_memory"`
	Without  *int   `json:"without_memory,omitempty"`
}

func (s *Score) add(c Result) {
	s.Cases++
	if c.With.Passed {
		s.With++
	}
	if c.Without != nil && s.Without == nil {
		s.Without = new(int)
	}
	if c.Without != nil && c.Without.Passed {
		*s.Without++
	}
}

// newReport sums up results, which are grouped by category.
func newReport(m *Model, messages int, results []Result) *Report {
	r := &Report{Model: m.Name, MaxTokens: m.MaxTokens, Messages: messages, Scores: []Score{}, Total: Score{Category: "all"}, Cases: results}
	if len(results) == 0 {
		return r
	}
	var counted, estimated int
	var recalls, delays []float64
	for i, c := range results {
		if i == 0 || c.Category != results[i-1].Category {
			r.Scores = append(r.Scores, Score{Category: c.Category})
		}
		r.Scores[len(r.Scores)-1].add(c)
		r.Total.add(c)
		estimated, recalls = estimated+c.Tokens, append(recalls, c.Recall)
		if c.Without != nil {
			counted, delays = counted+c.With.PromptTokens-c.Without.PromptTokens, append(delays, c.With.FirstToken-c.Without.FirstToken)
		}
		r.Estimated = r.Estimated || c.Without == nil || c.Without.PromptTokens == 0 || c.With.PromptTokens == 0
		for _, reply := range []*Reply{c.With, c.Without} {
			switch {
			case reply == nil:
			case reply.Thinking:
				r.Thinking++
			case reply == c.With && reply.CutOff && !reply.Passed:
				r.CutOff++
			}
		}
	}
	if r.Estimated {
		counted = estimated
	}
	r.Tokens, r.Recall = float64(counted)/float64(len(results)), median(recalls)
	if delays != nil {
		r.FirstToken = new(median(delays))
	}
	return r
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Print writes the scores and the costs.
func (r *Report) Print(out io.Writer) {
	thinking := r.Thinking
	if len(r.Cases) > 0 {
		r.printCases(out)
	}
	if r.Coherence != nil {
		if len(r.Cases) > 0 {
			fmt.Fprintln(out)
		}
		r.Coherence.print(out, r.Model)
		thinking += r.Coherence.Thinking
	}
	if thinking > 0 {
		fmt.Fprintf(out, "\nReplies cut off while the model was still thinking: %d. They score nothing; try --max-tokens %d.\n", thinking, max(2000, 2*r.MaxTokens))
	}
	if r.CutOff > 0 {
		fmt.Fprintf(out, "\nFailed replies with memory that were cut off at %d tokens: %d. --max-tokens allows more.\n", r.MaxTokens, r.CutOff)
	}
}

func share(part, whole int) string {
	return fmt.Sprintf("%3.0f%%  %d/%d", 100*float64(part)/float64(whole), part, whole)
}

func (r *Report) printCases(out io.Writer) {
	fmt.Fprintf(out, "%s, with %d messages in memory\n\n", r.Model, r.Messages)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "category\twith memory\twithout")
	for _, s := range append(slices.Clone(r.Scores), r.Total) {
		without := "-"
		if s.Without != nil {
			without = share(*s.Without, s.Cases)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Category, share(s.With, s.Cases), without)
	}
	table.Flush()

	source := "counted by the upstream"
	if r.Estimated {
		source = "estimated"
	}
	fmt.Fprintf(out, "\ntokens added   %.0f a request (mean, %s)\ntime added     %.1f ms in hamr", r.Tokens, source, r.Recall)
	if r.FirstToken != nil {
		fmt.Fprintf(out, ", %.0f ms to the first token", *r.FirstToken)
	}
	fmt.Fprintln(out, " (median)")
}

// PrintFailures writes each case and probe that failed with memory. clean makes a line safe for a terminal.
func (r *Report) PrintFailures(out io.Writer, clean func(string) string) {
	results := r.Cases
	if r.Coherence != nil {
		results = slices.Concat(results, r.Coherence.Probes)
	}
	for _, c := range results {
		if c.With.Passed {
			continue
		}
		fault := c.With.Fault
		if c.With.Verdict != "" {
			fault = fmt.Sprintf("%s: it %s", c.With.Verdict, fault)
		}
		fmt.Fprintf(out, "%s/%s: the reply %s\n", c.Category, c.Name, clean(fault))
		for _, part := range [][2]string{{"block", c.Block}, {"user", c.Question}, {"reply", c.With.Text}} {
			label := part[0]
			for line := range strings.SplitSeq(strings.TrimSpace(part[1]), "\n") {
				fmt.Fprintf(out, "  %-5s  %s\n", label, clean(line))
				label = ""
			}
		}
		fmt.Fprintln(out)
	}
}
