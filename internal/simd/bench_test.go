package simd

import (
	"bytes"
	"testing"
)

// BenchmarkKernels gives each kernel's rate in billions a second, at the sizes that the default model and a
// large index have. To compare them with, it finds one core's clock, and how fast it reads memory.
func BenchmarkKernels(b *testing.B) {
	const tokens, width, inner, vectors = 48, 384, 1536, 200_000
	r := newRandom(1)
	x, y, wide := r.floats(width, 1), r.floats(width, 1), r.floats(tokens*inner, 1)
	query, rows, counts := integers[int8](r, width, -127, 127), integers[int8](r, 64*width, -127, 127), make([]int32, vectors)
	words, signs, large := r.words(width/64), r.words(vectors*width/64), bytes.Repeat([]byte{1}, 64<<20)
	layer := NewLinear(width, r.floats(inner, 1), func(w []float32) { copy(w, r.floats(width, 1)) })
	var input Quantized
	input.Fill(r.floats(tokens*width, 1), width)
	keys, scores := r.floats(128*32, 1), r.floats(128*Strip, 1)

	for _, k := range []struct {
		name, unit string
		count      int
		run        func()
	}{
		{"clock", "cycles", 2 * 100_000, func() { counts[0] = int32(chain(100_000)) }},
		{"memory", "bytes", len(large), func() { counts[0] = int32(bytes.IndexByte(large, 0)) }},
		{"linear", "products", tokens * width * inner, func() { layer.Apply(wide, &input) }},
		{"dots", "products", len(rows), func() { Dots(counts[:64], query, rows) }},
		{"differences", "bytes", 8 * len(signs), func() { Differences(counts, words, signs[:len(words)], signs) }},
		{"product", "products", 128 * 32 * Strip, func() { active.product(scores, Strip, keys, 32, 1, wide[:32*Strip], 128) }},
		{"softmax", "values", len(scores), func() { active.softmax(scores) }},
		{"gelu", "values", len(keys), func() { copy(wide, keys); GELU(wide[:len(keys)]) }},
		{"addNorm", "values", width, func() { Norm{y, y, 1e-12}.Add(x, y) }},
		{"rotate", "values", width, func() { active.rotate(x, y) }},
		{"round", "values", width, func() { active.round(large[:width], y, 100) }},
		{"below", "values", width, func() { Below(words, query, y, 100) }},
	} {
		b.Run(k.name, func(b *testing.B) {
			for b.Loop() {
				k.run()
			}
			b.ReportMetric(float64(k.count)*float64(b.N)/float64(b.Elapsed()), "G"+k.unit+"/s")
		})
	}
}

// chain does 2n steps of one cycle, each of which needs the one before.
//
//go:noinline
func chain(n int) (x int) {
	for i := range n {
		x = (x ^ i) + n
	}
	return x
}
