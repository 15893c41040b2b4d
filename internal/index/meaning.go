package index

import (
	"math"

	"hamr/internal/memory"
	"hamr/internal/simd"
)

// Scale brings an embedder's cosines to the range of the default embedder's.
// The zero Scale changes nothing.
type Scale struct {
	Mean    float32   // the cosine of unrelated texts
	Stretch float32   // the default embedder's spread of those, over this one's
	Centre  []float32 // of the vectors of any text
}

// Of returns a cosine as the default embedder would give it.
func (s Scale) Of(cosine float32) float32 {
	const defaultMean = 0.05
	if s.Stretch == 0 {
		return cosine
	}
	return defaultMean + (cosine-s.Mean)*s.Stretch
}

// StandIn is the cosine that is typical of a passage with this share of the
// query's terms. It serves where there is no vector.
func StandIn(share float32) float32 { return 0.65 * float32(math.Sqrt(float64(share))) }

type meaning struct {
	scale   Scale
	query   memory.Vectors // one row, or none
	dots    []int32        // by row
	closest []float32      // by entry: its best cosine

	centre             memory.Vectors // one row: the mean of the user's messages
	toCentre, ofCentre float32        // the centre's product with the query, and with itself
}

func (s *Search) matchVector(vector []float32, scale Scale) {
	ix := s.ix
	s.scale, s.query, s.centre, s.closest = scale, memory.Vectors{}, memory.Vectors{}, zeroed(s.closest, len(ix.entries))
	if len(vector) == 0 || len(vector) != len(ix.userSum) || len(vector)*len(ix.rowOwners) != len(ix.vectors.Values) {
		return
	}
	s.query.Append(vector)
	s.dots = zeroed(s.dots, len(ix.rowOwners))
	simd.Dots(s.dots, s.query.Values, ix.vectors.Values)
	if scale.Stretch != 0 { // some embedders put one query nearer to everything than another
		const imagined = 100
		sum := imagined * scale.Mean
		for row := range ix.rowOwners {
			sum += s.cosine(row)
		}
		s.scale.Mean = sum / float32(imagined+len(ix.rowOwners))
	}
	for row, entry := range ix.rowOwners {
		if c := s.scale.Of(s.cosine(row)); c > s.closest[entry] {
			s.closest[entry] = c
		}
	}

	const imagined = 20 // so that a few messages are not their own centre
	centre := make([]float32, len(vector))
	copy(centre, scale.Centre)
	for i, x := range ix.userSum {
		centre[i] = (x + imagined*centre[i]) / float32(ix.userCount+imagined)
	}
	s.centre.Append(centre)
	s.toCentre, s.ofCentre = memory.Dot(centre, vector), memory.Dot(centre, centre)
}

func (s *Search) cosine(row int) float32 {
	return float32(s.dots[row]) * s.query.Scales[0] * s.ix.vectors.Scales[row]
}

// Compared returns how many of e's first passages have a cosine.
func (s *Search) Compared(e *Entry) int {
	if len(s.query.Scales) == 0 {
		return 0
	}
	return int(e.rows)
}

// Cosine returns the cosine of a passage that has one, on the default embedder's scale.
func (s *Search) Cosine(e *Entry, passage int) float32 {
	return s.scale.Of(s.cosine(int(e.firstRow) + passage))
}

// Whole returns the cosine of e as a whole, or else what stands in for it. It
// is seen from the centre of all that the user said, so that what all their
// messages share, such as a name or the one project, does not count.
func (s *Search) Whole(e *Entry) float32 {
	if s.Compared(e) == 0 {
		return StandIn(s.fullest[e.number]) * 0.8
	}
	width, first := len(s.query.Values), int(e.firstRow)
	dots := make([]int32, e.rows)
	simd.Dots(dots, s.centre.Values, s.ix.vectors.Values[first*width:][:len(dots)*width])
	var toQuery, toCentre float32
	for i, d := range dots {
		toQuery += s.cosine(first+i) / e.length
		toCentre += float32(d) * s.centre.Scales[0] * s.ix.vectors.Scales[first+i] / e.length
	}
	lengths := (1 - 2*s.toCentre + s.ofCentre) * (1 - 2*toCentre + s.ofCentre)
	return (toQuery - toCentre - s.toCentre + s.ofCentre) / float32(math.Sqrt(float64(max(lengths, 1e-6))))
}
