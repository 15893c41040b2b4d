// Package recall decides what a model is told: query, candidates, rank, gate,
// bring, pack. Each step is a plain function of the one before.
package recall

import (
	"slices"
	"strings"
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
	Derived  bool                        // facts, episodes and topics are results too, beside their messages
	Limit    int                         // how many results are wanted, besides those injected
	Visible  map[memory.Digest]bool      // messages that the model can see already
	Replaced map[memory.ID]memory.Status // those that are Abandoned here are no candidates
	Shown    string                      // the system prompt, and the earlier blocks that it can see
	Ontology *facts.Ontology
	Searched Searched // nil unless the request may be ranked again
	Options
	Company

	asked, named []string // the attributes and the entities in the query
	story        bool
}

func (r *Request) wants(kind memory.Kind) bool {
	return len(r.Kinds) == 0 || slices.Contains(r.Kinds, kind)
}

// read adds what the ontology and the graph make of the query.
func (r *Request) read(ix *index.Index) {
	r.story, r.asked, r.named = ix.Story, r.Ontology.Asked(r.Text), r.Ontology.Mentions(r.Text)
	r.meet()
	f := index.By(ix, r.about)
	r.sums = r.sums || r.story && summing.MatchString(lang.Fold(r.Text))
	if !possessive.MatchString(lang.Fold(r.Text)) { // "sister" alone is not the user's
		r.named = slices.DeleteFunc(r.named, func(key string) bool { return !called(f, key) })
	}
	for _, term := range r.terms { // a name may be typed in lower case
		if word := strings.TrimSuffix(term.Words[0], "'s"); term.Weight > 0 && strings.Contains(r.Text, word) && !slices.Contains(r.named, word) && called(f, word) {
			r.named = append(r.named, word)
		}
	}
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

	ix         *index.Index
	neighbours neighbourhood
	brought    []int          // the positions of the candidates that have a Reason, most wanted first
	summed     []*index.Entry // the episodes that brought some

	sections     []Candidate // of documents, until Pack adds them to the candidates
	documentGate documentGate
}

// Searched saves a request from searching an index twice. Meanwhile only its options may change, and what the model can see.
type Searched map[searchKey]found

type searchKey struct {
	ix        *index.Index
	byMeaning bool
}

type found struct {
	ranking    []Candidate
	neighbours neighbourhood
	size       int // of the index
}

// Rank finds a request's candidates, ranks them, and weighs whether any is relevant.
func Rank(ix *index.Index, r *Request) (result Result) {
	query, key := index.Query{Terms: r.terms, Vector: r.Vector, Scale: r.Scale}, searchKey{ix, r.Vector != nil}
	r.read(ix)
	f, known := r.Searched[key]
	if !known {
		ix.Search(query, func(s *index.Search) {
			f.neighbours, f.size = neighboursOf(index.By(s, r.about), r), s.Size()
			f.ranking = measure(s, r, candidates(s, r, f.neighbours))
		})
		rank(f.ranking, r)
	}
	if result.Candidates, result.neighbours = f.ranking, f.neighbours; r.Searched != nil {
		r.Searched[key], result.Candidates = f, slices.Clone(f.ranking)
	}
	markVisible(result.Candidates, r)
	if !r.browses && !r.idle {
		result.Evidence = evidence(result.Candidates, r, f.size)
	}
	result.ix, result.Keywords = ix, r.Vector == nil && !r.browses
	result.rankDocuments(query, r)
	return result
}

// Pack makes the block, and keeps only the results that the request wants.
func (result *Result) Pack(r Request) {
	gate(result.Candidates, result.Evidence, &r)
	bringer{result, &r}.all()
	result.admitDocuments(&r)
	result.sign(&r)
	if result.Block = pack(result.Candidates, result.brought, &r); r.Derived {
		result.withDerived(&r)
	}
	result.mergeDocuments(&r)
	result.sign(&r)
	r.explainStale(result.Candidates)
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
