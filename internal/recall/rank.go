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
	*index.Entry
	Signals             Signals
	Adjustments         Adjustments
	Relevance           float64 // the weighed signals and the adjustments
	Recency, Importance float64 // multipliers near 1
	Score               float64
	Verdict             memory.Verdict
	Reason              string // why it is wanted in the block, whatever its score
	Space               string // the shared one that has it
	Beside              bool   // that space was read beside the scope

	matches       []float32    // by passage
	best          int          // passage
	cosine, share float32      // the highest of any passage
	compared      bool         // it has vectors
	hearsay       bool         // a bare question, or the reply to one about memory
	standing      bool         // it bears on every request of this kind
	question      *index.Entry // the one before it, if it is a brief answer to that

	facts    []*index.Entry // made of it
	episode  *index.Entry
	stale    []StalePart
	untrue   bool        // it is a reply that repeats what no longer holds
	relevant bool        // it passed the gate
	spans    []lang.Span // those that its Reason wants; once it is injected, those that are quoted
	words    string      // as the block has them
}

// Adjustments are the parts of relevance that are not fitted.
type Adjustments struct{ Hearsay, Substance, Reranker float64 }

// Parts returns what each signal added to the relevance.
func (c *Candidate) Parts() map[string]float64 {
	all := parts(SignalNames[:], c.Signals[:], Fitted.Rank[:])
	for name, part := range map[string]float64{"hearsay": c.Adjustments.Hearsay, "substance": c.Adjustments.Substance, "reranker": c.Adjustments.Reranker} {
		if part != 0 {
			all[name] = part
		}
	}
	return all
}

// Trust is the share of its weighed signals that a candidate keeps.
func (c *Candidate) Trust() float64 { return 1 - 0.4*float64(bit(c.hearsay)) }

// Recency and importance only break near ties: weighted more, they bury what
// is old and exactly right under what is new and roughly so.
const (
	recencyBonus    = 0.01
	recencyHalfLife = 30 * 24 * time.Hour
	importanceSwing = 0.2
)

// browsingDates is how much more the dates count when a query has nothing else.
const browsingDates = 3

func rank(ranking []Candidate, r *Request) {
	for i := range ranking {
		c := &ranking[i]
		if r.browses {
			c.Adjustments.Substance = substance(c)
			c.Signals = Signals{sigUser: c.Signals[sigUser], sigSaidOn: browsingDates * c.Signals[sigSaidOn], sigToldOf: browsingDates * c.Signals[sigToldOf] * bit(!r.talk)}
		}
		weighed := weigh(c.Signals[:], Fitted.Rank[:])
		c.Adjustments.Hearsay = weighed * (c.Trust() - 1)
		c.Relevance = weighed + c.Adjustments.Hearsay + c.Adjustments.Substance
		c.Recency = 1 + recencyBonus*math.Exp2(-float64(max(0, r.Now.Sub(c.Time)))/float64(recencyHalfLife))
		c.Importance = 1 + importanceSwing*(c.weight(r.Now)-memory.DefaultImportance)
	}
	sortByScore(ranking)
}

func sortByScore(ranking []Candidate) {
	for i := range ranking {
		c := &ranking[i]
		c.Score = max(0, c.Relevance) * c.Recency * c.Importance
	}
	slices.SortFunc(ranking, func(a, b Candidate) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.ID, a.ID)) })
}

func higherScore(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) }

// substance ranks for a query that has no subject, such as "what did we talk
// about on Friday?". It also picks the passage to quote.
func substance(c *Candidate) float64 {
	for p, t := range c.Traits {
		length := float32(min(c.Passages[p].End-c.Passages[p].Start, 100)) / 100
		c.matches[p] = length + bit(tells(t)) + bit(tells(t) && t&lang.Stance != 0)/2
		if c.matches[p] > c.matches[c.best] || p == 0 {
			c.best = p
		}
	}
	return 0.04 * float64(c.matches[c.best]+bit(c.Parent == 0))
}
