// Package bert runs BERT models on the CPU, with int8 weights: those of
// sentence-transformers, which turn a text into a vector ([Encoder]), and cross-encoders,
// which score a pair of texts ([CrossEncoder]). See docs/encoder.md.
//
// A model's folder is read by config.go, pooling.go and weights.go. A text becomes ids in
// tokenizer.go, by wordpiece.go or unigram.go, and those become states in transformer.go,
// whose arithmetic is package simd's.
package bert

// WeightsFile is the one large file of a model. It must implement io.ReaderAt,
// as the files of os.DirFS do.
const WeightsFile = "model.safetensors"

const (
	configFile          = "config.json"
	modulesFile         = "modules.json"
	sentenceFile        = "sentence_bert_config.json"
	promptsFile         = "config_sentence_transformers.json"
	poolingFile         = "1_Pooling/config.json"
	tokenizerConfigFile = "tokenizer_config.json"
	tokenizerFile       = "tokenizer.json"
)

// Files lists all that this package may read. Every model has the first.
var Files = []string{
	configFile, modulesFile, sentenceFile, promptsFile, poolingFile, tokenizerConfigFile, tokenizerFile, WeightsFile,
}
