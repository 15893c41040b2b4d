package bert_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"hamr/internal/bert"
)

const (
	configFile    = "config.json"
	sentenceFile  = "sentence_bert_config.json"
	poolingFile   = "1_Pooling/config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
)

// tinyModel returns a model with random weights and none of MiniLM's sizes.
func tinyModel(t *testing.T) fstest.MapFS {
	return fstest.MapFS{
		configFile: {Data: []byte(`{"model_type":"bert","hidden_act":"gelu","num_hidden_layers":1,
			"num_attention_heads":4,"hidden_size":64,"intermediate_size":128,"vocab_size":5,
			"max_position_embeddings":8,"type_vocab_size":1,"layer_norm_eps":1e-5}`)},
		sentenceFile: {Data: []byte(`{"max_seq_length":6,"do_lower_case":false}`)},
		poolingFile:  {Data: []byte(`{"pooling_mode_mean_tokens":true,"pooling_mode_max_tokens":false}`)},
		tokenizerFile: {Data: []byte(`{"added_tokens":[{"content":"[SEP]","id":2}],"pre_tokenizer":{"type":"BertPreTokenizer"},
			"post_processor":{"type":"BertProcessing","cls":["[CLS]",1],"sep":["[SEP]",2]},
			"normalizer":{"type":"BertNormalizer","clean_text":true,"handle_chinese_chars":true,"lowercase":true},
			"model":{"type":"WordPiece","continuing_subword_prefix":"##","unk_token":"[UNK]","max_input_chars_per_word":9,
			"vocab":{"[UNK]":0,"[CLS]":1,"[SEP]":2,"cat":3,"##s":4}}}`)},
		weightsFile: {Data: tinyWeights(t, "F32")},
	}
}

// tinyValues are exact in every format. The last is subnormal as an F16.
var tinyValues = []struct {
	value float32
	f16   uint16
}{{0, 0}, {0.5, 0x3800}, {-0.5, 0xb800}, {0.1875, 0x3200}, {-0.3125, 0xb500}, {0.0625, 0x2c00}, {0x1p-15, 0x0200}}

func tinyWeights(t *testing.T, dtype string) []byte {
	var data []byte
	entries, r := map[string]any{}, rand.New(rand.NewPCG(1, 1))
	add := func(name string, shape ...int) {
		start, count := len(data), 1
		for _, n := range shape {
			count *= n
		}
		for range count {
			switch v := tinyValues[r.IntN(len(tinyValues))]; dtype {
			case "F32":
				data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v.value))
			case "BF16":
				data = binary.LittleEndian.AppendUint16(data, uint16(math.Float32bits(v.value)>>16))
			case "F16":
				data = binary.LittleEndian.AppendUint16(data, v.f16)
			}
		}
		entries[name] = map[string]any{"dtype": dtype, "shape": shape, "data_offsets": []int{start, len(data)}}
	}
	module := func(name string, shape ...int) {
		add(name+".bias", shape[0])
		add(name+".weight", shape...)
	}
	add("embeddings.word_embeddings.weight", 5, 64)
	add("embeddings.position_embeddings.weight", 8, 64)
	add("embeddings.token_type_embeddings.weight", 1, 64)
	module("embeddings.LayerNorm", 64)
	for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
		module("encoder.layer.0.attention."+name, 64, 64)
	}
	module("encoder.layer.0.attention.output.LayerNorm", 64)
	module("encoder.layer.0.intermediate.dense", 128, 64)
	module("encoder.layer.0.output.LayerNorm", 64)
	module("encoder.layer.0.output.dense", 64, 128)
	header, err := json.Marshal(entries)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data)
}

// use reports what is wrong with the vector that e gives, if anything.
func use(e *bert.Encoder) error {
	v := e.Embed("Cats, cat[SEP] and more cats")
	if squares := dot(v, v); len(v) != e.Dim() || !(math.Abs(squares-1) < 1e-5) {
		return fmt.Errorf("got %d values with squared length %g", len(v), squares)
	}
	return nil
}

func TestLoadTakesSizesFromTheFiles(t *testing.T) {
	e := load(t, tinyModel(t))
	if got, want := e.Tokens("Cats, cat cat"), []int32{1, 3, 4, 0, 3, 2}; !slices.Equal(got, want) {
		t.Errorf("Tokens = %v, want %v", got, want)
	}
	if err := use(e); err != nil || e.Dim() != 64 {
		t.Errorf("Dim = %d; %v", e.Dim(), err)
	}
}

func TestLoadNamesTheFileAndTheReason(t *testing.T) {
	replace := func(from, to string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.Replace(b, []byte(from), []byte(to), 1) }
	}
	keep := func(n int) func([]byte) []byte {
		return func(b []byte) []byte { return b[:(len(b)+n)%len(b)] }
	}
	nan := func(b []byte) []byte { return append(b[:len(b)-4], 0, 0, 0xc0, 0x7f) }
	page := func([]byte) []byte { return []byte("<html>Sign in</html>") }
	for _, c := range []struct {
		file   string
		damage func([]byte) []byte
		want   string
	}{
		{configFile, keep(-1), "config.json: damaged: unexpected end"},
		{configFile, replace(`"bert"`, `"mpnet"`), `config.json: unsupported: model_type is "mpnet", not "bert"`},
		{configFile, replace(`heads":4`, `heads":0`), "config.json: num_attention_heads is 0, not a whole number"},
		{configFile, replace(`heads":4`, `heads":8`), "config.json: unsupported: hidden_size 64 over num_attention_heads 8"},
		{configFile, replace(`:128`, `:100`), "config.json: unsupported: hidden_size 64 and intermediate_size 100"},
		{configFile, replace(`1e-5`, `null`), "config.json: layer_norm_eps is null"},
		{configFile, replace(`layers":1`, `layers":2`), "model.safetensors: encoder.layer.1.attention.self.query.bias is missing"},
		{configFile, replace(`size":5`, `size":4000000`), "word_embeddings.weight has the shape [5,64], but config.json implies [4000000,64]"},
		{sentenceFile, replace(`6`, `9`), "sentence_bert_config.json: max_seq_length is 9, not a whole number from 3 to 8"},
		{poolingFile, replace(`false`, `true`), `1_Pooling/config.json: unsupported: the pooling is "mean and max"`},
		{tokenizerFile, page, "tokenizer.json: damaged: invalid character '<'"},
		{tokenizerFile, replace(`WordPiece`, `BPE`), `tokenizer.json: unsupported: model.type is "BPE"`},
		{tokenizerFile, replace(`"cat":3`, `"cat":5`), `tokenizer.json: the id of "cat" is 5`},
		{tokenizerFile, replace(`[UNK]`, `<unk>`), `tokenizer.json: the token "<unk>" is not in the vocabulary`},
		{tokenizerFile, replace(`"id":2`, `"id":2,"normalized":true`), `tokenizer.json: unsupported: the added token "[SEP]"`},
		{tokenizerFile, replace(`"[CLS]",1`, `"[CLS]",5`), `tokenizer.json: post_processor.cls.1 is 5`},
		{weightsFile, page, "model.safetensors: read the header: not a safetensors file"},
		{weightsFile, keep(0), "model.safetensors: read the header: EOF"},
		{weightsFile, keep(100), "model.safetensors: read the header: unexpected EOF"},
		{weightsFile, keep(-1), "model.safetensors: damaged: the file ends before encoder.layer.0.output.dense.weight does"},
		{weightsFile, replace(`F32`, `F64`), `model.safetensors: unsupported: embeddings.LayerNorm.bias is of type "F64"`},
		{weightsFile, replace(`[0,`, `[4,`), "model.safetensors: damaged: the offsets of embeddings.word_embeddings.weight"},
		{weightsFile, nan, "model.safetensors: damaged: encoder.layer.0.output.dense.weight holds the value NaN"},
	} {
		files := tinyModel(t)
		files[c.file].Data = c.damage(files[c.file].Data)
		if _, err := bert.Load(files); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestLoadNamesAMissingFile(t *testing.T) {
	for _, name := range []string{configFile, poolingFile, tokenizerFile, weightsFile} {
		files := tinyModel(t)
		delete(files, name)
		if _, err := bert.Load(files); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestAChangedByteIsRefusedOrHarmless(t *testing.T) {
	const likely = `0123456789-.e"[]{},: x`
	files, r := tinyModel(t), rand.New(rand.NewPCG(2, 2))
	for _, name := range []string{configFile, sentenceFile, poolingFile, tokenizerFile, weightsFile} {
		data := files[name].Data
		for range 100 {
			at := r.IntN(min(len(data), 2500)) // the weights' header, and a little more
			was := data[at]
			data[at] = likely[r.IntN(len(likely))]
			if e, err := bert.Load(files); err == nil && use(e) != nil {
				t.Errorf("%s with %q at %d: %v", name, data[at], at, use(e))
			}
			data[at] = was
		}
	}
}
