package harness

import (
	"io"
	"strings"
)

// Feed starts a command, and returns its standard input. Closing that waits for it to succeed.
func (h *Home) Feed(args ...string) io.WriteCloser {
	cmd := h.command(args...)
	in, err := cmd.StdinPipe()
	Must(h.t, err)
	Must(h.t, cmd.Start())
	h.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return fed{in, cmd.Wait}
}

type fed struct {
	io.WriteCloser
	wait func() error
}

func (f fed) Close() error {
	_ = f.WriteCloser.Close()
	return f.wait()
}

// Settled returns GET /memories, once consolidation has nothing left to do.
func (c Client) Settled() string {
	c.T.Helper()
	Eventually(c.T, "consolidation", func() bool {
		c.Post("/hamr/v1/consolidate", "")
		return c.Status("jobs.consolidate").Int() == 0
	})
	return strings.ReplaceAll(c.Get("/hamr/v1/memories?limit=1000").Body, `},{"id"`, "},\n{\"id\"")
}
