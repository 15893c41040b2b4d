package index

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"hamr/internal/memory"
)

// Some embedders' vectors all lean one way, and not every width suits the kernels.
func TestASketchKeepsTheBestMatches(t *testing.T) {
	for _, c := range []struct {
		width int
		lean  float32
	}{{384, 0}, {384, 3}, {200, 1}} {
		r := rand.New(rand.NewPCG(1, 2))
		near := func(centre []float32, pull float32) []float32 {
			v := make([]float32, c.width)
			for i := range v {
				v[i] = float32(r.NormFloat64())
			}
			unit := make([]float32, c.width)
			if centre != nil {
				addTo(v, centre, pull*memory.Length(v))
			}
			addTo(unit, v, 1/memory.Length(v))
			return unit
		}
		axis, topics := near(nil, 0), make([][]float32, 50)
		for i := range topics {
			topics[i] = near(nil, 0)
		}
		text := func() []float32 {
			v, unit := near(topics[r.IntN(len(topics))], 0.3+r.Float32()), make([]float32, c.width)
			addTo(v, axis, c.lean)
			addTo(unit, v, 1/memory.Length(v))
			return unit
		}
		ix := newIndex(time.UTC)
		for id := range sketchFrom + 500 {
			var vectors memory.Vectors
			vectors.Append(text())
			ix.Put(message(id+1, []string{"a cello", "a lesson", "a cello lesson", "a harp"}[id%97%4]), vectors)
		}

		const queries = 40
		var kept, looked int
		for i := range queries {
			q, sketch := Query{Vector: text(), Terms: []Term{{[]string{"cello"}, 1}}[:i%2]}, ix.sketch
			var want []*Entry
			ix.sketch = nil
			ix.Search(q, func(s *Search) { want = s.Top(10, all) })
			ix.sketch = sketch
			ix.Search(q, func(s *Search) {
				got := s.Top(20, func(*Entry) bool { looked++; return true }) // the fewest that recall asks for
				kept += len(slices.DeleteFunc(got, func(e *Entry) bool { return !slices.Contains(want, e) }))
			})
		}
		if t.Logf("%+v: kept %d, looked at %d", c, kept, looked); ix.sketch == nil || kept < queries*10*99/100 || looked > queries*sketchFrom/10 {
			t.Fail()
		}
	}
}

func TestTopGetsToThePoorestMatches(t *testing.T) {
	ix := newIndex(time.UTC)
	for id := range sketchFrom + 1 {
		var vectors memory.Vectors
		vectors.Append([]float32{float32(id%2*2 - 1), 0})
		ix.Put(message(id+1, "a cello"), vectors)
	}
	ix.Search(Query{Vector: []float32{1, 0}}, func(s *Search) {
		got := s.Top(3, func(e *Entry) bool { return e.ID <= 3 })
		if len(got) != 3 || got[0].ID != 2 || got[1].ID != 3 || got[2].ID != 1 || got[2].Text != "a cello" {
			t.Errorf("got %+v", got)
		}
	})
}
