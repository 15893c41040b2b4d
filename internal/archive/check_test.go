package archive

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"time"

	"hamr/internal/memory"
)

// FuzzLine needs no store, and so tries far more than FuzzRestore.
func FuzzLine(f *testing.F) {
	sample, err := os.ReadFile("testdata/sample.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	for data := range bytes.Lines(sample) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := parse(data, time.Now())
		if err != nil || statuses[l.Kind] == nil {
			return
		}
		r := l.record()
		if _, err := json.Marshal(lineOf(memory.Scope{}, &r)); err != nil {
			t.Fatalf("it was taken, and cannot be exported: %v", err)
		}
		if shown := quoted(r.Text) + inline(r.Text); bytes.ContainsFunc([]byte(shown), acts) {
			t.Fatalf("a control character is in %q", shown)
		}
	})
}
