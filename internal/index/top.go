package index

import (
	"cmp"
	"math"
	"slices"
)

const (
	grades  = 256            // into which scores are sorted
	perUnit = 128            // grades to a score of 1
	fair    = 44.0 / perUnit // the least prospects that are sorted at first
)

// queue has a search's entries roughly in the order of their prospects, and the newest first in each grade.
type queue struct {
	prospects []float32     // by entry: its score, or with a sketch one that it seldom passes
	first     [grades]int32 // by grade: the number of its first entry, or -1
	next      []int32       // by entry: that of the next in its grade, or -1
	sorted    int           // the lowest grade that has been filled
}

func score(cosine, share float32) float32 { return max(cosine, StandIn(share)) + share/2 }

func gradeOf(score float32) int { return min(max(int(score*perUnit), 0), grades-1) }

// estimate finds every entry's prospects by meaning.
func (s *Search) estimate(vector []float32) {
	entries := s.ix.entries
	s.prospects, s.next = zeroed(s.prospects, len(entries)), slices.Grow(s.next[:0], len(entries))[:len(entries)]
	if s.ix.sketch == nil {
		for i, e := range entries {
			s.prospects[i] = s.closest(e)
		}
	} else if len(s.query.Scales) > 0 {
		s.ix.sketch.bound(s.prospects, vector, s.scale)
	}
}

// addTerms adds the prospects by keyword to those by meaning. Most prospects are poor, and are sorted only if Top gets to them.
func (s *Search) addTerms() {
	for _, i := range s.matched {
		s.prospects[i] = score(s.prospects[i], s.fullest[i])
	}
	s.sorted = grades
}

// sortMore sorts the entries with fair prospects, and the next time the rest.
func (s *Search) sortMore() {
	from, to := float32(0), float32(math.MaxFloat32)
	if s.sorted < grades {
		to = float32(s.sorted) / perUnit
	} else {
		from = fair
	}
	for s.sorted > gradeOf(from) {
		s.sorted--
		s.first[s.sorted] = -1
	}
	for i, prospect := range s.prospects {
		if prospect >= from && prospect < to {
			first := &s.first[gradeOf(prospect)]
			s.next[i], *first = *first, int32(i)
		}
	}
}

// Top returns, best first, the n entries that keep accepts and that match best by cosine and terms
// together. Of equals, it takes the newer. In a large index it may miss one, most likely among the last.
func (s *Search) Top(n int, keep func(*Entry) bool) []*Entry {
	var best []scored
	floor := scored{-1, -1}
	prune := func() {
		slices.SortFunc(best, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.number, a.number)) })
		if len(best) >= n {
			best, floor = best[:n], best[n-1]
		}
	}
	for grade := grades - 1; grade >= gradeOf(floor.score); grade-- {
		if grade < s.sorted {
			s.sortMore()
		}
		for i := s.first[grade]; i >= 0; i = s.next[i] {
			e := s.ix.entries[i]
			if !(scored{i, s.prospects[i]}).beats(floor) || e.abandoned || !keep(e) {
				continue
			}
			if exact := (scored{i, s.exactScore(i)}); exact.beats(floor) {
				best = append(best, exact)
				if len(best) > n+n/4 {
					prune()
				}
			}
		}
	}
	prune()
	entries := make([]*Entry, len(best))
	for i, b := range best {
		entries[i] = s.ix.entries[b.number]
	}
	return entries
}

// exactScore returns an entry's score. Without a sketch, its prospects are that already.
func (s *Search) exactScore(entry int32) float32 {
	if s.ix.sketch == nil {
		return s.prospects[entry]
	}
	return score(s.closest(s.ix.entries[entry]), s.fullest[entry])
}

type scored struct {
	number int32
	score  float32
}

func (a scored) beats(b scored) bool {
	return a.score > b.score || a.score == b.score && a.number > b.number
}
