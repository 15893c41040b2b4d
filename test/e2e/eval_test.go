package e2e

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestTheSampleCasesKeepTheirFigures(t *testing.T) {
	t.Parallel()
	sample, err := filepath.Abs("../../cases/sample.jsonl")
	Must(t, err)
	report := Reply{Body: NewHome(t).WithEmbedder().Run("eval", sample, "--baseline", "--json")}
	// Kernels differ in their last bits, so each bound leaves a question or two.
	for metric, bounds := range map[string][2]float64{
		"hamr.all.share_at_10":                     {91, 100},
		"hamr.all.in_block":                        {77, 100},
		"hamr.all.answer_in_block":                 {79, 100},
		"hamr.all.tokens":                          {1, 190},
		"hamr.categories.day.top_hit":              {100, 100},
		"hamr.categories.greeting.got_a_block":     {0, 0},
		"hamr.categories.unrelated.got_a_block":    {0, 5},
		"hamr.categories.unanswerable.got_a_block": {0, 67},
		"baseline.all.share_at_10":                 {74, 80},
	} {
		if got := report.Get(metric); !got.Exists() || got.Num < bounds[0] || got.Num > bounds[1] {
			t.Errorf("%s is %s, want %v to %v", metric, got, bounds[0], bounds[1])
		}
	}
}

func history(questions ...M) string {
	return JSON(M{"id": "h", "questions": questions, "conversations": []M{
		{"id": "a", "messages": []M{{"id": "dog", "role": "user", "content": life[1]}}},
		{"id": "b", "messages": []M{{"id": "cello", "role": "user", "content": life[0]}}},
	}}) + "\n"
}

func TestEvalCountsAsDocumented(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write([]byte("\ufeff\r\n" + history(
		M{"text": "What is my dog called?", "category": "half", "evidence": []string{"dog", "cello"}, "answer": "BISCUIT"},
		M{"text": "What is my dog called?", "category": "wrong", "evidence": []string{"cello"}, "answer": "cello"},
		M{"text": "What is my dog called?", "category": "none", "evidence": []string{}},
		M{"text": "Who wrote the Odyssey?", "category": "none", "evidence": []string{}, "answer": 7},
	)))
	Must(t, z.Close())
	file := home.Write("cases.gz", zipped.String())
	scratch := t.TempDir()
	report := Reply{Body: home.With("TMPDIR="+scratch).Run("eval", file, "--json")}
	Equal(t, report.Get("hamr.all.[questions,share_at_10,in_block,answer_in_block,top_hit]").Raw, "[2,25.0,25.0,50.0,50.0]")
	Equal(t, report.Get("hamr.all.tokens_per_evidence").Num, 2*report.Get("hamr.all.tokens").Num)
	Equal(t, report.Get("hamr.categories.none.[got_a_block,share_at_10]").Raw, "[50.0]")
	Contains(t, home.Run("eval", file, "--verbose"), "share@10", "all with evidence", `wrong: "What is my dog called?"`, "without cello")
	left, _ := os.ReadDir(scratch)
	_, err := os.Stat(home.DataDir)
	if len(left) > 0 || err == nil {
		t.Errorf("eval left %v, or made the data directory", left)
	}
}

func TestEvalNamesAMalformedLine(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	good := history(M{"text": "dog", "evidence": []string{"dog"}})
	for line, want := range map[string]string{
		good[:40]: "not JSON",
		"[]":      "want an object",
		history(): `"questions"`,
		history(M{"text": "dog", "evidence": []string{"cat"}}):               `"cat"`,
		history(M{"text": "dog", "evidence": "dog"}):                         "evidence must be a list",
		history(M{"text": "dog", "evidense": []string{"dog"}}):               `"evidence"`,
		history(M{"text": "dog", "evidence": []string{}, "time": "2026-01"}): "RFC 3339",
		strings.Replace(good, `"user"`, `"human"`, 1):                        `"human"`,
		strings.Replace(good, `"content"`, `"text"`, 1):                      `"content"`,
	} {
		Contains(t, home.Fail("eval", home.Write("cases.jsonl", good+"\n"+line)), "cases.jsonl, line 3: ", want)
	}
	Contains(t, home.Fail("eval", home.Write("empty.jsonl", "")), "holds no cases")
	Contains(t, home.Fail("eval", home.Write("good.jsonl", good), "--baseline"), "needs an embedder")
}

func TestFitWritesWeights(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	line := history(M{"text": "What is my dog called?", "evidence": []string{"dog"}}, M{"text": "Who was called the Great?", "category": "unrelated", "evidence": []string{}})
	out := home.Run("fit", "--write", "fitted.go", home.Write("a.jsonl", line), home.Write("b.jsonl", line))
	Contains(t, strings.Join(strings.Fields(out), " "), "a gate opens: unrelated 0.0 0.0", "b gate opens: with evidence 100.0 100.0")
	source, err := os.ReadFile(filepath.Join(home.Dir, "fitted.go"))
	Must(t, err)
	Contains(t, string(source), "package recall", "// meaning")
}
