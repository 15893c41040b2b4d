package server

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
)

// Lifecycle answers the probes of a balancer or a supervisor, and passes other requests on.
// The probes stand before the guard, and so must tell nothing but their status.
type Lifecycle struct {
	Next     http.Handler
	leaving  atomic.Bool
	requests sync.RWMutex // each holds it for reading
}

// Leave makes readiness fail. Nothing else does: all replicas share the database,
// so taking out those that have lost it would stop every chat.
func (l *Lifecycle) Leave() { l.leaving.Store(true) }

// Wait returns once no request is under way.
func (l *Lifecycle) Wait() {
	l.requests.Lock()
	defer l.requests.Unlock()
}

func (l *Lifecycle) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ready, leaving := r.URL.Path == "/hamr/ready", l.leaving.Load()
	if leaving {
		w.Header().Set("Connection", "close")
	}
	if probe := ready || r.URL.Path == "/hamr/health"; !probe || r.Method != http.MethodGet && r.Method != http.MethodHead {
		l.requests.RLock()
		defer l.requests.RUnlock()
		l.Next.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if ready && leaving {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
