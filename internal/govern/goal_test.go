package govern

import (
	"io/fs"
	"os"
	"testing"

	"hamr/internal/embed"
	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

func goalsWith(t *testing.T, name string, fetch func(testing.TB) fs.FS) (g Goals) {
	fetch(t)
	client, err := hub.New(os.Getenv)
	if err == nil {
		g.Embedder, err = embed.Source{Name: name, Hub: client}.Open()
	}
	if err == nil && name != embed.Default {
		g.Scale, err = recall.Calibrate(t.Context(), g.Embedder)
	}
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// drifts returns those of the replies that keep to each goal, and of those that do not: its own, and one from each other line.
func drifts(t *testing.T, g Goals, file string) (kept, strayed []float64) {
	cases := rows(t, file)
	for i, c := range cases {
		measure := func(reply string) float64 {
			nearest, drift, err := g.drift(t.Context(), []memory.Rule{{Text: c[0]}}, reply)
			if nearest == nil {
				t.Fatalf("%q was not measured: %v", reply, err)
			}
			return drift
		}
		for _, reply := range c[1:6] {
			kept = append(kept, measure(reply))
		}
		strayed = append(strayed, measure(c[6]))
		for k, other := range cases {
			if k != i {
				strayed = append(strayed, measure(other[1+i%5]))
			}
		}
	}
	return kept, strayed
}

func above(limit float64, drifts []float64) (share float64) {
	for _, drift := range drifts {
		if drift > limit {
			share += 1 / float64(len(drifts))
		}
	}
	return share
}

func TestDrift(t *testing.T) {
	for name, fetch := range map[string]func(testing.TB) fs.FS{embed.Default: hubtest.MiniLM, hub.Multilingual.Repo: hubtest.Multilingual} {
		g := goalsWith(t, name, fetch)
		for _, file := range []string{"drift-dev.tsv", "drift-held-out.tsv"} {
			kept, strayed := drifts(t, g, file)
			for _, limit := range []float64{strayDrift - 0.04, strayDrift, strayDrift + 0.04} {
				t.Logf("%s, %s: above %.2f are %.3f of %d that keep to the goal, and %.3f of %d that stray",
					name, file, limit, above(limit, kept), len(kept), above(limit, strayed), len(strayed))
			}
			if above(strayDrift, kept) > 0.25 || above(strayDrift, strayed) < 0.7 {
				t.Errorf("%s, %s: the threshold does not part them", name, file)
			}
		}
	}
}
