// Package hubtest gives tests the real models, downloading them into the user's
// cache the first time. If it cannot, the test fails: a skip would hide that
// the encoder went untested.
package hubtest

import (
	"io/fs"
	"os"
	"testing"

	"hamr/internal/hub"
)

// MiniLM returns the files of [hub.MiniLM].
func MiniLM(t testing.TB) fs.FS { return fetch(t, hub.MiniLM) }

// Multilingual returns the files of [hub.Multilingual].
func Multilingual(t testing.TB) fs.FS { return fetch(t, hub.Multilingual) }

// Reranker returns the files of [hub.Reranker].
func Reranker(t testing.TB) fs.FS { return fetch(t, hub.Reranker) }

func fetch(t testing.TB, m hub.Model) fs.FS {
	t.Helper()
	client, err := hub.New(os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	files, err := client.Fetch(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	return files
}
