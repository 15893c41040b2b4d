// Package e2e tests hamr through its front doors: a real process, a real
// database file, the real embedder, and a scripted upstream.
package e2e

import (
	"testing"

	. "hamr/test/harness"
)

func TestMain(m *testing.M) { Main(m) }

// start returns a server that recalls by keyword, and its upstream.
func start(t *testing.T, args ...string) (*Server, *Upstream) {
	t.Helper()
	t.Parallel()
	up := NewUpstream(t)
	return NewHome(t).Serve(up.URL, args...), up
}

const heading = "What you remember about the user from earlier conversations:\n"
