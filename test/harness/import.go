package harness

// Launch starts a command, and does not wait for it.
func (h *Home) Launch(args ...string) *Server { return h.spawn(args...) }
