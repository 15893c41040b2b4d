// Package recall decides what a model is told: query, candidates, rank, gate,
// pack. Each step is a plain function of the one before.
package recall

import (
	"time"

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
	Text    string
	Now     time.Time // its location is the zone in which dates are printed
	Kinds   []memory.Kind
	Limit   int                    // how many results are wanted, besides those injected
	Visible map[memory.Digest]bool // messages that the model can see already
	Options
}

// Result is a ranking, best first, and the block made from it.
type Result struct {
	Candidates []Candidate
	Block      string
	Keywords   bool // the query had no vector
}

// candidates is the least number taken from each of the index's searches.
const candidates = 100

// Gist returns the part of a message that is searched for: both ends of a long
// one, where people put their question.
func Gist(text string) string {
	const end = 300 // bytes
	if len(text) <= 2*end {
		return text
	}
	return lang.Clip(text, end) + "\n" + text[len(lang.Clip(text, len(text)-end)):]
}

// Recall ranks the index's memories for a request, and packs the relevant
// ones. The vector is that of the text's Gist, or nil.
func Recall(ix *index.Index, r Request, vector []float32) Result {
	query := index.Query{Terms: lang.Terms(Gist(r.Text)), Vector: vector, Kinds: r.Kinds}
	ranking := rank(ix.Search(query, max(candidates, r.Limit)), r.Now)
	gate(ranking, r)
	result := Result{Block: pack(ranking, r), Keywords: vector == nil}
	for i, c := range ranking {
		if i < r.Limit || c.Verdict == memory.Injected {
			result.Candidates = append(result.Candidates, c)
		}
	}
	return result
}

// Tokens estimates the size of the block.
func (r Result) Tokens() int { return lang.Tokens(r.Block) }

// Explain returns the ranking as a receipt records it.
func (r Result) Explain() (explained []memory.Candidate) {
	for _, c := range r.Candidates {
		explained = append(explained, memory.Candidate{
			Memory: c.ID.String(), Score: c.Score, Parts: c.Parts, Recency: c.Recency, Weight: c.Importance, Verdict: c.Verdict,
		})
	}
	return explained
}
