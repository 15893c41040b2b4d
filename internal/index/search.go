package index

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"hamr/internal/memory"
	"hamr/internal/simd"
)

// Query is what to search for.
type Query struct {
	Terms  []string
	Vector []float32     // nil for keywords only
	Kinds  []memory.Kind // empty for all
}

// Match is a memory with its raw evidence. The slices go by passage.
type Match struct {
	*Entry
	Cosine   []float32 // shorter than Passages where they have no vectors
	Coverage []float32 // the share of the query's terms that a passage has, weighted by their rarity
	BM25     []float32 // as a share of the most that the query could score
}

// The usual constants of BM25 (Robertson and Zaragoza, 2009).
const bm25K1, bm25B = 1.2, 0.75

// scratch holds one search's scores for the whole index.
type scratch struct {
	dots           []int32
	coverage, bm25 []float32 // by passage
	best           []float32 // by entry
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// Search returns the n best memories by keyword together with the n best by
// vector, in the order of their ids. Both searches are exact.
func (ix *Index) Search(q Query, n int) []Match {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)

	ix.scoreTerms(s, q.Terms)
	found := ix.top(s.best, q.Kinds, n)
	cosine := ix.scoreVector(s, q.Vector)
	if cosine != nil {
		found = append(found, ix.top(s.best, q.Kinds, n)...)
	}
	slices.Sort(found)

	var matches []Match
	for _, i := range slices.Compact(found) {
		e := ix.entries[i]
		from, to := e.firstPassage, int(e.firstPassage)+len(e.Passages)
		m := Match{Entry: e, Coverage: slices.Clone(s.coverage[from:to]), BM25: slices.Clone(s.bm25[from:to])}
		for row := e.firstRow; cosine != nil && row < e.firstRow+e.rows; row++ {
			m.Cosine = append(m.Cosine, cosine(int(row)))
		}
		matches = append(matches, m)
	}
	return matches
}

// scoreTerms fills s.coverage and s.bm25, and s.best with each entry's best BM25.
func (ix *Index) scoreTerms(s *scratch, terms []string) {
	s.coverage, s.bm25 = zeroed(s.coverage, len(ix.passages)), zeroed(s.bm25, len(ix.passages))
	s.best = zeroed(s.best, len(ix.entries))
	lists, weights, total := make([][]posting, len(terms)), make([]float32, len(terms)), float32(0)
	for i, term := range terms {
		if t, known := ix.terms[term]; known {
			lists[i] = ix.postings[t]
		}
		weights[i] = ix.idf(len(lists[i]))
		total += weights[i]
	}
	meanLength := float32(ix.totalTerms) / float32(len(ix.passages))
	for i, list := range lists {
		weight := weights[i] / total
		for _, p := range list {
			in, count := ix.passages[p.passage], float32(p.count)
			s.coverage[p.passage] += weight
			s.bm25[p.passage] += weight * count / (count + bm25K1*(1-bm25B+bm25B*float32(in.terms)/meanLength))
			s.best[in.entry] = max(s.best[in.entry], s.bm25[p.passage])
		}
	}
}

// idf is BM25's weight for a term in so many passages. It counts as if the
// index held some hundreds more: otherwise, in a new memory, every word that
// was said would look common beside those that were not.
func (ix *Index) idf(passages int) float32 {
	const imagined = 500
	return float32(math.Log(float64(len(ix.passages)+imagined) / (float64(max(passages, 1)) + 0.5)))
}

// scoreVector fills s.best with each entry's best cosine, and returns a
// function for the cosine of one row, or nil if there is nothing to compare.
func (ix *Index) scoreVector(s *scratch, vector []float32) func(row int) float32 {
	if len(vector) == 0 || len(vector)*len(ix.owners) != len(ix.vectors.Values) {
		return nil
	}
	var q memory.Vectors
	q.Append(vector)
	s.dots = zeroed(s.dots, len(ix.owners))
	simd.Dots(s.dots, q.Values, ix.vectors.Values)
	cosine := func(row int) float32 { return float32(s.dots[row]) * q.Scales[0] * ix.vectors.Scales[row] }
	clear(s.best)
	for row, entry := range ix.owners {
		if c := cosine(row); c > s.best[entry] {
			s.best[entry] = c
		}
	}
	return cosine
}

// top returns the n entries of these kinds with the highest positive scores.
// Of equals, it takes the newer.
func (ix *Index) top(scores []float32, kinds []memory.Kind, n int) (best []int32) {
	var floor float32
	prune := func() {
		slices.SortFunc(best, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
		if len(best) >= n {
			best, floor = best[:n], scores[best[n-1]]
		}
	}
	for i, score := range slices.Backward(scores) {
		if score > floor && (len(kinds) == 0 || slices.Contains(kinds, ix.entries[i].Kind)) {
			if best = append(best, int32(i)); len(best) == 2*n {
				prune()
			}
		}
	}
	prune()
	return best
}
