package bert

import (
	"fmt"
	"io/fs"
	"slices"

	"hamr/internal/simd"
)

// loadTransformer reads and quantises the weights of a BertModel.
func loadTransformer(files fs.FS, c config) (*transformer, error) {
	const name = "model.safetensors"
	f, err := files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer f.Close()

	w := weights{readTensors(f, name), c}
	t := &transformer{
		config:    c,
		words:     w.words(),
		positions: w.positions(),
		norm:      w.norm("embeddings.LayerNorm"),
	}
	for i := range c.layers {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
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
	return t, w.err
}

// weights builds the parts of a transformer from tensors. After a fault the
// parts are unusable, and err says why.
type weights struct {
	*tensors
	config
}

func (w weights) words() *simd.Quantized {
	if !w.seek("embeddings.word_embeddings.weight", w.vocabulary, w.width) {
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
// first token type, which is the type of every token of a single text.
func (w weights) positions() []float32 {
	tokenType := w.vector("embeddings.token_type_embeddings.weight", w.tokenTypes, w.width)
	if !w.seek("embeddings.position_embeddings.weight", w.config.positions, w.width) {
		return nil
	}
	table := make([]float32, w.maxTokens*w.width)
	for row := range slices.Chunk(table, w.width) {
		w.next(row)
		for i, v := range tokenType {
			row[i] += v
		}
	}
	return table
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
