package bert

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"hamr/internal/simd"
)

// weights builds the parts of a model from tensors. After a fault the parts
// are unusable, and err says why.
type weights struct {
	*tensors
	config
	root string // of the names of the BertModel's tensors
}

// readWeights has build take what it needs from the weights' file.
func readWeights(files fs.FS, c config, build func(weights)) error {
	f, err := files.Open(WeightsFile)
	if err != nil {
		return fmt.Errorf("%s: %w", WeightsFile, err)
	}
	defer f.Close()
	w := weights{tensors: readTensors(f, WeightsFile), config: c}
	if w.Get(gjson.Escape("bert." + wordsTensor)).Exists() { // as in a model with a head
		w.root = "bert."
	}
	build(w)
	return w.err
}

const wordsTensor = "embeddings.word_embeddings.weight"

func (w weights) transformer() *transformer {
	c := w.config
	t := &transformer{
		config: c,
		norm:   w.norm(w.root + "embeddings.LayerNorm"),
		passes: sync.Pool{New: func() any { return new(pass) }},
	}
	// The words are half of the weights, and are read beside the rest.
	beside := weights{w.another(), c, w.root}
	var reading sync.WaitGroup
	reading.Go(func() { t.words = beside.words() })
	defer func() {
		reading.Wait()
		w.err = cmp.Or(beside.err, w.err)
	}()
	t.positions, t.secondType = w.positions()
	for i := range c.layers {
		prefix := fmt.Sprintf("%sencoder.layer.%d.", w.root, i)
		t.layers = append(t.layers, layer{
			query:         w.linear(prefix+"attention.self.query", c.width, c.width),
			key:           w.linear(prefix+"attention.self.key", c.width, c.width),
			value:         w.linear(prefix+"attention.self.value", c.width, c.width),
			merge:         w.linear(prefix+"attention.output.dense", c.width, c.width),
			attentionNorm: w.norm(prefix + "attention.output.LayerNorm"),
			expand:        w.linear(prefix+"intermediate.dense", c.width, c.inner),
			contract:      w.linear(prefix+"output.dense", c.inner, c.width),
			outputNorm:    w.norm(prefix + "output.LayerNorm"),
		})
	}
	return t
}

func (w weights) words() *simd.Quantized {
	if !w.seek(w.root+wordsTensor, w.vocabulary, w.width) {
		return nil
	}
	table, row := new(simd.Quantized), make([]float32, w.width)
	table.Resize(w.vocabulary, w.width)
	for id := range w.vocabulary {
		w.next(row)
		table.Set(id, row)
	}
	return table
}

// positions returns a row for each position: its embedding plus that of the
// first token type, which is the type of every token of a single text. It also
// returns how the second type, if there is one, differs from the first.
func (w weights) positions() (table, secondType []float32) {
	firstType := w.vector(w.root+"embeddings.token_type_embeddings.weight", w.tokenTypes, w.width)
	if w.tokenTypes > 1 && w.err == nil {
		secondType = make([]float32, w.width)
		w.next(secondType)
		for i, v := range firstType {
			secondType[i] -= v
		}
	}
	if !w.seek(w.root+"embeddings.position_embeddings.weight", w.config.positions, w.width) {
		return nil, nil
	}
	table = make([]float32, w.maxTokens*w.width)
	for row := range slices.Chunk(table, w.width) {
		w.next(row)
		add(row, firstType)
	}
	return table, secondType
}

func (w weights) linear(name string, inputs, outputs int) *simd.Linear {
	bias := w.vector(name+".bias", outputs)
	if !w.seek(name+".weight", outputs, inputs) {
		return nil
	}
	return simd.NewLinear(inputs, bias, w.next)
}

func (w weights) norm(name string) simd.Norm {
	return simd.Norm{Gain: w.vector(name+".weight", w.width), Bias: w.vector(name+".bias", w.width), Epsilon: w.epsilon}
}

// vector returns a tensor's first row.
func (w weights) vector(name string, shape ...int) []float32 {
	if !w.seek(name, shape...) {
		return nil
	}
	row := make([]float32, shape[len(shape)-1])
	w.next(row)
	return row
}
