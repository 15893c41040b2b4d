package bert_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"hamr/internal/bert"
	"hamr/internal/hub/hubtest"
	"hamr/internal/simd"
)

var loaded *bert.Encoder

// miniLM loads the real model once.
func miniLM(t testing.TB) *bert.Encoder {
	t.Helper()
	if loaded == nil {
		var err error
		if loaded, err = bert.Load(hubtest.MiniLM(t)); err != nil {
			t.Fatal(err)
		}
	}
	return loaded
}

// A golden case holds what the reference tokenizer and the fp32 model make of
// a text. To add one, append a line with only its text and run
// scripts/encoder-compare.py --write-golden.
type golden struct {
	Text   string
	IDs    []int32
	Vector []byte // little-endian float32
}

func goldenCases(t *testing.T) (cases []golden) {
	t.Helper()
	data, err := os.ReadFile("testdata/golden.jsonl")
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

func TestTokensEqualTheReference(t *testing.T) {
	for _, c := range goldenCases(t) {
		if got := miniLM(t).Tokens(c.Text); !slices.Equal(got, c.IDs) {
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

func TestVectorsAreNearTheReference(t *testing.T) {
	e := miniLM(t)
	var sum, count float64
	least := 1.0
	for _, c := range goldenCases(t) {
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

// Kernels are chosen at start-up, so each lesser set needs its own process.
func TestVectorsWithLesserKernels(t *testing.T) {
	lesser := map[string]struct{ name, hide string }{
		"avx512-vnni": {"avx2", "cpu.avx512f=off"},
		"avx2":        {"go", "cpu.avx2=off"},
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

func BenchmarkEmbed(b *testing.B) {
	e := miniLM(b)
	for _, sentences := range []int{1, 9, 19} {
		text := strings.Repeat("My name is Alice and I work at Google in the London office. ", sentences)
		b.Run(fmt.Sprint(len(e.Tokens(text)), "_tokens"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				e.Embed(text)
			}
		})
	}
}

func BenchmarkTokensOfAnEndlessWord(b *testing.B) {
	e, text := miniLM(b), strings.Repeat("é", 4<<20)
	for b.Loop() {
		e.Tokens(text)
	}
}

func BenchmarkLoad(b *testing.B) {
	files := hubtest.MiniLM(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := bert.Load(files); err != nil {
			b.Fatal(err)
		}
	}
}
