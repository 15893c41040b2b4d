package simd

import (
	"slices"
	"testing"
)

func (r random) words(n int) []uint64 {
	x := make([]uint64, n)
	for i := range x {
		x[i] = []uint64{0, 1<<64 - 1, r.Uint64(), r.Uint64()}[r.IntN(4)]
	}
	return x
}

func TestBelowKernel(t *testing.T) {
	agrees(t, 0, func(k kernels, r random) (got []float32) {
		words := r.upTo(7)
		x, limits, dst := integers[int8](r, words*64, -127, 127), r.floats(words*64, 300), r.words(words+1)
		for i := 0; i < len(x); i += 5 {
			limits[i] = 2 * float32(x[i]) // a tie
		}
		k.below(dst[:words], x, limits, 0.5)
		for i := range 64 * len(dst) {
			got = append(got, float32(dst[i/64]>>(i%64)&1))
		}
		return got
	})
}

func TestDifferencesKernel(t *testing.T) {
	agrees(t, 0, func(k kernels, r random) (got []float32) {
		words, rows := r.upTo(70), r.upTo(20)
		dst := make([]int32, rows+margin)
		k.differences(dst[:rows], r.words(words), r.words(words), r.words(rows*words))
		for _, n := range dst {
			got = append(got, float32(n))
		}
		return got
	})
}

func TestBits(t *testing.T) {
	signs, counts := []uint64{1<<64 - 1}, make([]int32, 2)
	Below(signs, []int8{-1, 4, 3, 5}, []float32{0, 2, 2, 3}, 2)
	Differences(counts, signs, []uint64{0b0111}, []uint64{0b0101, 0b0010})
	if signs[0] != 0b1101 || !slices.Equal(counts, []int32{0, 3}) {
		t.Errorf("got %b and %v", signs, counts)
	}
}
