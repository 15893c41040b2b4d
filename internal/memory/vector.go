package memory

import "math"

// Vectors are the embeddings of one memory's first passages, in order and
// quantised: passage i is Scales[i] times the i-th run of Values.
type Vectors struct {
	Scales []float32
	Values []int8
}

// Append quantises v and adds it as the next passage.
func (vs *Vectors) Append(v []float32) {
	var peak float32
	for _, x := range v {
		peak = max(peak, x, -x)
	}
	scale := max(peak/127, math.SmallestNonzeroFloat32)
	vs.Scales = append(vs.Scales, scale)
	for _, x := range v {
		vs.Values = append(vs.Values, int8(math.Round(float64(x/scale))))
	}
}

// Row returns the vector of one passage.
func (vs Vectors) Row(passage int) []float32 {
	v := make([]float32, vs.Width())
	vs.AddRow(v, passage)
	return v
}

// Width is the length of each vector. There must be one.
func (vs Vectors) Width() int { return len(vs.Values) / len(vs.Scales) }

// AddRow adds a passage's vector to sum, which is as long.
func (vs Vectors) AddRow(sum []float32, passage int) {
	scale := vs.Scales[passage]
	for i, x := range vs.Values[passage*len(sum):][:len(sum)] {
		sum[i] += float32(x) * scale
	}
}

// Dot returns the product of two vectors of one length.
func Dot(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// Length returns the length of a vector.
func Length(v []float32) float32 { return float32(math.Sqrt(float64(Dot(v, v)))) }
