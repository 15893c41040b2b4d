package index

import (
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
// and finds those that match best. All but Top is exact.
type Search struct {
	ix *Index
	keywords
	meaning
	queue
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
	if len(ix.documents.entries) > 0 {
		ix.documents.search(q, use)
	}
}

func (ix *Index) search(q Query, use func(*Search)) {
	s := ix.spare.Swap(nil)
	if s == nil {
		s = searches.Get().(*Search)
	}
	defer func() {
		s.ix = nil
		if !ix.large() || !ix.spare.CompareAndSwap(nil, s) {
			searches.Put(s)
		}
	}()
	s.ix = ix
	both(ix.large(), func() { s.matchTerms(q.Terms) }, func() {
		s.matchVector(q.Vector, q.Scale)
		s.estimate(q.Vector)
	})
	s.addTerms()
	use(s)
}

// both calls two functions, at once if that is worth waking a thread. A panic in either reaches the caller.
func both(atOnce bool, first, second func()) {
	if !atOnce {
		first()
		second()
		return
	}
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		first()
	}()
	defer func() {
		if p := <-done; p != nil {
			panic(p)
		}
	}()
	second()
}

// UserPassages is the number of those that are searched.
func (s *Search) UserPassages() int { return s.ix.userPassages }

// Entries is the number of memories that are searched.
func (s *Search) Entries() int { return len(s.ix.entries) }

// Matching returns the entries, abandoned ones too, that have all of a set of terms or a passage this close.
func (s *Search) Matching(terms TermSet, cosine float32) (ids []memory.ID) {
	for i, e := range s.ix.entries {
		if terms != 0 && s.byEntry[i]&terms == terms || s.closest(e) >= cosine {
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
