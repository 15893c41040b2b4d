package bert

import (
	"cmp"
	"io/fs"
	"math"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/pace"
)

// Encoder is a sentence-transformers model. It is safe for concurrent use.
type Encoder struct {
	Pooling string  // "mean", "cls" or "max"
	Prompts Prompts // as the model's files state them

	config      config
	tokenizer   *tokenizer
	transformer *transformer
	busy        atomic.Int32 // goroutines of Hurry
	perToken    atomic.Int64 // the least time that a token has taken on one core
}

// Prompts are what a model wants put before a text.
type Prompts struct{ Query, Passage string }

// Load reads a sentence-transformers folder and quantises its weights. An
// error names the file that is missing, damaged or unsupported.
func Load(files fs.FS) (*Encoder, error) {
	e, err := describe(files)
	if err != nil {
		return nil, err
	}
	if err := readWeights(files, e.config, func(w weights) { e.transformer = w.transformer() }); err != nil {
		return nil, err
	}
	return e, nil
}

// Check returns any error that Load would meet before it opens [WeightsFile].
func Check(files fs.FS) error {
	_, err := describe(files)
	return err
}

// describe returns an Encoder without its weights.
func describe(files fs.FS) (e *Encoder, err error) {
	e = new(Encoder)
	if e.config, err = loadConfig(files); err != nil {
		return nil, err
	}
	if e.Pooling, err = loadPooling(files); err != nil {
		return nil, err
	}
	if e.Prompts, err = loadPrompts(files); err != nil {
		return nil, err
	}
	e.tokenizer, err = loadTokenizer(files, e.config)
	return e, err
}

// loadPrompts takes the prompts that sentence-transformers would for a query
// and for a document.
func loadPrompts(files fs.FS) (Prompts, error) {
	d := readOptional(files, promptsFile)
	prompt := func(name string) string { return d.Get("prompts." + gjson.Escape(name)).Str }
	fallback := prompt(d.Get("default_prompt_name").Str)
	return Prompts{
		Query:   cmp.Or(prompt("query"), fallback),
		Passage: cmp.Or(prompt("document"), prompt("passage"), prompt("corpus"), fallback),
	}, d.err
}

// English reports whether the vocabulary was made from English alone: it has a
// token for uncommon English words, and none for the commonest of other languages.
func (e *Encoder) English() bool {
	whole := func(words ...string) (count int) {
		for _, word := range words {
			if len(e.tokenizer.ids(word, 2)) == 1 {
				count++
			}
		}
		return count
	}
	return whole("yesterday", "although", "kitchen") == 3 && whole("nicht", "aussi", "porque", "anche", "niet", "tidak") == 0
}

// Tokens returns the ids that Embed feeds to the model: [CLS], as much of the
// start of text as the model takes, and [SEP]. Invalid UTF-8 is skipped, and
// so is everything after the first 256 KiB.
func (e *Encoder) Tokens(text string) []int32 { return e.tokenizer.single(text) }

// Embed returns the unit-length vector of text, computed on the calling
// goroutine, which gives way to recalls. It adds no prompt.
func (e *Encoder) Embed(text string) []float32 { return e.embed(e.Tokens(text), 1, pace.Yield) }

// Hurry returns what Embed does, for someone who is waiting. If the text is long or
// the processor slow, it uses those of the cores that other calls of Hurry leave.
func (e *Encoder) Hurry(text string, cores int) []float32 {
	// A part must be worth waking a thread at each layer, and reading all the weights once more.
	const leastTime, leastTokens = 1500 * time.Microsecond, 4
	ids := e.Tokens(text)
	parts := max(1, min(len(ids)*int(e.perToken.Load())/int(leastTime), len(ids)/leastTokens, cores-int(e.busy.Load())))
	e.busy.Add(int32(parts))
	defer e.busy.Add(-int32(parts))
	return e.embed(ids, parts, func() {})
}

func (e *Encoder) embed(ids []int32, parts int, between func()) []float32 {
	start := time.Now()
	v := e.transformer.forward(ids, len(ids), parts, poolings[e.Pooling], between)
	if took, least := int64(time.Since(start))/int64(len(ids)), e.perToken.Load(); parts == 1 && (least == 0 || took < least) {
		e.perToken.Store(took)
	}
	return Normalize(v)
}

// Normalize scales v to unit length, unless it is zero, and returns it.
func Normalize(v []float32) []float32 {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	length := float32(max(math.Sqrt(squares), 1e-12))
	for i := range v {
		v[i] /= length
	}
	return v
}
