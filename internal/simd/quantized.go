package simd

// zero is the byte that stands for 0: x86 multiplies unsigned by signed bytes.
const zero = 128

// Quantized is a matrix held as one byte a value and one scale a row. Its
// zero value is empty and ready for Resize or Fill.
//
// A few of BERT's channels are many times larger than the rest, and would
// leave the others only a handful of levels. So each row is first rotated,
// which spreads an outlier over a whole Block. Linear rotates its weights
// alike, and a rotation of both sides leaves a dot product as it was.
type Quantized struct {
	width   int
	values  []uint8
	scales  []float32
	rotated []float32 // scratch for one row
}

// Resize gives q a new shape and unspecified contents.
func (q *Quantized) Resize(rows, width int) {
	fit(blocks(width))
	q.width = width
	q.values = resize(q.values, rows*width)
	q.scales = resize(q.scales, rows)
	q.rotated = resize(q.rotated, width)
}

// Set stores x as row i.
func (q *Quantized) Set(i int, x []float32) {
	fit(len(x) == q.width)
	peak := active.rotate(q.rotated, x)
	q.scales[i] = quantize(q.row(i), q.rotated, peak, 127)
}

// Fill makes q a copy of x, whose rows have the given width.
func (q *Quantized) Fill(x []float32, width int) {
	q.Resize(len(x)/width, width)
	for i := range q.scales {
		q.Set(i, x[i*width:][:width])
	}
}

// Get writes row i to dst. It is safe for concurrent use.
func (q *Quantized) Get(dst []float32, i int) {
	fit(len(dst) == q.width)
	scale := q.scales[i]
	for j, v := range q.row(i) {
		dst[j] = float32(int(v)-zero) * scale
	}
	active.rotate(dst, dst) // the rotation is its own inverse
}

func (q *Quantized) row(i int) []uint8 { return q.values[i*q.width:][:q.width] }

// quantize writes x to dst so that peak becomes limit, and returns the value
// of one step.
func quantize(dst []uint8, x []float32, peak, limit float32) float32 {
	peak = max(peak, 1e-20) // a row may be all zeros
	active.round(dst, x, limit/peak)
	return peak / limit
}
