// Package simd holds the arithmetic of the sentence encoder and the vector
// index. Each operation rests on a kernel that exists in plain Go (plain.go)
// and in assembly (written by ./gen); the best set that the processor has is
// chosen at start-up.
//
// Matrices are row-major slices. Sizes that do not fit together are a bug in
// the caller, and panic before any assembly runs.
package simd

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd
//go:generate go run -C gen ./arm64

const (
	// Block divides the width of every row of floats that this package takes.
	Block = 64
	// Strip divides the width of an attention head.
	Strip = 16

	panel = 32 // outputs of a Linear that one kernel call computes
	chunk = 32 // bytes of a row that the dots kernels take at a time
)

// kernels is one implementation of everything. The plain versions state the
// contracts. The assembly checks no bounds and takes no empty slices.
type kernels struct {
	name    string
	dots    func(dst []int32, query, rows []int8)
	linear  func(dst []float32, stride int, x []uint8, xScale []float32, w []uint8, start []int32, wScale, bias []float32)
	rotate  func(dst, x []float32) float32
	round   func(dst []uint8, x []float32, factor float32)
	product func(dst []float32, stride int, a []float32, aRow, aColumn int, b []float32, rows int)
	softmax func(x []float32)
	gelu    func(x []float32)
	addNorm func(x, y, gain, bias []float32, epsilon float32)

	below       func(dst []uint64, x []int8, limits []float32, factor float32)
	differences func(dst []int32, query, mask, rows []uint64)
}

var active = available()[0]

// Name returns the kernel set in use, such as "avx2", "neon" or "go".
func Name() string { return active.name }

// Dots sets dst[i] to the exact dot product of query and the i-th run of
// len(query) values in rows. No value may be -128. It is fastest when
// len(query) is a multiple of 32.
func Dots(dst []int32, query, rows []int8) {
	const batch = 1024 // the scheduler cannot preempt assembly, so calls stay short
	n := len(query)
	fit(len(rows) >= len(dst)*n)
	dots := active.dots
	if n == 0 || n%chunk != 0 {
		dots = plain.dots
	}
	for i := 0; i < len(dst); i += batch {
		dots(dst[i:min(i+batch, len(dst))], query, rows[i*n:])
	}
}

// GELU replaces each x by x·Φ(x), to within 0.0002.
func GELU(x []float32) {
	fit(blocks(len(x)))
	active.gelu(x)
}

// Norm is a layer normalisation of rows as wide as Gain.
type Norm struct {
	Gain, Bias []float32
	Epsilon    float32
}

// Add replaces each row of x by the normalised sum of that row and y's.
func (n Norm) Add(x, y []float32) {
	width := len(n.Gain)
	fit(blocks(width) && len(n.Bias) == width && len(x)%width == 0 && len(y) == len(x))
	for i := 0; i < len(x); i += width {
		active.addNorm(x[i:i+width], y[i:i+width], n.Gain, n.Bias, n.Epsilon)
	}
}

func blocks(n int) bool { return n > 0 && n%Block == 0 }

func fit(ok bool) {
	if !ok {
		panic("simd: sizes do not fit")
	}
}

// resize returns n elements of unspecified value, reusing s if it can.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
