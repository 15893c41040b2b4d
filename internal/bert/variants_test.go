package bert_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"hamr/internal/bert"
	"hamr/internal/hub/hubtest"
)

// tinyWith returns the tiny model with some files added or replaced.
func tinyWith(t *testing.T, namesAndContents ...string) fstest.MapFS {
	files := tinyModel(t)
	for file := range slices.Chunk(namesAndContents, 2) {
		files[file[0]] = &fstest.MapFile{Data: []byte(file[1])}
	}
	return files
}

func TestHalfPrecisionWeights(t *testing.T) {
	want := load(t, tinyModel(t)).Embed("cats")
	for _, dtype := range []string{"F16", "BF16"} {
		if got := load(t, tinyWith(t, weightsFile, string(tinyWeights(t, dtype)))).Embed("cats"); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", dtype, got, want)
		}
	}
}

func TestPoolings(t *testing.T) {
	var vectors [][]float32
	for _, mode := range []string{"mean_tokens", "cls_token", "max_tokens"} {
		name, _, _ := strings.Cut(mode, "_")
		switched := load(t, tinyWith(t, poolingFile, `{"pooling_mode_`+mode+`":true}`))
		named := load(t, tinyWith(t, poolingFile, `{"pooling_mode":"`+name+`"}`))
		v := switched.Embed("cats")
		if switched.Pooling != name || !slices.Equal(named.Embed("cats"), v) || use(switched) != nil {
			t.Errorf("%s: Pooling = %q; %v", mode, switched.Pooling, use(switched))
		}
		if slices.ContainsFunc(vectors, func(other []float32) bool { return slices.Equal(other, v) }) {
			t.Errorf("%s gives the vector of another pooling", mode)
		}
		vectors = append(vectors, v)
	}
}

func TestPrompts(t *testing.T) {
	for config, want := range map[string]bert.Prompts{
		`{"prompts":{},"default_prompt_name":null}`:            {},
		`{"prompts":{"query":"q: "}}`:                          {Query: "q: "},
		`{"prompts":{"query":"q: ","passage":"p: "}}`:          {Query: "q: ", Passage: "p: "},
		`{"prompts":{"document":"d: ","passage":"p: "}}`:       {Passage: "d: "},
		`{"prompts":{"all":"a "},"default_prompt_name":"all"}`: {Query: "a ", Passage: "a "},
	} {
		if got := load(t, tinyWith(t, "config_sentence_transformers.json", config)).Prompts; got != want {
			t.Errorf("%s gives %+v, want %+v", config, got, want)
		}
	}
}

func TestLengthFallsBackToTheTokenizerAndThePositions(t *testing.T) {
	for limit, want := range map[string]int{"7": 7, "1e30": 8} {
		e := load(t, tinyWith(t, sentenceFile, "{}", "tokenizer_config.json", `{"model_max_length":`+limit+`}`))
		if got := len(e.Tokens(strings.Repeat("cat ", 20))); got != want {
			t.Errorf("with model_max_length %s: %d tokens, want %d", limit, got, want)
		}
	}
}

func TestCaseAndAccents(t *testing.T) {
	const text = "cat Cat cát"
	for _, c := range []struct {
		normalizer, sentence string
		want                 []int32
	}{
		{`"lowercase":true`, `{}`, []int32{1, 3, 3, 3, 2}},
		{`"lowercase":false`, `{}`, []int32{1, 3, 0, 0, 2}},
		{`"lowercase":false`, `{"do_lower_case":true}`, []int32{1, 3, 3, 0, 2}},
		{`"lowercase":false,"strip_accents":true`, `{}`, []int32{1, 3, 0, 3, 2}},
		{`"lowercase":true,"strip_accents":false`, `{}`, []int32{1, 3, 3, 0, 2}},
	} {
		files := tinyWith(t, sentenceFile, c.sentence)
		files[tokenizerFile].Data = bytes.Replace(files[tokenizerFile].Data, []byte(`"lowercase":true`), []byte(c.normalizer), 1)
		if got := load(t, files).Tokens(text); !slices.Equal(got, c.want) {
			t.Errorf("%s, %s: got %v, want %v", c.normalizer, c.sentence, got, c.want)
		}
	}
}

func tinyUnigram(normalizer string) string {
	return `{"normalizer":` + normalizer + `,"pre_tokenizer":{"type":"Metaspace","replacement":"▁"},
		"post_processor":{"type":"BertProcessing","cls":["<s>",0],"sep":["<s>",0]},
		"model":{"type":"Unigram","unk_id":1,"vocab":[["<s>",0],["<unk>",0],["▁",-1],["▁cat",-2],["s",-3]]}}`
}

// Without WhitespaceSplit, each space that the normalizers leave is a piece.
func TestUnigramWithSpaces(t *testing.T) {
	const squeeze = `{"type":"Replace","pattern":{"Regex":" {2,}"},"content":" "}`
	for normalizer, want := range map[string][]int32{
		`null`:  {0, 3, 4, 2, 2, 1, 2, 0},
		squeeze: {0, 3, 4, 2, 1, 2, 0},
		`{"type":"Sequence","normalizers":[{"type":"Strip","strip_right":true},` + squeeze + `]}`: {0, 3, 4, 2, 1, 0},
	} {
		e := load(t, tinyWith(t, sentenceFile, "{}", tokenizerFile, tinyUnigram(normalizer)))
		if got := e.Tokens("cats  dog "); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", normalizer, got, want)
		}
	}
}

func TestADamagedCharMapIsHarmless(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		data := binary.LittleEndian.AppendUint32(nil, 1024)
		for range 260 { // nodes that match a letter and stay near
			data = binary.LittleEndian.AppendUint32(data, r.Uint32N(1<<19)&^0xff|'a'+r.Uint32N(20))
		}
		normalizer := `{"type":"Precompiled","precompiled_charsmap":"` + base64.StdEncoding.EncodeToString(data) + `"}`
		if err := use(load(t, tinyWith(t, tokenizerFile, tinyUnigram(normalizer)))); err != nil {
			t.Error(err)
		}
	}
}

func TestCheckRefusesWithoutWeights(t *testing.T) {
	for want, c := range map[string]struct {
		check func(fs.FS) error
		files fs.FS
	}{
		"modules.json: unsupported: the model has a Dense module": {
			bert.Check, tinyWith(t, "modules.json", `[{"type":"models.Pooling"},{"type":"models.Dense"}]`),
		},
		`unsupported: the normalizer {"type":"NFKC"}`: {bert.Check, tinyWith(t, tokenizerFile, tinyUnigram(`{"type":"NFKC"}`))},
		"precompiled_charsmap cannot be decoded": {
			bert.Check, tinyWith(t, tokenizerFile, tinyUnigram(`{"type":"Precompiled","precompiled_charsmap":"/////w=="}`)),
		},
		"not a sentence-transformers model that makes vectors":                  {bert.Check, hubtest.Reranker(t)},
		`architectures is ["BertModel"], not ["BertForSequenceClassification"]`: {bert.CheckCross, hubtest.MiniLM(t)},
	} {
		if err := c.check(c.files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
