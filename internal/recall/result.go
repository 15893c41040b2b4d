package recall

import (
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Result is a ranking, best first, and the block made from it.
type Result struct {
	Candidates []Candidate
	Evidence   Evidence // that the gate weighed; zero if it had no say
	Block      string
	Keywords   bool // the query had no vector

	ix         *index.Index
	neighbours neighbourhood
	brought    []int          // the positions of the candidates that have a Reason, most wanted first
	summed     []*index.Entry // the episodes that brought some

	sections     []Candidate // of documents, until Pack adds them to the candidates
	documentGate documentGate
}

// Tokens estimates the size of the block.
func (result *Result) Tokens() int { return lang.Tokens(result.Block) }

// Explain records the result in a receipt.
func (result *Result) Explain(receipt *memory.Receipt) {
	receipt.Block, receipt.Tokens, receipt.Keywords = result.Block, result.Tokens(), result.Keywords
	receipt.Gate = parts(EvidenceNames[:], result.Evidence[:], Fitted.Gate[:])
	if weigh(result.Evidence[:], Fitted.Gate[:]) <= 0 && result.documentGate.open() {
		receipt.Gate = result.documentGate.parts() // the one that opened
	}
	for _, c := range result.Candidates {
		space := ""
		if c.Beside {
			space = c.Space
		} else if c.Verdict == memory.Injected {
			receipt.Quoted = append(receipt.Quoted, c.Origins()...)
		}
		receipt.Candidates = append(receipt.Candidates, memory.Candidate{
			Memory: c.ID.String(), Space: space, Score: c.Score, Parts: c.Parts(), Recency: c.Recency, Weight: c.Importance, Verdict: c.Verdict, Reason: c.Reason,
		})
	}
}

// Join adds the result of a shared space that is read beside the scope.
func (result *Result) Join(beside Result) {
	for _, c := range beside.Candidates {
		c.Beside = true
		at := slices.IndexFunc(result.Candidates, func(other Candidate) bool { return other.Score < c.Score })
		if at < 0 {
			at = len(result.Candidates)
		}
		result.Candidates = slices.Insert(result.Candidates, at, c)
	}
	result.Block = strings.Trim(result.Block+"\n\n"+beside.Block, "\n")
}

// Injected returns the candidates that the block has.
func (result *Result) Injected() []Candidate {
	return slices.DeleteFunc(slices.Clone(result.Candidates), func(c Candidate) bool { return c.Verdict != memory.Injected })
}

func (result *Result) position(id memory.ID) int {
	return slices.IndexFunc(result.Candidates, func(c Candidate) bool { return c.ID == id })
}
