package recall

import (
	"cmp"
	"math"
	"slices"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Candidate is a ranked memory.
type Candidate struct {
	index.Match
	Parts               map[string]float64 // relevance, by signal
	Recency, Importance float64            // multipliers near 1
	Score               float64
	Verdict             memory.Verdict
}

// evidence says how well one passage matches, on the scale of a cosine. Where
// the passage has no vector, its keywords stand in.
func (c *Candidate) evidence(passage int) float64 {
	coverage := float64(c.Coverage[passage])
	if passage >= len(c.Cosine) {
		return 0.9 * coverage
	}
	return float64(c.Cosine[passage]) + 0.3*coverage
}

func (c *Candidate) bestPassage() (best int) {
	for p := range c.Passages {
		if c.evidence(p) > c.evidence(best) {
			best = p
		}
	}
	return best
}

// Recency and importance only break near ties: weighted more, they bury what
// is old and exactly right under what is new and roughly so.
const (
	recencyBonus    = 0.04
	recencyHalfLife = 30 * 24 * time.Hour
	importanceSwing = 0.2
)

func rank(matches []index.Match, now time.Time) []Candidate {
	ranking := make([]Candidate, len(matches))
	for i, m := range matches {
		c := &ranking[i]
		c.Match = m
		best := c.bestPassage()
		c.Parts = map[string]float64{"match": c.evidence(best), "bm25": 0.1 * float64(slices.Max(m.BM25))}
		if m.Role == memory.User {
			c.Parts["user"] = 0.2
		}
		if lang.IsQuestion(m.Passages[best].In(m.Text)) {
			c.Parts["question"] = -0.1
		}
		age := max(0, now.Sub(m.Time))
		c.Recency = 1 + recencyBonus*math.Exp2(-float64(age)/float64(recencyHalfLife))
		c.Importance = 1 + importanceSwing*(m.Importance-memory.DefaultImportance)
		c.Score = max(0, c.Parts["match"]+c.Parts["bm25"]+c.Parts["user"]+c.Parts["question"]) * c.Recency * c.Importance
	}
	slices.SortFunc(ranking, func(a, b Candidate) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.ID, a.ID)) })
	return ranking
}
