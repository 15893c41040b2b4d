package simd

import "math"

// Attention is the scratch space of multi-head self-attention. Its zero value
// is ready for use.
//
// It takes Strip queries at a time and gives each a column of the scores, so
// that softmax runs down the lanes of a vector and no length needs a mask.
type Attention struct {
	queries []float32 // [size][Strip]
	scores  []float32 // [tokens][Strip]
	values  []float32 // [size/Strip][tokens][Strip]
}

// Apply writes softmax(q·kᵀ/√size)·v to dst for each head. In a row, the heads lie
// side by side. There is one for each token in k and v, and for some of them in dst and q.
func (a *Attention) Apply(dst, q, k, v []float32, heads, size int) {
	width := heads * size
	tokens, asking := len(k)/width, len(q)/width
	fit(size%Strip == 0 && len(q) == len(dst) && len(k) >= len(q) && len(v) == len(k))
	a.queries = resize(a.queries, size*Strip)
	a.scores = resize(a.scores, tokens*Strip)
	a.values = resize(a.values, tokens*size)

	for head := 0; head < width; head += size {
		a.gatherValues(v[head:], width, tokens, size)
		for first := 0; first < asking; first += Strip {
			at, count := first*width+head, min(Strip, asking-first)
			a.gatherQueries(q[at:], width, count, size)
			active.product(a.scores, Strip, k[head:], width, 1, a.queries, tokens)
			active.softmax(a.scores)
			for c := 0; c < size; c += Strip {
				active.product(dst[at+c:], width, a.scores, 1, Strip, a.values[c*tokens:][:tokens*Strip], count)
			}
		}
	}
}

func (a *Attention) gatherValues(v []float32, stride, tokens, size int) {
	for c := 0; c < size; c += Strip {
		for t := range tokens {
			strip := [Strip]float32(v[t*stride+c:])
			*(*[Strip]float32)(a.values[c*tokens+t*Strip:]) = strip
		}
	}
}

// gatherQueries transposes and scales count queries, and zeroes the columns
// that remain.
func (a *Attention) gatherQueries(q []float32, stride, count, size int) {
	scale := float32(1 / math.Sqrt(float64(size)))
	clear(a.queries)
	for t := range count {
		column := a.queries[t:]
		for i, x := range q[t*stride:][:size] {
			column[i*Strip] = x * scale
		}
	}
}
