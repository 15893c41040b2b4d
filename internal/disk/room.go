package disk

import (
	"fmt"
	"os"
	"path/filepath"
)

// Free returns the bytes that this account may still write at a path, which need not exist yet.
func Free(path string) (int64, error) { return free(nearest(path)) }

// Creatable says why this account could not create a path, or write to it if it exists. It tries neither.
func Creatable(path string) error {
	existing := nearest(path)
	if info, err := os.Stat(existing); err == nil && existing != filepath.Clean(path) && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", existing)
	}
	if err := writable(existing); err != nil {
		return fmt.Errorf("%s cannot be written: %w", existing, err)
	}
	return nil
}

// nearest returns the path, or else the closest above it that exists.
func nearest(path string) string {
	for path = filepath.Clean(path); ; path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
			return path
		}
	}
}
