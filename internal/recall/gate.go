package recall

import (
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

const (
	minEvidence = 0.33 // absolute, so that recency and importance admit nothing
	maxLag      = 0.3  // how far a score may trail the best one that passes
)

// gate gives a verdict to each candidate that must stay out of the block.
func gate(ranking []Candidate, r Request) {
	best := 0.0
	for i := range ranking {
		c := &ranking[i]
		switch {
		case r.Visible[c.Digest]:
			c.Verdict = memory.Visible
		case len(c.Passages) == 1 && lang.IsQuestion(c.Text), c.evidence(c.bestPassage()) < minEvidence, c.Score < best-maxLag,
			r.MinSimilarity > 0 && len(c.Cosine) > 0 && float64(slices.Max(c.Cosine)) < r.MinSimilarity:
			c.Verdict = memory.Irrelevant
		default:
			best = max(best, c.Score)
		}
	}
}
