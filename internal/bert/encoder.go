// Package bert turns text into vectors with a BERT sentence-transformers
// model, on the CPU and with int8 weights. See docs/encoder.md.
package bert

import (
	"io/fs"
	"math"
	"sync"
)

// Encoder is a loaded model. It is safe for concurrent use, and no call waits
// for another.
type Encoder struct {
	config      config
	tokenizer   *wordPiece
	transformer *transformer
	scratch     sync.Pool // of *scratch
}

// Load reads a sentence-transformers folder and quantises its weights. An
// error names the file that is missing, damaged or unsupported. The weights'
// file must implement io.ReaderAt, as those of os.DirFS do.
func Load(files fs.FS) (*Encoder, error) {
	c, err := loadConfig(files)
	if err != nil {
		return nil, err
	}
	tokenizer, err := loadWordPiece(files, c.vocabulary)
	if err != nil {
		return nil, err
	}
	transformer, err := loadTransformer(files, c)
	if err != nil {
		return nil, err
	}
	return &Encoder{
		config:      c,
		tokenizer:   tokenizer,
		transformer: transformer,
		scratch:     sync.Pool{New: func() any { return new(scratch) }},
	}, nil
}

// Dim returns the length of the vectors.
func (e *Encoder) Dim() int { return e.config.width }

// Tokens returns the ids that Embed feeds to the model: [CLS], as much of the
// start of text as the model takes, and [SEP]. Invalid UTF-8 is skipped, and
// so is everything after the first 256 KiB.
func (e *Encoder) Tokens(text string) []int32 {
	const maxBytes = 256 << 10 // bounds the search for tokens in, say, one endless word
	return e.tokenizer.encode(text[:min(len(text), maxBytes)], e.config.maxTokens)
}

// Embed returns the unit-length vector of text, computed on the calling
// goroutine.
func (e *Encoder) Embed(text string) []float32 {
	s := e.scratch.Get().(*scratch)
	defer e.scratch.Put(s)
	return meanPool(e.transformer.forward(s, e.Tokens(text)), e.Dim())
}

// meanPool returns the mean of the rows of states, scaled to unit length.
func meanPool(states []float32, width int) []float32 {
	pooled := make([]float32, width)
	for ; len(states) > 0; states = states[width:] {
		for i, v := range states[:width] {
			pooled[i] += v
		}
	}
	var squares float64
	for _, v := range pooled {
		squares += float64(v) * float64(v)
	}
	length := float32(max(math.Sqrt(squares), 1e-12))
	for i := range pooled {
		pooled[i] /= length
	}
	return pooled
}
