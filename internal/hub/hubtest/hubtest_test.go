package hubtest_test

import (
	"io/fs"
	"testing"

	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
)

func TestModelsMatchTheirPins(t *testing.T) {
	check(t, hub.MiniLM, hubtest.MiniLM(t))
	check(t, hub.Multilingual, hubtest.Multilingual(t))
	check(t, hub.Reranker, hubtest.Reranker(t))
}

func check(t *testing.T, m hub.Model, files fs.FS) {
	for _, f := range m.Files {
		if info, err := fs.Stat(files, f.Path); err != nil || info.Size() != f.Size {
			t.Errorf("%s: Stat(%s) = %v, %v; want %d bytes", m.Repo, f.Path, info, err, f.Size)
		}
	}
}
