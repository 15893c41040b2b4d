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
	scale Scale
	query memory.Vectors // one row, or none
	dots  []int32        // scratch

	centre             memory.Vectors // one row: the mean of the user's messages
	toCentre, ofCentre float32        // the centre's product with the query, and with itself
}

func (s *Search) matchVector(vector []float32, scale Scale) {
	sums := &s.ix.sums
	s.scale, s.query, s.centre = scale, memory.Vectors{}, memory.Vectors{}
	if len(vector) == 0 || len(vector) != len(sums.all) {
		return
	}
	s.query.Append(vector)
	if scale.Stretch != 0 { // some embedders put one query nearer to everything than another
		const imagined = 100
		s.scale.Mean = (imagined*scale.Mean + memory.Dot(vector, sums.all)) / float32(imagined+sums.rows)
	}

	const imagined = 20 // so that a few messages are not their own centre
	centre := make([]float32, len(vector))
	copy(centre, scale.Centre)
	for i, x := range sums.user {
		centre[i] = (x + imagined*centre[i]) / float32(sums.users+imagined)
	}
	s.centre.Append(centre)
	s.toCentre, s.ofCentre = memory.Dot(centre, vector), memory.Dot(centre, centre)
}

// products returns the largest and the sum of a vector's products with the passages of e from one to another.
func (s *Search) products(v memory.Vectors, e *Entry, from, to int) (largest, sum float32) {
	s.dots, largest = zeroed(s.dots, to-from), -1
	simd.Dots(s.dots, v.Values, e.vectors.Values[from*len(v.Values):])
	for i, dot := range s.dots {
		product := float32(dot) * v.Scales[0] * e.vectors.Scales[from+i]
		largest, sum = max(largest, product), sum+product
	}
	return largest, sum
}

// Compared returns how many of e's first passages have a cosine.
func (s *Search) Compared(e *Entry) int {
	if len(s.query.Scales) == 0 {
		return 0
	}
	return len(e.vectors.Scales)
}

// Cosine returns the cosine of a passage that has one, on the default embedder's scale.
func (s *Search) Cosine(e *Entry, passage int) float32 {
	cosine, _ := s.products(s.query, e, passage, passage+1)
	return s.scale.Of(cosine)
}

// closest returns the best Cosine of e's passages, and at least 0.
func (s *Search) closest(e *Entry) float32 {
	if s.Compared(e) == 0 {
		return 0
	}
	cosine, _ := s.products(s.query, e, 0, s.Compared(e))
	return max(0, s.scale.Of(cosine))
}

// Whole returns the cosine of e as a whole, or else what stands in for it. It
// is seen from the centre of all that the user said, so that what all their
// messages share, such as a name or the one project, does not count.
func (s *Search) Whole(e *Entry) float32 {
	if s.Compared(e) == 0 {
		return StandIn(s.fullest[e.number]) * 0.8
	}
	_, toQuery := s.products(s.query, e, 0, s.Compared(e))
	_, toCentre := s.products(s.centre, e, 0, s.Compared(e))
	toQuery, toCentre = toQuery/e.length, toCentre/e.length
	lengths := (1 - 2*s.toCentre + s.ofCentre) * (1 - 2*toCentre + s.ofCentre)
	return (toQuery - toCentre - s.toCentre + s.ofCentre) / float32(math.Sqrt(float64(max(lengths, 1e-6))))
}
