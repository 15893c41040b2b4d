package index

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hamr/internal/memory"
	_ "hamr/internal/seeded"
)

func message(id int, text string) memory.Memory {
	m := memory.NewMessage(memory.User, text, time.Time{})
	m.ID = memory.ID(id)
	return m
}

func (ix *Index) Put(m memory.Memory, vectors memory.Vectors) { ix.put(&Entry{Memory: m}, vectors) }

func all(*Entry) bool { return true }

func TestVectorSearchIsExact(t *testing.T) {
	direction := rapid.Custom(func(t *rapid.T) []float32 {
		sin, cos := math.Sincos(rapid.Float64Range(0, 1.5).Draw(t, "angle"))
		return []float32{float32(cos), float32(sin)}
	})
	rapid.Check(t, func(t *rapid.T) {
		ix, query := newIndex(time.UTC), direction.Draw(t, "query")
		var want []float32
		for i, v := range rapid.SliceOfN(direction, 1, 60).Draw(t, "vectors") {
			var vectors memory.Vectors
			vectors.Append(v)
			ix.Put(message(i+1, "text"), memory.Vectors{})
			ix.Put(message(i+1, "text"), vectors)
			want = append(want, v[0]*query[0]+v[1]*query[1])
		}
		slices.SortFunc(want, func(a, b float32) int { return cmp.Compare(b, a) })
		ix.Search(Query{Vector: query}, func(s *Search) {
			got := s.Top(5, all)
			if len(got) != min(5, len(want)) {
				t.Fatalf("got %d matches", len(got))
			}
			for i, e := range got {
				if math.Abs(float64(s.Cosine(e, 0)-want[i])) > 0.01 {
					t.Fatalf("match %d has cosine %v, want %v", i, s.Cosine(e, 0), want[i])
				}
			}
		})
	})
}

func TestRareTermsCountForMore(t *testing.T) {
	ix := newIndex(time.UTC)
	ix.Put(message(1, "a cello"), memory.Vectors{})
	for id := 2; id < 100; id++ {
		ix.Put(message(id, "a lesson"), memory.Vectors{})
	}
	ix.Search(Query{Terms: []Term{{[]string{"cellos"}, 1}, {[]string{"lessons"}, 1}}}, func(s *Search) {
		got := s.Top(2, all)
		if len(got) != 2 || got[0].ID != 1 || got[1].ID != 99 || s.Share(s.Terms(got[0])) < 2*s.Share(s.Terms(got[1])) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestVectorsDoNotReviveAnAbandonedMessage(t *testing.T) {
	ix, m := newIndex(time.UTC), message(1, "a cello")
	m.Status = memory.Abandoned
	ix.Put(m, memory.Vectors{})
	var vectors memory.Vectors
	vectors.Append([]float32{1, 0})
	ix.Embed(ix.Unembedded(1)[0], vectors)
	ix.Search(Query{Vector: []float32{1, 0}}, func(s *Search) {
		if found := s.Top(1, all); len(found) > 0 {
			t.Errorf("found %+v", found[0])
		}
	})
	if len(ix.Unembedded(1)) > 0 {
		t.Error("it has no vectors")
	}
}

func TestAVectorOfZerosSpoilsNoOtherCosine(t *testing.T) {
	ix := newIndex(time.UTC)
	for i, v := range [][]float32{{0, 0}, {1, 0}} {
		var vectors memory.Vectors
		vectors.Append(v)
		ix.Put(message(i+1, "text"), vectors)
	}
	ix.Search(Query{Vector: []float32{1, 0}}, func(s *Search) {
		zeros, sound := s.Whole(ix.byID[1]), s.Whole(ix.byID[2])
		near := math.Abs(float64(zeros)) < 0.1 && sound > 0.99 // false for NaN
		if !near {
			t.Errorf("the cosines are %v and %v, want about 0 and 1", zeros, sound)
		}
	})
}
