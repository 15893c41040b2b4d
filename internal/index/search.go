package index

import (
	"cmp"
	"slices"
	"sync"

	"hamr/internal/memory"
)

// Query is what to search for.
type Query struct {
	Terms  []Term    // up to MaxTerms
	Vector []float32 // nil for keywords only
	Scale  Scale
}

// Search is a query's view of the index. It says how well any entry matches,
// and finds those that match best. Both are exact.
type Search struct {
	ix *Index
	keywords
	meaning
}

var searches = sync.Pool{New: func() any { return new(Search) }}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// Search lends use a search of all but documents. The index does not change until use returns.
func (ix *Index) Search(q Query, use func(*Search)) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	ix.search(q, use)
}

// SearchDocuments is Search for the sections of documents. If there are none, use is not called.
func (ix *Index) SearchDocuments(q Query, use func(*Search)) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if len(ix.shelf.entries) > 0 {
		ix.shelf.search(q, use)
	}
}

func (ix *Index) search(q Query, use func(*Search)) {
	s := searches.Get().(*Search)
	defer func() {
		s.ix = nil
		searches.Put(s)
	}()
	s.ix = ix
	s.matchTerms(q.Terms)
	s.matchVector(q.Vector, q.Scale)
	use(s)
}

// Size is the number of the user's passages.
func (s *Search) Size() int { return s.ix.userPassages }

// Entries is the number of memories that are searched.
func (s *Search) Entries() int { return len(s.ix.entries) }

// Story reports whether the scope is a story.
func (s *Search) Story() bool { return s.ix.Story }

// Matching returns the entries, abandoned ones too, that have all of a set of terms or a passage this close.
func (s *Search) Matching(terms TermSet, cosine float32) (ids []memory.ID) {
	for i, e := range s.ix.entries {
		if terms != 0 && s.byEntry[i]&terms == terms || s.closest[i] >= cosine {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// Before returns the message that e follows, or nil. So it does for a nil e.
func (s *Search) Before(e *Entry) *Entry {
	if e == nil {
		return nil
	}
	return e.before
}

// After returns the message that last followed e, or nil. So it does for a nil e.
func (s *Search) After(e *Entry) *Entry {
	if e != nil {
		for _, child := range slices.Backward(e.children) {
			if !child.abandoned {
				return child
			}
		}
	}
	return nil
}

// Top returns, best first, the n entries that keep accepts and that match best
// by cosine and terms together. Of equals, it takes the newer.
func (s *Search) Top(n int, keep func(*Entry) bool) []*Entry {
	type scored struct {
		*Entry
		score float32
	}
	var best []scored
	floor := float32(-1)
	prune := func() {
		slices.SortFunc(best, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.ID, a.ID)) })
		if len(best) >= n {
			best, floor = best[:n], best[n-1].score
		}
	}
	for i, e := range slices.Backward(s.ix.entries) {
		if score := max(s.closest[i], StandIn(s.fullest[i])) + s.fullest[i]/2; score > floor && !e.abandoned && keep(e) {
			if best = append(best, scored{e, score}); len(best) == 2*n {
				prune()
			}
		}
	}
	prune()
	entries := make([]*Entry, len(best))
	for i, b := range best {
		entries[i] = b.Entry
	}
	return entries
}
