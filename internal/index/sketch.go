package index

import (
	"math"
	"slices"

	"hamr/internal/memory"
	"hamr/internal/simd"
)

// sketchFrom is the number of vectors from which it pays to look at a sketch before them.
const sketchFrom = 4096

// A sketch has one bit for each value of an index's vectors, which is enough to tell
// which of them cannot be close to a query. Some embedders make all vectors point much
// the same way, so it keeps their part along that axis as a number, and the signs of the rest.
type sketch struct {
	axis     []float32 // of unit length
	axisRow  memory.Vectors
	signs    []uint64 // one row's after another
	rows     []sketched
	perRow   int // words of signs
	products []int32
}

type sketched struct {
	owner         int32 // in Index.entries
	along, across float32
}

func newSketch(direction []float32) *sketch {
	k := &sketch{axis: make([]float32, len(direction)), perRow: (len(direction) + 63) / 64}
	addTo(k.axis, direction, 1/max(memory.Length(direction), 1e-20))
	k.axisRow.Append(k.axis)
	return k
}

func across(along float32) float32 { return float32(math.Sqrt(float64(max(0, 1-along*along)))) }

func (k *sketch) add(e *Entry) {
	k.products = zeroed(k.products, len(e.vectors.Scales))
	simd.Dots(k.products, k.axisRow.Values, e.vectors.Values)
	for row, scale := range e.vectors.Scales {
		along := float32(k.products[row]) * k.axisRow.Scales[0] * scale
		k.rows = append(k.rows, sketched{e.number, along, across(along)})
		k.signs = append(k.signs, make([]uint64, k.perRow)...)
		simd.Below(k.signs[len(k.signs)-k.perRow:], e.vectors.Values[row*len(k.axis):][:len(k.axis)], k.axis, along/scale)
	}
}

// doubt is how many of its standard errors are added to an estimate.
const doubt = 2

// bound raises each entry's place in cosines from 0 to a value that the query's cosine with its passages, on the scale, seldom passes.
func (k *sketch) bound(cosines, query []float32, scale Scale) {
	along, rest := memory.Dot(query, k.axis), slices.Clone(query)
	addTo(rest, k.axis, -along)

	// The query's small values tell little, and their signs would count as much as any. So only the larger half votes.
	sizes := make([]float32, len(rest))
	for i, x := range rest {
		sizes[i] = max(x, -x)
	}
	least := slices.Sorted(slices.Values(sizes))[len(sizes)/2]
	signs, voting := make([]uint64, k.perRow), make([]uint64, k.perRow)
	var votes, weight float32
	for i, x := range rest {
		if sizes[i] >= least {
			signs[i/64] |= uint64(math.Float32bits(x)>>31) << (i % 64)
			voting[i/64] |= 1 << (i % 64)
			votes, weight = votes+1, weight+sizes[i]
		}
	}

	// If the values are about normal, the votes for less those against grow with the product at this rate.
	size, root := memory.Length(rest), float32(math.Sqrt(float64(len(rest))))
	perVote := size * size / (math.Sqrt2 / math.SqrtPi * root * max(weight, 1e-20))
	most := votes*perVote + doubt*size/root
	shift, stretch := scale.Of(0), scale.Of(1)-scale.Of(0)
	along, most, perVote = stretch*along, stretch*most, stretch*perVote
	all, counts := k.signs, make([]int32, 1024)
	for rows := range slices.Chunk(k.rows, len(counts)) {
		against := counts[:len(rows)]
		simd.Differences(against, signs, voting, all)
		for i, row := range rows {
			// Floats from 0 up are in the order of their bits, which the processor compares without a branch.
			cosine := int32(math.Float32bits(shift + along*row.along + row.across*(most-2*perVote*float32(against[i]))))
			cosines[row.owner] = math.Float32frombits(uint32(max(cosine, int32(math.Float32bits(cosines[row.owner])))))
		}
		all = all[len(rows)*k.perRow:]
	}
}
