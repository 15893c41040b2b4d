package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileHasNoNameUntilItIsWhole(t *testing.T) {
	dir := t.TempDir()
	f, _, err := unnamed(dir)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("this file system has no files without a name")
	}
	defer f.Close()
	for wantFiles, failure := range []error{errors.New("the disk is full"), nil} {
		err := Create(filepath.Join(dir, "file"), func(w io.Writer) error {
			_, err := io.WriteString(w, "private")
			if files, _ := os.ReadDir(dir); err != nil || len(files) > 0 {
				t.Errorf("a kill would leave %v (%v)", files, err)
			}
			return failure
		})
		if files, _ := os.ReadDir(dir); !errors.Is(err, failure) || len(files) != wantFiles {
			t.Errorf("after %v: %v, with %v", failure, err, files)
		}
	}
}
