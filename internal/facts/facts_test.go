package facts

import (
	"context"
	"io/fs"
	"sync"
	"testing"

	"hamr/internal/bert"
	"hamr/internal/embed"
	"hamr/internal/hub/hubtest"
	"hamr/internal/lang"
)

// An encoder is a real model as an embedder.
type encoder struct {
	embed.Embedder
	model *bert.Encoder
}

func (e encoder) ID() string    { return "test" }
func (e encoder) English() bool { return e.model.English() }

func (e encoder) Bulk(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		vectors = append(vectors, e.model.Embed(text))
	}
	return vectors, nil
}

// A fixture is a reader with the model that it was fitted to. Fitting takes
// seconds, so the tests share them.
type fixture struct {
	once sync.Once
	encoder
	*Reader
}

var english, multilingual fixture

func miniLM(t testing.TB) *fixture { return english.load(t, hubtest.MiniLM) }

func (f *fixture) load(t testing.TB, files func(testing.TB) fs.FS) *fixture {
	t.Helper()
	f.once.Do(func() {
		var err error
		if f.encoder.model, err = bert.Load(files(t)); err == nil {
			f.Reader, err = BuiltIn().Fit(t.Context(), f.encoder, "")
		}
		if err != nil {
			t.Error(err)
		}
	})
	if f.Reader == nil {
		t.Fatal("no reader")
	}
	return f
}

func (f *fixture) read(t testing.TB, m Message) (facts []Fact) {
	t.Helper()
	statements, err := f.Read(m, func(spans []lang.Span) (vectors [][]float32, _ error) {
		for _, span := range spans {
			vectors = append(vectors, f.encoder.model.Embed(span.In(m.Text)))
		}
		return vectors, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range statements {
		facts = append(facts, Fact{s.Span.In(m.Text), s.Claim})
	}
	return facts
}
