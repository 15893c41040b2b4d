package index

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hamr/internal/embed"
	"hamr/internal/hub"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/sqlite"
)

// BenchmarkSketch searches the default scope of the data directory SKETCH_DATA, by meaning alone, for each line of
// the file SKETCH_QUERIES. It reports how much of the exact top 10 is among the best 10 and the best 100.
func BenchmarkSketch(b *testing.B) {
	lines, err := os.ReadFile(os.Getenv("SKETCH_QUERIES"))
	if err != nil || os.Getenv("SKETCH_DATA") == "" {
		b.Skip("it needs SKETCH_DATA and SKETCH_QUERIES")
	}
	must := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	client, err := hub.New(os.Getenv)
	must(err)
	embedder, err := embed.Source{Name: embed.Default, Hub: client}.Open()
	must(err)
	store, err := sqlite.Open(b.Context(), os.Getenv("SKETCH_DATA"))
	must(err)
	defer store.Close()
	ix, err := NewCache(store, time.UTC, 0).Get(b.Context(), memory.Scope{User: memory.DefaultUser, Space: memory.DefaultSpace}, embedder.ID()+"/"+lang.PassageFormat, time.Minute)
	must(err)
	if ix.sketch == nil {
		b.Fatalf("%d vectors are too few for a sketch", ix.sums.rows)
	}
	vectors, err := embedder.Bulk(b.Context(), slices.Collect(strings.Lines(string(lines))))
	must(err)

	top := func(v []float32, n int) (found []*Entry) {
		ix.Search(Query{Vector: v}, func(s *Search) { found = s.Top(n, all) })
		return found
	}
	sketch, exact := ix.sketch, make([][]*Entry, len(vectors))
	ix.sketch = nil
	for i, v := range vectors {
		exact[i] = top(v, 10)
	}
	ix.sketch = sketch
	for name, n := range map[string]int{"best_10": 10, "best_100": 100} {
		b.Run(name, func(b *testing.B) {
			var kept, asked float64
			for b.Loop() {
				for i, v := range vectors {
					kept += float64(len(slices.DeleteFunc(top(v, n), func(e *Entry) bool { return !slices.Contains(exact[i], e) })))
					asked++
				}
			}
			b.ReportMetric(10*kept/asked, "%kept")
			b.ReportMetric(b.Elapsed().Seconds()*1000/asked, "ms/query")
		})
	}
}
