package harness

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// OnDisk returns those of the words that some file in a folder has in any case.
func OnDisk(t testing.TB, dir string, words ...string) (found []string) {
	t.Helper()
	files, err := os.ReadDir(dir)
	Must(t, err)
	for _, file := range files {
		data, _ := os.ReadFile(filepath.Join(dir, file.Name())) // it may be gone by now
		data = bytes.ToLower(data)
		for _, word := range words {
			if bytes.Contains(data, bytes.ToLower([]byte(word))) {
				found = append(found, word+" in "+file.Name())
			}
		}
	}
	return found
}

// Answer runs a command with a line on its standard input, and returns all that it printed and whether it succeeded.
func (h *Home) Answer(line string, args ...string) (string, bool) {
	cmd := h.command(args...)
	cmd.Stdin = strings.NewReader(line)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

// Forget posts a selection, which must succeed.
func (c Client) Forget(selection M) Reply {
	c.T.Helper()
	return c.Post("/hamr/v1/forget", JSON(selection))
}

// IDOf returns the id of the oldest memory of a kind that has these words.
func (c Client) IDOf(kind, words string) (id string) {
	c.T.Helper()
	page := c.Get("/hamr/v1/memories?limit=1000&kind=" + kind)
	for _, m := range page.Get("memories").Array() {
		if strings.Contains(m.Get("text").Str, words) {
			id = m.Get("id").Str
		}
	}
	if id == "" {
		c.T.Fatalf("no %s has %q: %.3000s", kind, words, page.Body)
	}
	return id
}
