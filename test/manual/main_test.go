// Package manual keeps README.md and docs true to the binary. It also writes docs/reference:
//
//	go test ./test/manual -update
package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestMain(m *testing.M) { Main(m) }

const root = "../.."

// read returns a file of the repository, with the same line breaks on every system.
func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	Must(t, err)
	return strings.ReplaceAll(string(data), "\r", "")
}
