// Package recall decides what a model is told. It reads an index and changes nothing.
// docs/recall.md has the reasons and the figures. A turn takes three calls:
//
//   - [Understand] makes a query of the newest message (query.go), from the way it is put
//     (wording.go), its subject (subject.go) and what it leaves unsaid (followup.go).
//   - [Rank] picks candidates (candidates.go), measures them (signals.go) and ranks them
//     (rank.go) by the weights that "hamr fit" wrote (fitted.go).
//   - [Result.Pack] lets through those that are relevant (gate.go), adds what the upper
//     tiers know to belong (bring.go), fills the budget (pack.go) and words the block (block.go).
//
// Documents go through the same steps apart from the rest (documents.go, documentgate.go, cite.go).
//
// Beside that, the package has what reads memory by the same rules: the owner's search
// (lookup.go), the recap of a folded chat (recap.go) and, for forgetting, what surely
// matches (matching.go, narrow.go) and what repeats it (trace.go).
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

// indexQuery returns what an index is searched for.
func (r *Request) indexQuery() index.Query {
	return index.Query{Terms: r.terms, Vector: r.Vector, Scale: r.Scale}
}

// tooFar reports whether a candidate is under the owner's bound on the cosine.
func (r *Request) tooFar(c *Candidate) bool {
	return r.MinSimilarity > 0 && c.compared && float64(c.cosine) < r.MinSimilarity
}

// read adds what the ontology and the graph make of the query.
func (r *Request) read(ix *index.Index) {
	r.story, r.asked, r.named = ix.Story, r.Ontology.Asked(r.Text), r.Ontology.Mentions(r.Text)
	r.findMember()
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

// Searched saves a request from searching an index twice. Meanwhile only its options may change, and what the model can see.
type Searched map[searchKey]found

type searchKey struct {
	ix        *index.Index
	byMeaning bool
}

type found struct {
	ranking    []Candidate
	neighbours neighbourhood
	size       int // the user's passages in the index
}

// Rank finds a request's candidates, ranks them, and weighs whether any is relevant.
func Rank(ix *index.Index, r *Request) Result {
	r.read(ix)
	found := r.search(ix)
	result := Result{Candidates: found.ranking, Keywords: r.Vector == nil && !r.browses, ix: ix, neighbours: found.neighbours}
	markVisible(result.Candidates, r)
	if !r.browses && !r.idle {
		result.Evidence = evidence(result.Candidates, r, found.size)
	}
	result.rankDocuments(r)
	return result
}

// search returns a ranking that is the caller's to change.
func (r *Request) search(ix *index.Index) found {
	key := searchKey{ix, r.Vector != nil}
	f, known := r.Searched[key]
	if !known {
		ix.Search(r.indexQuery(), func(s *index.Search) {
			f.neighbours, f.size = neighboursOf(index.By(s, r.about), r), s.UserPassages()
			f.ranking = measure(s, r, candidates(s, r, f.neighbours))
		})
		rank(f.ranking, r)
	}
	if r.Searched != nil {
		r.Searched[key] = f
		f.ranking = slices.Clone(f.ranking)
	}
	return f
}

// Pack makes the block, and keeps only the results that the request wants.
func (result *Result) Pack(r Request) {
	gate(result.Candidates, result.Evidence, &r)
	bringer{result, &r}.run()
	result.admitDocuments(&r)
	result.sign(&r)
	result.Block = pack(result.Candidates, result.brought, &r)
	if r.Derived {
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
