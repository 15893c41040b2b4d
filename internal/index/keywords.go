package index

import (
	"math"
	"math/bits"
	"slices"

	"hamr/internal/lang"
)

// Term is one thing to look for by keyword.
type Term struct {
	Words  []string // folded; any of them will do
	Weight float32  // what its rarity is multiplied by; with 0 it is only marked
}

// TermSet has bit i for the query's term i.
type TermSet uint64

// MaxTerms is the most that a query may have.
const MaxTerms = 64

type keywords struct {
	shares    []float32 // by term; they add up to 1
	byPassage []TermSet
	byEntry   []TermSet
	matched   []int32   // the entries that have any
	fullest   []float32 // by entry: the largest share that one passage has
}

func (s *Search) matchTerms(terms []Term) {
	ix := s.ix
	s.shares = zeroed(s.shares, len(terms))
	s.byPassage, s.byEntry = zeroed(s.byPassage, len(ix.owners)), zeroed(s.byEntry, len(ix.entries))
	s.matched = s.matched[:0]
	var lists [][]int32
	var total float32
	for i, term := range terms {
		bit, entries := TermSet(1)<<i, 0
		for _, list := range ix.lists(term.Words) {
			lists = append(lists, list)
			for _, p := range list {
				owner := ix.owners[p]
				had := s.byEntry[owner]
				s.byPassage[p] |= bit
				if had == 0 {
					s.matched = append(s.matched, owner)
				}
				s.byEntry[owner] |= bit
				if had&bit == 0 {
					entries++
				}
			}
		}
		s.shares[i] = term.Weight * ix.rarity(entries)
		if entries == 0 {
			s.shares[i] *= ix.missed(term.Words[0])
		}
		total += s.shares[i]
	}
	for i := range s.shares {
		s.shares[i] /= max(total, math.SmallestNonzeroFloat32)
	}
	s.fullest = zeroed(s.fullest, len(ix.entries))
	for _, list := range lists {
		for _, p := range list {
			s.fullest[ix.owners[p]] = max(s.fullest[ix.owners[p]], s.Share(s.byPassage[p]))
		}
	}
}

// missed says how much it counts that no memory has a word.
func (ix *Index) missed(word string) float32 {
	switch {
	case slices.ContainsFunc(ix.languages, func(l lang.Language) bool { return l.IsCommon(word) }):
		return 0
	case lang.IsFragment(word):
		return 0.3 // it is more likely the seam between two words than a word
	}
	return 1
}

// rarity is the inverse document frequency of a term in so many entries. It
// counts as if the index held some hundreds more: otherwise, in a new memory,
// every word that was said would look common beside those that were not.
func (ix *Index) rarity(entries int) float32 {
	const imagined = 200
	return float32(math.Log(float64(len(ix.entries)+imagined) / (float64(max(entries, 1)) + 0.5)))
}

// Share says how much of the query a set of its terms is, from 0 to 1. Rare terms count for more.
func (s *Search) Share(set TermSet) (share float32) {
	for ; set != 0; set &= set - 1 {
		share += s.shares[bits.TrailingZeros64(uint64(set))]
	}
	return share
}

// Specific says how much a passage has of words that few others have, from 0 to 1.
// The mean passage has about a half.
func (s *Search) Specific(e *Entry, passage int) float32 {
	ix, p := s.ix, int(e.firstPassage)+passage
	terms := ix.passageTerms[:ix.termEnds[p]]
	if p > 0 {
		terms = terms[ix.termEnds[p-1]:]
	}
	var own float32 // each term is shared out among its passages
	for _, term := range terms {
		own += 1 / float32(len(ix.postings[term]))
	}
	return own / (own + float32(len(ix.postings))/float32(len(ix.owners)) + 0.1)
}

// Terms returns the terms that e has. A nil e has none.
func (s *Search) Terms(e *Entry) TermSet {
	if e == nil {
		return 0
	}
	return s.byEntry[e.number]
}

// PassageTerms returns the terms that each of e's passages has. The slice is only lent.
func (s *Search) PassageTerms(e *Entry) []TermSet {
	return s.byPassage[e.firstPassage:][:len(e.Passages)]
}
