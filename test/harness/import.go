package harness

import (
	"io"
)

// Launch starts a command, and does not wait for it.
func (h *Home) Launch(args ...string) *Server { return h.spawn(args...) }

// Feed is Launch for a command that reads its standard input.
func (h *Home) Feed(args ...string) (io.WriteCloser, *Server) {
	s := &Server{Client: Client{T: h.t}, cmd: h.command(args...), done: make(chan struct{})}
	stdin, err := s.cmd.StdinPipe()
	Must(h.t, err)
	s.cmd.Stdout, s.cmd.Stderr = s, s
	Must(h.t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.done)
	}()
	h.t.Cleanup(s.Kill)
	return stdin, s
}
