package bert

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"

	"github.com/tidwall/gjson"
)

// tensors reads a safetensors file a row at a time, so that the floats are
// never all in memory.
type tensors struct {
	jsonFile                   // the header, and the first fault in the file
	data     *io.SectionReader // what follows the header
	name     string            // of the tensor being read
	format   format            // of that tensor
	rest     *bufio.Reader     // of that tensor
}

// A format is a way to store floats.
type format struct {
	size   int // bytes a value
	decode func(dst []float32, raw []byte)
}

var formats = map[string]format{
	"F32": {4, func(dst []float32, raw []byte) {
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i : 4*i+4]))
		}
	}},
	"BF16": {2, func(dst []float32, raw []byte) {
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	}},
	// The factor makes up for the difference between the exponents' biases.
	// Infinity and NaN come out above 65,504, which next refuses.
	"F16": {2, func(dst []float32, raw []byte) {
		for i := range dst {
			half := uint32(binary.LittleEndian.Uint16(raw[2*i:]))
			dst[i] = math.Float32frombits(half>>15<<31|half&0x7fff<<13) * 0x1p112
		}
	}},
}

func readTensors(f fs.File, name string) *tensors {
	t := &tensors{jsonFile: jsonFile{file: name}, rest: bufio.NewReaderSize(nil, 4*maxInner)}
	if err := t.readHeader(f); err != nil {
		t.failf("read the header: %w", err)
	}
	return t
}

// another returns a second reader of the file, for another goroutine.
func (t *tensors) another() *tensors {
	return &tensors{jsonFile: t.jsonFile, data: t.data, rest: bufio.NewReaderSize(nil, t.rest.Size())}
}

// readHeader reads eight bytes of length and that much JSON.
func (t *tensors) readHeader(f fs.File) error {
	const maxHeader = 16 << 20
	info, err := f.Stat()
	if err != nil {
		return err
	}
	file, ok := f.(io.ReaderAt)
	if !ok {
		return errors.New("the file system cannot read at an offset")
	}
	var length uint64
	if err := binary.Read(f, binary.LittleEndian, &length); err != nil {
		return err
	}
	if length > maxHeader {
		return errors.New("not a safetensors file")
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(f, header); err != nil {
		return err
	}
	t.parse(header)
	start := 8 + int64(length)
	t.data = io.NewSectionReader(file, start, info.Size()-start)
	return nil
}

// seek moves to a tensor of floats. It reports whether the file holds all of one
// with that name and shape and has had no fault; only then may the caller
// trust the shape enough to allocate for it.
func (t *tensors) seek(name string, shape ...int) bool {
	entry := t.Get(gjson.Escape(name))
	dtype := entry.Get("dtype").Str
	format, known := formats[dtype]
	size := int64(format.size)
	for _, n := range shape {
		size *= int64(n)
	}
	got, want := entry.Get("shape|@ugly").Raw, strings.ReplaceAll(fmt.Sprint(shape), " ", ",")
	start, end := entry.Get("data_offsets.0").Int(), entry.Get("data_offsets.1").Int()
	switch {
	case !entry.Exists():
		t.failf("%s is missing", name)
	case !known:
		t.failf("unsupported: %s is of type %.80q, not F32, F16 or BF16", name, dtype)
	case got != want:
		t.failf("%s has the shape %.80s, but config.json implies %s", name, got, want)
	case start < 0 || end < start || end-start != size:
		t.failf("damaged: the offsets of %s do not match its shape", name)
	case end > t.data.Size():
		t.failf("damaged: the file ends before %s does", name)
	default:
		t.name, t.format = name, format
		t.rest.Reset(io.NewSectionReader(t.data, start, size))
	}
	return t.err == nil
}

// next reads the current tensor's next values, at most maxInner of them.
func (t *tensors) next(dst []float32) {
	// No trained weight comes near this; far larger ones would overflow to NaN.
	limit := math.Float32bits(1e4)
	raw, err := t.rest.Peek(t.format.size * len(dst))
	if err != nil {
		t.failf("read %s: %w", t.name, err)
		return
	}
	t.format.decode(dst, raw)
	for _, v := range dst {
		if math.Float32bits(v)&^(1<<31) > limit { // NaN and infinity too
			t.failf("damaged: %s holds the value %g", t.name, v)
			clear(dst)
			return
		}
	}
	_, _ = t.rest.Discard(len(raw)) // cannot fail after Peek
}
