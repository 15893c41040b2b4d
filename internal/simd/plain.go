package simd

import (
	"math"
	"math/bits"
)

// plain runs on any processor, and is what the assembly is tested against.
var plain = kernels{
	name:    "go",
	dots:    dotsGo,
	linear:  linearGo,
	rotate:  rotateGo,
	round:   roundGo,
	product: productGo,
	softmax: softmaxGo,
	gelu:    geluGo,
	addNorm: addNormGo,

	below:       belowGo,
	differences: differencesGo,
}

// dotsGo is Dots. Its twins need len(query) to be a multiple of chunk.
func dotsGo(dst []int32, query, rows []int8) {
	for i := range dst {
		var sum int32
		for j, v := range rows[i*len(query):][:len(query)] {
			sum += int32(v) * int32(query[j])
		}
		dst[i] = sum
	}
}

// linearGo multiplies each of the len(xScale) rows of x by one panel of
// weights, and writes panel outputs to rows of dst that lie stride apart.
//
// The race detector would make it some twenty times slower, and sees nothing
// of its twins either.
//
//go:norace
func linearGo(dst []float32, stride int, x []uint8, xScale []float32, w []uint8, start []int32, wScale, bias []float32) {
	inputs := len(w) / panel
	for r, scale := range xScale {
		sums := [panel]int32(start)
		for i := 0; i < inputs; i += 4 {
			in, step := (*[4]uint8)(x[r*inputs+i:]), (*[4 * panel]uint8)(w[i*panel:])
			a, b, c, d := int32(in[0]), int32(in[1]), int32(in[2]), int32(in[3])
			for o := range panel {
				sums[o] += a*int32(int8(step[4*o])) + b*int32(int8(step[4*o+1])) +
					c*int32(int8(step[4*o+2])) + d*int32(int8(step[4*o+3]))
			}
		}
		for o, sum := range &sums {
			dst[r*stride+o] = float32(sum)*wScale[o]*scale + bias[o]
		}
	}
}

// rotateGo writes the orthonormal Walsh–Hadamard transform of each Block of x
// to dst, which may be x, and returns the largest magnitude that it wrote.
func rotateGo(dst, x []float32) (peak float32) {
	for at := 0; at < len(x); at += Block {
		b := [Block]float32(x[at:])
		for span := 1; span < Block; span *= 2 {
			for i := 0; i < Block; i = (i + span + 1) &^ span {
				b[i], b[i+span] = b[i]+b[i+span], b[i]-b[i+span]
			}
		}
		for i, v := range &b {
			v /= 8 // √Block
			dst[at+i] = v
			peak = max(peak, v, -v)
		}
	}
	return peak
}

// roundGo writes zero plus each x·factor, which must round to at most ±127.
func roundGo(dst []uint8, x []float32, factor float32) {
	for i, v := range x {
		dst[i] = uint8(int(math.RoundToEven(float64(v*factor))) + zero)
	}
}

// productGo writes a·b to rows of dst that lie stride apart. The matrix b is
// Strip wide, and element (r, i) of a is a[r*aRow+i*aColumn].
func productGo(dst []float32, stride int, a []float32, aRow, aColumn int, b []float32, rows int) {
	for r := range rows {
		var sums [Strip]float32
		for i := range len(b) / Strip {
			factor := a[r*aRow+i*aColumn]
			for c, v := range (*[Strip]float32)(b[i*Strip:]) {
				sums[c] += factor * v
			}
		}
		copy(dst[r*stride:][:Strip], sums[:])
	}
}

// softmaxGo replaces each column of x, which is Strip wide, by its softmax.
func softmaxGo(x []float32) {
	for c := range Strip {
		peak, sum := x[c], float32(0)
		for i := c; i < len(x); i += Strip {
			peak = max(peak, x[i])
		}
		for i := c; i < len(x); i += Strip {
			x[i] = float32(math.Exp(float64(x[i] - peak)))
			sum += x[i]
		}
		for i := c; i < len(x); i += Strip {
			x[i] /= sum
		}
	}
}

// geluGo is GELU.
func geluGo(x []float32) {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
}

// addNormGo is Norm.Add for one row.
func addNormGo(x, y, gain, bias []float32, epsilon float32) {
	var sum, squares float32
	for i := range x {
		x[i] += y[i]
		sum += x[i]
	}
	mean := sum / float32(len(x))
	for i := range x {
		x[i] -= mean
		squares += x[i] * x[i]
	}
	deviation := float32(math.Sqrt(float64(squares/float32(len(x)) + epsilon)))
	for i := range x {
		x[i] = x[i]/deviation*gain[i] + bias[i]
	}
}

// belowGo is Below. Its twins need len(x) to be a multiple of Block.
func belowGo(dst []uint64, x []int8, limits []float32, factor float32) {
	clear(dst)
	for i, v := range x {
		var bit uint64
		if float32(v) < limits[i]*factor {
			bit = 1
		}
		dst[i/64] |= bit << (i % 64)
	}
}

// differencesGo is Differences.
func differencesGo(dst []int32, query, mask, rows []uint64) {
	for i := range dst {
		count := 0
		for j, word := range rows[i*len(query):][:len(query)] {
			count += bits.OnesCount64((word ^ query[j]) & mask[j])
		}
		dst[i] = int32(count)
	}
}
