package bert_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"hamr/internal/bert"
	"hamr/internal/hub/hubtest"
	"hamr/internal/simd"
)

var miniLM, multilingual = once(hubtest.MiniLM), once(hubtest.Multilingual)

// once loads a real model when it is first wanted.
func once(files func(testing.TB) fs.FS) func(testing.TB) *bert.Encoder {
	var loaded *bert.Encoder
	return func(t testing.TB) *bert.Encoder {
		t.Helper()
		if loaded == nil {
			loaded = load(t, files(t))
		}
		return loaded
	}
}

func load(t testing.TB, files fs.FS) *bert.Encoder {
	t.Helper()
	e, err := bert.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// A golden case holds what the reference tokenizer and the fp32 model make of
// a text. To add one, append a line with only its text and run
// scripts/encoder-compare.py --write-golden.
type golden struct {
	Query  string // for the cross-encoder
	Text   string
	IDs    []int32
	Vector []byte // little-endian float32; the cross-encoder's one logit
}

func goldenCases(t *testing.T, file string) (cases []golden) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c golden
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

func TestTokensEqualTheReference(t *testing.T) { checkTokens(t, miniLM(t), "golden.jsonl") }

func checkTokens(t *testing.T, e *bert.Encoder, file string) {
	for _, c := range goldenCases(t, file) {
		if got := e.Tokens(c.Text); !slices.Equal(got, c.IDs) {
			t.Errorf("Tokens(%+q)\n got %v\nwant %v", c.Text, got, c.IDs)
		}
	}
}

// The reference tokenizer takes no invalid UTF-8, and reads a text to its end.
func TestTokensOfOddTexts(t *testing.T) {
	const huge = 8 << 20
	e := miniLM(t)
	for name, c := range map[string]struct{ text, like string }{
		"invalid UTF-8":     {"ca\xfft \xed\xa0\x80 dog\xe4\xb8", "cat dog"},
		"many words":        {strings.Repeat("cat ", huge/4), strings.Repeat("cat ", 254)},
		"cut inside a word": {strings.Repeat("a ", 253) + "unaffable", strings.Repeat("a ", 253) + "una"},
		"a long word":       {strings.Repeat("é", 100_000) + " cat", "[UNK] cat"},
		"an endless word":   {strings.Repeat("a", huge) + " cat", "[UNK]"},
		"endless space":     {strings.Repeat(" ", huge) + "cat", ""},
	} {
		if got, want := e.Tokens(c.text), e.Tokens(c.like); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestVectorsAreNearTheReference(t *testing.T) { checkVectors(t, miniLM(t), "golden.jsonl") }

func checkVectors(t *testing.T, e *bert.Encoder, file string) {
	var sum, count float64
	least := 1.0
	for _, c := range goldenCases(t, file) {
		if simd.Name() == "go" && len(c.IDs) > 20 {
			continue // seconds each
		}
		got, want := e.Embed(c.Text), make([]float32, e.Dim())
		if _, err := binary.Decode(c.Vector, binary.LittleEndian, want); err != nil {
			t.Fatal(err)
		}
		cosine, length := dot(got, want), math.Sqrt(dot(got, got))
		if !(cosine >= 0.99) || math.Abs(length-1) > 1e-5 {
			t.Errorf("Embed(%+.60q) has cosine %.4f and length %f", c.Text, cosine, length)
		}
		sum, count, least = sum+cosine, count+1, min(least, cosine)
	}
	t.Logf("%s kernels, %v texts: mean cosine %.4f, least %.4f", simd.Name(), count, sum/count, least)
	if !(sum/count >= 0.997) {
		t.Error("the mean is under 0.997")
	}
}

func TestMultilingualModel(t *testing.T) {
	e := multilingual(t)
	checkTokens(t, e, "multilingual.jsonl")
	checkVectors(t, e, "multilingual.jsonl")
	if got, want := e.Tokens("Ka\xfftze \xe4\xb8"), e.Tokens("Katze"); !slices.Equal(got, want) {
		t.Errorf("invalid UTF-8: got %v, want %v", got, want)
	}
	if got := len(e.Tokens(strings.Repeat("猫", 1<<20))); got != 128 {
		t.Errorf("an endless word has %d tokens, want 128", got)
	}
	if e.English() || !miniLM(t).English() {
		t.Errorf("English is %t, and %t for MiniLM", e.English(), miniLM(t).English())
	}
}

func TestCrossEncoderIsNearTheReference(t *testing.T) {
	x, err := bert.LoadCross(hubtest.Reranker(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range goldenCases(t, "reranker.jsonl") {
		if got := x.Tokens(c.Query, c.Text); !slices.Equal(got, c.IDs) {
			t.Errorf("Tokens(%+.60q, %+.60q)\n got %v\nwant %v", c.Query, c.Text, got, c.IDs)
		}
		if simd.Name() == "go" && len(c.IDs) > 30 {
			continue // seconds each
		}
		want := math.Float32frombits(binary.LittleEndian.Uint32(c.Vector))
		if got := x.Score(c.Query, c.Text); !(math.Abs(float64(got-want)) < 0.3) {
			t.Errorf("Score(%+.60q, %+.60q) = %.3f, want %.3f", c.Query, c.Text, got, want)
		}
	}
}

// Kernels are chosen at start-up, so each lesser set needs its own process.
func TestVectorsWithLesserKernels(t *testing.T) {
	lesser := map[string]struct{ name, hide string }{
		"avx512-vnni":  {"avx2", "cpu.avx512f=off"},
		"avx2":         {"go", "cpu.avx2=off"},
		"neon-dotprod": {"neon", "cpu.asimddp=off"},
		"neon":         {"go", "cpu.asimd=off"},
	}
	for set, ok := lesser[simd.Name()]; ok; set, ok = lesser[set.name] {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestVectorsAreNearTheReference$")
		cmd.Env = append(os.Environ(), "GODEBUG="+set.hide)
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		if err != nil || !bytes.Contains(out, []byte(set.name+" kernels")) {
			t.Errorf("the %s kernels did not pass: %v", set.name, err)
		}
	}
}

func TestEmbedIsRepeatableAcrossGoroutines(t *testing.T) {
	e := miniLM(t)
	texts := []string{"", "a cat", "My name is Alice and I work at Google."}
	var want [][]float32
	for _, text := range texts {
		want = append(want, e.Embed(text))
	}
	var group sync.WaitGroup
	for first := range 4 {
		group.Go(func() {
			for step := range texts {
				if i := (first + step) % len(texts); !slices.Equal(e.Embed(texts[i]), want[i]) {
					t.Errorf("Embed(%q) changed", texts[i])
				}
			}
		})
	}
	group.Wait()
}

const sentence = "My name is Alice and I work at Google in the London office. "

func BenchmarkEmbed(b *testing.B) {
	e := miniLM(b)
	for _, sentences := range []int{1, 9, 19} {
		text := strings.Repeat(sentence, sentences)
		b.Run(fmt.Sprint(len(e.Tokens(text)), "_tokens"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				e.Embed(text)
			}
		})
	}
}

func BenchmarkScore(b *testing.B) {
	x, err := bert.LoadCross(hubtest.Reranker(b))
	if err != nil {
		b.Fatal(err)
	}
	query, passage := "What is my name and where do I work?", strings.Repeat(sentence, 3)
	b.Run(fmt.Sprint(len(x.Tokens(query, passage)), "_tokens"), func(b *testing.B) {
		for b.Loop() {
			x.Score(query, passage)
		}
	})
}

func BenchmarkModels(b *testing.B) {
	for name, files := range map[string]fs.FS{"MiniLM": hubtest.MiniLM(b), "multilingual": hubtest.Multilingual(b)} {
		before := heap()
		e := load(b, files)
		kept := heap() - before
		b.Run(name+"/load", func(b *testing.B) {
			for b.Loop() {
				load(b, files)
			}
			b.ReportMetric(kept/1e6, "MB_kept")
		})
		b.Run(name+"/sentence", func(b *testing.B) {
			for b.Loop() {
				e.Embed(sentence)
			}
		})
		b.Run(name+"/endless_word", func(b *testing.B) {
			text := strings.Repeat("é", 4<<20)
			for b.Loop() {
				e.Tokens(text)
			}
		})
	}
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools held
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
