// Package recall decides what a model is told: query, candidates, rank, gate,
// pack. Each step is a plain function of the one before.
package recall

import (
	"slices"
	"time"

	"hamr/internal/facts"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Options are the owner's bounds on a block.
type Options struct {
	Budget        int     // tokens
	TopK          int     // memories; 0 for no bound
	MinSimilarity float64 // the least cosine, where there are vectors; 0 for no bound
}

// Request is a message to recall for.
type Request struct {
	Query
	Vector   []float32 // of Query.Text; nil to go by keywords
	Scale    index.Scale
	Now      time.Time // its location is the zone in which dates are printed
	Kinds    []memory.Kind
	Limit    int                         // how many results are wanted, besides those injected
	Visible  map[memory.Digest]bool      // messages that the model can see already
	Replaced map[memory.ID]memory.Status // those that are Abandoned here are no candidates
	Shown    string                      // the system prompt, and the earlier blocks that it can see
	Ontology *facts.Ontology
	Options
}

// Weights turn signals into relevance, and evidence into the gate's decision.
type Weights struct {
	Rank Signals
	Gate Evidence
}

// Result is a ranking, best first, and the block made from it.
type Result struct {
	Candidates []Candidate
	Evidence   Evidence // that the gate weighed; zero if it had no say
	Block      string
	Keywords   bool // the query had no vector
}

// Rank finds a request's candidates, ranks them, and weighs whether any is relevant.
func Rank(ix *index.Index, r Request) (result Result) {
	ix.Search(index.Query{Terms: r.terms, Vector: r.Vector, Scale: r.Scale}, func(s *index.Search) {
		result.Candidates = measure(s, &r, candidates(s, &r))
		rank(result.Candidates, &r)
		markVisible(result.Candidates, &r)
		if !r.browses && !r.idle {
			result.Evidence = evidence(result.Candidates, &r, s.Size())
		}
	})
	result.Keywords = r.Vector == nil && !r.browses
	return result
}

// Pack makes the block, and keeps only the results that the request wants.
func (result *Result) Pack(r Request) {
	gate(result.Candidates, result.Evidence, &r)
	result.Block = pack(result.Candidates, &r)
	n := 0
	result.Candidates = slices.DeleteFunc(result.Candidates, func(c Candidate) bool {
		n++
		return n > r.Limit && c.Verdict != memory.Injected
	})
}

// Tokens estimates the size of the block.
func (result *Result) Tokens() int { return lang.Tokens(result.Block) }

// Explain records the result in a receipt.
func (result *Result) Explain(receipt *memory.Receipt) {
	receipt.Block, receipt.Tokens, receipt.Keywords = result.Block, result.Tokens(), result.Keywords
	receipt.Gate = parts(EvidenceNames[:], result.Evidence[:], Fitted.Gate[:])
	for _, c := range result.Candidates {
		if c.Verdict == memory.Injected {
			receipt.Quoted = append(receipt.Quoted, c.Origins()...)
		}
		receipt.Candidates = append(receipt.Candidates, memory.Candidate{
			Memory: c.ID.String(), Score: c.Score, Parts: c.Parts(), Recency: c.Recency, Weight: c.Importance, Verdict: c.Verdict,
		})
	}
}

// parts returns the products of values and weights that are not zero, by name.
func parts(names []string, values, weights []float32) map[string]float64 {
	products := map[string]float64{}
	for i, value := range values {
		if value != 0 {
			products[names[i]] = float64(value * weights[i])
		}
	}
	return products
}

func weigh(values, weights []float32) (sum float64) {
	for i, value := range values {
		sum += float64(value * weights[i])
	}
	return sum
}
