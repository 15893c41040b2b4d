package simd

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// These tests hold every kernel set, the plain one too, to the textbook formulas.

func drawRandom(t *rapid.T) random { return newRandom(rapid.Uint64().Draw(t, "seed")) }

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func TestDots(t *testing.T) {
	forEach(t, available(), func(t *rapid.T) {
		r := drawRandom(t)
		width := rapid.SampledFrom([]int{0, 1, 31, 32, 33, 64, 100, 384, 1024}).Draw(t, "width")
		count := rapid.IntRange(0, 13).Draw(t, "count")
		if width == chunk {
			count *= 205 // several batches
		}
		query, rows := integers[int8](r, width, -127, 127), integers[int8](r, count*width, -127, 127)
		got := make([]int32, count+1)
		Dots(got[:count], query, rows)
		for i := range count {
			var want int32
			for j, q := range query {
				want += int32(q) * int32(rows[i*width+j])
			}
			if got[i] != want {
				t.Fatalf("row %d gives %d, want %d", i, got[i], want)
			}
		}
		if got[count] != 0 {
			t.Fatal("Dots wrote past dst")
		}
	})
}

func TestQuantizedKeepsSmallValuesBesideAnOutlier(t *testing.T) {
	forEach(t, available(), func(t *rapid.T) {
		r := drawRandom(t)
		width := Block * r.upTo(6)
		x := append(r.floats(width, 1), make([]float32, width)...) // and a row of zeros
		x[r.IntN(width)] = 100                                     // unrotated, errors would reach 0.4
		var q Quantized
		q.Fill(x, width)
		got := make([]float32, len(x))
		q.Get(got[:width], 0)
		q.Get(got[width:], 1)
		near(t, got, x, 0.2)
	})
}

func TestLinear(t *testing.T) {
	forEach(t, available(), func(t *rapid.T) {
		r := drawRandom(t)
		rows, inputs, outputs := r.upTo(10), Block*r.upTo(2), Block*r.upTo(2)
		x, w, bias := r.floats(rows*inputs, 1), r.floats(outputs*inputs, 0.1), r.floats(outputs, 1)
		unread := w
		l := NewLinear(inputs, bias, func(dst []float32) { unread = unread[copy(dst, unread):] })
		var q Quantized
		q.Fill(x, inputs)
		got, want := make([]float32, rows*outputs), make([]float32, rows*outputs)
		l.Apply(got, &q)
		for i := range want {
			want[i] = dot(x[i/outputs*inputs:][:inputs], w[i%outputs*inputs:]) + bias[i%outputs]
		}
		near(t, got, want, 0.04)
	})
}

func TestAttention(t *testing.T) {
	var a Attention // reused, as the encoder does
	forEach(t, available(), func(t *rapid.T) {
		r := drawRandom(t)
		tokens, heads, size := r.upTo(35), r.upTo(2), Strip*r.upTo(2)
		width := heads * size
		q, k, v := r.floats(tokens*width, 3), r.floats(tokens*width, 3), r.floats(tokens*width, 1)
		got, want := r.floats(len(q), 1), make([]float32, len(q))
		a.Apply(got, q, k, v, heads, size)
		for at := 0; at < len(q); at += size {
			var total float32
			for other := at % width; other < len(k); other += width {
				weight := float32(math.Exp(float64(dot(q[at:][:size], k[other:])) / math.Sqrt(float64(size))))
				total += weight
				for i := range size {
					want[at+i] += weight * v[other+i]
				}
			}
			for i := range size {
				want[at+i] /= total
			}
		}
		near(t, got, want, 1e-4)

		from := r.IntN(tokens) * width
		some := make([]float32, len(q)-from)
		a.Apply(some, q[from:], k, v, heads, size)
		near(t, some, got[from:], 0)
	})
}

func TestSizesThatDoNotFitPanic(t *testing.T) {
	x := make([]float32, Block)
	var q Quantized
	q.Fill(x, Block)
	for name, call := range map[string]func(){
		"Dots":      func() { Dots(make([]int32, 2), make([]int8, chunk), make([]int8, chunk)) },
		"GELU":      func() { GELU(x[1:]) },
		"Norm":      func() { Norm{Gain: x, Bias: x}.Add(x, x[1:]) },
		"Quantized": func() { q.Set(0, x[1:]) },
		"Linear":    func() { NewLinear(Block, x, func([]float32) {}).Apply(x[1:], &q) },
		"Attention": func() { new(Attention).Apply(x, x, x[1:], x, 1, Block) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
