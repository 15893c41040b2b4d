package hubtest_test

import (
	"io/fs"
	"testing"

	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
)

func TestMiniLMMatchesItsPins(t *testing.T) {
	files := hubtest.MiniLM(t)
	for _, f := range hub.MiniLM.Files {
		if info, err := fs.Stat(files, f.Path); err != nil || info.Size() != f.Size {
			t.Errorf("Stat(%s) = %v, %v; want %d bytes", f.Path, info, err, f.Size)
		}
	}
}
