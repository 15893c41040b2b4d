package facts

import (
	"context"
	"testing"

	"hamr/internal/bert"
	"hamr/internal/embed"
	"hamr/internal/hub/hubtest"
	"hamr/internal/lang"
)

type encoder struct {
	embed.Embedder
	*bert.Encoder
}

func (e encoder) ID() string    { return "test" }
func (e encoder) English() bool { return e.Encoder.English() }
func (e encoder) Bulk(_ context.Context, texts []string) (vs [][]float32, _ error) {
	for _, text := range texts {
		vs = append(vs, e.Embed(text))
	}
	return vs, nil
}

func TestRead(t *testing.T) {
	b, err := bert.Load(hubtest.MiniLM(t))
	if err != nil {
		t.Fatal(err)
	}
	r, err := BuiltIn().Fit(t.Context(), encoder{Encoder: b}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"My name is Alice and I work at Google": 2, "I live in Tartu.": 1, "I moved to Porto": 1, "My cousin Ilka keeps bees.": 1, "Odile is married to Marc. He works as a vet.": 2, "ok": 0, "I'm vegan, what can I cook?": 1, "Maybe I'll try Oslo": 0} {
		got, _ := r.Read(Message{Text: text}, func(spans []lang.Span) (vs [][]float32, _ error) {
			for _, s := range spans {
				vs = append(vs, b.Embed(s.In(text)))
			}
			return vs, nil
		})
		if t.Logf("%s: %+v", text, got); len(got) != want {
			t.Errorf("%q gives %d facts, want %d", text, len(got), want)
		}
	}
}
