package bert

import (
	"cmp"
	"io/fs"

	"hamr/internal/simd"
)

const (
	maxInner  = 1 << 15 // the widest row of weights, whose int32 sums cannot overflow
	minTokens = 3       // the frame of a pair of texts
)

// config is the shape of a model.
type config struct {
	layers, heads int
	width, inner  int // of a token's state, and of the feed-forward step
	vocabulary    int
	positions     int
	tokenTypes    int
	maxTokens     int  // of one text, with [CLS] and [SEP]
	lowerCase     bool // whether a text is put in lower case before the tokenizer sees it
	epsilon       float32
}

// loadConfig reads the shape, and refuses a model that this package would run
// wrongly. The upper limits are far beyond any BERT.
func loadConfig(files fs.FS) (config, error) {
	model := readJSON(files, configFile)
	model.require("model_type", `"bert"`)
	model.require("hidden_act", `"gelu"`)
	model.require("position_embedding_type", `"absolute"`, "null")
	c := config{
		layers:     model.integer("num_hidden_layers", 1, 1<<8),
		heads:      model.integer("num_attention_heads", 1, 1<<8),
		width:      model.integer("hidden_size", 1, 1<<13),
		inner:      model.integer("intermediate_size", 1, maxInner),
		vocabulary: model.integer("vocab_size", 1, 1<<22),
		positions:  model.integer("max_position_embeddings", minTokens, 1<<15),
		tokenTypes: model.integer("type_vocab_size", 1, 1<<8),
		epsilon:    float32(model.Get("layer_norm_eps").Num),
	}
	if c.epsilon <= 0 || c.epsilon >= 1 {
		model.failf("layer_norm_eps is %.80s, not between 0 and 1", model.show("layer_norm_eps"))
	}
	if c.width%simd.Block != 0 || c.inner%simd.Block != 0 {
		model.failf("unsupported: hidden_size %d and intermediate_size %d must be multiples of %d", c.width, c.inner, simd.Block)
	}
	if c.width%(c.heads*simd.Strip) != 0 {
		model.failf("unsupported: hidden_size %d over num_attention_heads %d must be a multiple of %d", c.width, c.heads, simd.Strip)
	}

	if model.err != nil {
		return c, model.err
	}

	// sentence-transformers takes the first length that is stated.
	sentence := readOptional(files, sentenceFile)
	c.lowerCase = sentence.Get("do_lower_case").Bool()
	if sentence.show("max_seq_length") != "null" {
		c.maxTokens = sentence.integer("max_seq_length", minTokens, c.positions)
		return c, sentence.err
	}
	tokenizer := readOptional(files, tokenizerConfigFile)
	c.maxTokens = c.positions
	if length := tokenizer.Get("model_max_length"); within(length, minTokens, c.positions) {
		c.maxTokens = int(length.Num)
	}
	return c, cmp.Or(sentence.err, tokenizer.err)
}
