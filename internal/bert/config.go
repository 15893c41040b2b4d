package bert

import (
	"cmp"
	"io/fs"
	"strings"

	"hamr/internal/simd"
)

// maxInner is the widest row of weights. The int32 sums of a row cannot overflow.
const maxInner = 1 << 15

// config is the shape of a model.
type config struct {
	layers, heads int
	width, inner  int // of a token's state, and of the feed-forward step
	vocabulary    int
	positions     int
	tokenTypes    int
	maxTokens     int // of one text, with [CLS] and [SEP]
	epsilon       float32
}

// loadConfig reads the shape, and refuses a model that this package would run
// wrongly. The upper limits are far beyond any BERT.
func loadConfig(files fs.FS) (config, error) {
	model := readDocument(files, "config.json")
	model.require("model_type", `"bert"`)
	model.require("hidden_act", `"gelu"`)
	model.require("position_embedding_type", `"absolute"`, "null")
	c := config{
		layers:     model.integer("num_hidden_layers", 1, 1<<8),
		heads:      model.integer("num_attention_heads", 1, 1<<8),
		width:      model.integer("hidden_size", 1, 1<<13),
		inner:      model.integer("intermediate_size", 1, maxInner),
		vocabulary: model.integer("vocab_size", 1, 1<<22),
		positions:  model.integer("max_position_embeddings", 2, 1<<15),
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

	sentence := readDocument(files, "sentence_bert_config.json")
	sentence.require("do_lower_case", "false", "null")
	c.maxTokens = sentence.integer("max_seq_length", 2, c.positions)

	const mean = "pooling_mode_mean_tokens"
	pooling := readDocument(files, "1_Pooling/config.json")
	pooling.require(mean, "true")
	for mode, on := range pooling.Map() {
		if strings.HasPrefix(mode, "pooling_mode_") && mode != mean && on.Bool() {
			pooling.failf("unsupported: %.80s is on", mode)
		}
	}
	return c, cmp.Or(model.err, sentence.err, pooling.err)
}
