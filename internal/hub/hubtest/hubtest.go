// Package hubtest gives tests the real models.
package hubtest

import (
	"io/fs"
	"os"
	"testing"

	"hamr/internal/hub"
)

// MiniLM returns the files of [hub.MiniLM], downloading them into the user's
// cache the first time. If it cannot, the test fails: a skip would hide that
// the encoder went untested.
func MiniLM(t testing.TB) fs.FS {
	t.Helper()
	client, err := hub.New(os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	files, err := client.Fetch(t.Context(), hub.MiniLM)
	if err != nil {
		t.Fatal(err)
	}
	return files
}
