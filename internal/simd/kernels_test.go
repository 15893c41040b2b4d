package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "hamr/internal/seeded"
)

// forEach checks a property with each of sets active.
func forEach(t *testing.T, sets []kernels, property func(t *rapid.T)) {
	defer func(k kernels) { active = k }(active)
	for _, active = range sets {
		t.Run(active.name, rapid.MakeCheck(property))
	}
}

// agrees checks that each assembly set gives what the plain one does, to
// within tolerance. Results should include the memory around what a kernel
// writes. Run is called twice with the same random numbers.
func agrees(t *testing.T, tolerance float64, run func(k kernels, r random) []float32) {
	sets := available()
	if len(sets) == 1 {
		t.Skip("no assembly for this processor")
	}
	forEach(t, sets[:len(sets)-1], func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		near(t, run(active, newRandom(seed)), run(plain, newRandom(seed)), tolerance)
	})
}

// near takes tolerance as absolute up to 1, and as relative above.
func near(t rapid.TB, got, want []float32, tolerance float64) {
	t.Helper()
	for i, w := range want {
		if off := math.Abs(float64(got[i] - w)); !(off <= tolerance*max(1, math.Abs(float64(w)))) {
			t.Fatalf("value %d of %d is %g, want %g", i, len(want), got[i], w)
		}
	}
}

// random makes whole matrices, which rapid would be slow to draw and shrink.
type random struct{ *rand.Rand }

func newRandom(seed uint64) random { return random{rand.New(rand.NewPCG(seed, 0))} }

func (r random) upTo(n int) int { return 1 + r.IntN(n) }

// floats returns n values from -limit to limit.
func (r random) floats(n int, limit float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = (2*r.Float32() - 1) * limit
	}
	return x
}

// integers returns n values from low to high, many or all of them at the ends.
func integers[T int8 | uint8](r random, n, low, high int) []T {
	x, kinds := make([]T, n), r.upTo(4)
	for i := range x {
		x[i] = T([]int{high, low, low + r.IntN(high-low), high}[r.IntN(kinds)])
	}
	return x
}

// margin follows an output, to catch a kernel that writes too far.
const margin = Block

func TestLinearKernel(t *testing.T) {
	agrees(t, 1e-6, func(k kernels, r random) []float32 {
		rows, inputs, stride := r.upTo(20), Block*r.upTo(4), Block+r.IntN(3)
		l := NewLinear(inputs, r.floats(Block, 1), func(w []float32) {
			// Rotated in advance, so that it is the stored weights that are extreme.
			for i, v := range integers[int8](r, inputs, -127, 127) {
				w[i] = float32(v) / 1e5
			}
			plain.rotate(w, w)
		})
		dst, x := r.floats(rows*stride, 1), integers[uint8](r, rows*inputs, 1, 255)
		k.linear(dst, stride, x, r.floats(rows, 1), l.weights[:panel*inputs], l.start, l.scale, l.bias)
		return dst
	})
}

func TestRotateKernel(t *testing.T) {
	agrees(t, 0, func(k kernels, r random) []float32 {
		x := r.floats(Block*r.upTo(6), 50)
		dst := r.floats(len(x)+margin, 1)
		peaks := []float32{k.rotate(dst[:len(x)], x), k.rotate(x, x)}
		return slices.Concat(dst, x, peaks)
	})
}

func TestRoundKernel(t *testing.T) {
	agrees(t, 0, func(k kernels, r random) (got []float32) {
		x := r.floats(Block*r.upTo(6), 254.9)
		for i := range len(x) / 2 {
			x[i] = float32(int(x[i])) // half of these become ties
		}
		dst := make([]uint8, len(x)+margin)
		k.round(dst[:len(x)], x, 0.5)
		for _, v := range dst {
			got = append(got, float32(v))
		}
		return got
	})
}

func TestProductKernel(t *testing.T) {
	agrees(t, 1e-5, func(k kernels, r random) []float32 {
		rows, depth, stride := r.upTo(20), r.upTo(40), Strip+r.IntN(3)
		aRow, aColumn := r.upTo(20), r.upTo(20)
		dst := r.floats(rows*stride+margin, 1)
		k.product(dst, stride, r.floats(rows*aRow+depth*aColumn, 1), aRow, aColumn, r.floats(depth*Strip, 1), rows)
		return dst
	})
}

// spreads reach from nearly equal values to far beyond what a model produces.
var spreads = []float32{1e-3, 1, 6, 200, 1e6}

func (r random) spread() float32 { return spreads[r.IntN(len(spreads))] }

func TestSoftmaxKernel(t *testing.T) {
	agrees(t, 1e-5, func(k kernels, r random) []float32 {
		x := r.floats(Strip*r.upTo(40)+margin, r.spread())
		k.softmax(x[:len(x)-margin])
		return x
	})
}

func TestGELUKernel(t *testing.T) {
	agrees(t, 2e-4, func(k kernels, r random) []float32 {
		x := r.floats(Block*r.upTo(6)+margin, r.spread())
		k.gelu(x[:len(x)-margin])
		return x
	})
}

func TestAddNormKernel(t *testing.T) {
	agrees(t, 1e-5, func(k kernels, r random) []float32 {
		n, spread := Block*r.upTo(6), r.spread()
		x := r.floats(n+margin, spread)
		k.addNorm(x[:n], r.floats(n, spread), r.floats(n, 2), r.floats(n, 2), r.Float32()*1e-5)
		return x
	})
}
