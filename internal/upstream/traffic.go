package upstream

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// traffic follows the requests that pass through hamr.
type traffic struct {
	mu      sync.Mutex
	running int
	last    time.Time          // when one last began or ended
	cancel  context.CancelFunc // of the background work
}

// Passing notes a client's request until the result is called, and cancels any
// background work. Requests that only ask about models do not count: some
// clients repeat them all day.
func (s *Server) Passing(r *http.Request) (done func()) {
	if r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions || r.URL.Path == "/api/show" {
		return func() {}
	}
	s.traffic.add(1)
	return func() { s.traffic.add(-1) }
}

func (t *traffic) add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running, t.last = t.running+n, time.Now()
	if t.cancel != nil {
		t.cancel()
	}
}

// LastRequest returns when a client's request last began or ended, or zero.
func (s *Server) LastRequest() time.Time {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	return s.traffic.last
}

// IfIdle runs work if no request is under way, and none has been for the given
// time. The next one cancels its context. It is for one goroutine.
func (s *Server) IfIdle(ctx context.Context, quiet time.Duration, work func(context.Context)) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &s.traffic
	t.mu.Lock()
	idle := t.running == 0 && time.Since(t.last) >= quiet
	t.cancel = cancel
	t.mu.Unlock()
	if idle {
		work(ctx)
	}
	return idle
}
