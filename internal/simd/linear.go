package simd

import (
	"encoding/binary"
	"math"
)

// Linear is a dense layer, y = x·Wᵀ + bias, with int8 weights. It is safe for
// concurrent use.
type Linear struct {
	inputs int
	// weights holds signed bytes in the order that the kernels read them:
	// [outputs/panel][inputs/4][panel][4].
	weights []uint8
	// start is each output's first sum: it cancels the inputs' zero.
	start       []int32
	scale, bias []float32
}

// NewLinear quantises a layer with len(bias) outputs. It calls row once for
// each output, in order, to have it write that output's weights.
func NewLinear(inputs int, bias []float32, row func(dst []float32)) *Linear {
	outputs := len(bias)
	fit(blocks(inputs) && blocks(outputs))
	l := &Linear{
		inputs:  inputs,
		weights: make([]uint8, outputs*inputs),
		start:   make([]int32, outputs),
		scale:   make([]float32, outputs),
		bias:    bias,
	}
	w, q := make([]float32, inputs), make([]uint8, inputs)
	for o := range outputs {
		row(w)
		active.rotate(w, w)
		l.scale[o] = quantize(q, w, heaviestGroup(w), groupLimit)
		for _, v := range q {
			l.start[o] -= zero * (int32(v) - zero)
		}
		packed := l.weights[o/panel*panel*inputs+o%panel*4:]
		for i := 0; i < inputs; i += 4 {
			signed := binary.LittleEndian.Uint32(q[i:]) ^ (zero * 0x01010101)
			binary.LittleEndian.PutUint32(packed[i*panel:], signed)
		}
	}
	return l
}

// The AVX2 kernel adds four products in 16 bits before it widens them, which
// saves a quarter of its multiplications. Inputs reach 255, so among those four
// weights neither the positive nor the negative ones may add up to more than
// 128, of which rounding can take 2. Large weights seldom meet in one group, so
// this leaves finer steps than the usual cure for saturation, 7-bit weights.
//
// Any limit up to 126 is safe, and ordinary text hardly tells them apart. Long
// runs of one punctuation mark magnify the luck of the rounding: MiniLM's worst
// cosine on those was 0.975 with 126, 0.987 with 125 and 0.992 with 124. With 124, the
// other models in docs/encoder.md stay above 0.99 on such runs too.
const groupLimit = 124

// heaviestGroup returns the largest sum of like-signed weights in any group:
// of each eight weights, 0, 1, 4 and 5 form one, and the rest another.
func heaviestGroup(w []float32) float32 {
	var heaviest float64
	for ; len(w) >= 8; w = w[8:] {
		for _, i := range [...]int{0, 2} {
			a, b, c, d := float64(w[i]), float64(w[i+1]), float64(w[i+4]), float64(w[i+5])
			if sum := math.Abs(a) + math.Abs(b) + math.Abs(c) + math.Abs(d) + math.Abs(a+b+c+d); sum > heaviest {
				heaviest = sum
			}
		}
	}
	return float32(heaviest / 2)
}

// Apply writes to dst one row of outputs for each row of x.
func (l *Linear) Apply(dst []float32, x *Quantized) {
	outputs := len(l.bias)
	fit(x.width == l.inputs && len(dst) > 0 && len(dst) == len(x.scales)*outputs)
	for o := 0; o < outputs; o += panel {
		w := l.weights[o*l.inputs:][:panel*l.inputs]
		active.linear(dst[o:], outputs, x.values, x.scales, w, l.start[o:], l.scale[o:], l.bias[o:])
	}
}
