// Package pace makes background work give way to a recall that someone waits
// for. Its state is the process's, as the cores are.
package pace

import (
	"sync"
	"time"
)

// longestPause keeps recalls that overlap without end, or one that waits for a slow server, from stopping all other work.
const longestPause = 60 * time.Millisecond

var recalls gate

// Hurry marks work that a person waits for, until done is called.
func Hurry() (done func()) { return recalls.close() }

// Yield waits for those who hurry. Background work calls it every millisecond
// or two, and holds no lock meanwhile that a recall needs.
func Yield() { recalls.wait(longestPause) }

// gate is closed while anyone hurries.
type gate struct {
	mu       sync.Mutex
	hurrying int
	since    time.Time     // when it last closed
	opened   chan struct{} // closed when it opens
}

func (g *gate) close() (open func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hurrying++
	if g.hurrying == 1 {
		g.since, g.opened = time.Now(), make(chan struct{})
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.hurrying--
		if g.hurrying == 0 {
			close(g.opened)
		}
	}
}

// wait returns once the gate is open, or has been closed for that long.
func (g *gate) wait(longest time.Duration) {
	g.mu.Lock()
	closed, opened, since := g.hurrying > 0, g.opened, g.since
	g.mu.Unlock()
	if closed && time.Since(since) < longest {
		select {
		case <-opened:
		case <-time.After(longest - time.Since(since)):
		}
	}
}
