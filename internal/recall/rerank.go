package recall

import (
	"slices"
)

const (
	reranked     = 20    // the best candidates that a reranker reads
	rerankBytes  = 400   // of each
	rerankWeight = 0.012 // the relevance of one logit
)

// ToRerank returns the texts for a reranker to score against the query.
func (result *Result) ToRerank(r Request) (texts []string) {
	if r.browses || r.idle {
		return nil
	}
	for _, c := range result.Candidates[:min(reranked, len(result.Candidates))] {
		texts = append(texts, c.Attributed(c.excerpt(rerankBytes)))
	}
	return texts
}

// Rerank reorders the best candidates by the logits of their texts. They stay ahead of the rest.
func (result *Result) Rerank(logits []float32) {
	for i, logit := range logits {
		c := &result.Candidates[i]
		c.Adjustments.Reranker = rerankWeight * float64(logit-slices.Min(logits)) * c.Trust()
		c.Relevance += c.Adjustments.Reranker
	}
	sortByScore(result.Candidates)
}
