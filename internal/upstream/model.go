package upstream

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	maxModels    = 256
	maxName      = 1024 // bytes; a longer name is nobody's model
	firstWait    = time.Second
	probeTimeout = 15 * time.Second
	knownFor     = time.Minute
	unknownFor   = 5 * time.Minute
)

// Model is what the server says about a model.
type Model struct {
	Window int  // loaded context in tokens; 0 if unknown
	Trims  bool // the server silently drops old messages instead of refusing, as Ollama does
	Remote bool // Ollama relays it to a cloud service
}

// catalog caches one server's answers.
type catalog struct {
	mu      sync.Mutex // guards the entries' fields too
	entries map[string]*entry
	kind    int    // index in kinds of the last to answer
	chatted string // the model of the last chat
}

type entry struct {
	reading
	settled        bool          // a probe has run to its end
	retried        bool          // a probe has followed a chat
	asked          time.Time     // when the last probe began
	used           time.Time     // for eviction
	probing        chan struct{} // closed when the probe ends; nil if none is running
	usage          *usage        // nil until a request names it
	tools          ability
	refusedPrefill time.Time
}

// Model describes a model from a cache. Only the first use of a name waits for
// the server, for a second at most; a slower probe goes on in the background.
// Of the client's headers, the probe carries Authorization and X-Api-Key, unless hamr has a key of its own.
func (s *Server) Model(ctx context.Context, name string, client http.Header) Model {
	if inCloud(name) || len(name) > maxName {
		return Model{Remote: inCloud(name)}
	}
	c := &s.models
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(name)
	if e.settled {
		return e.Model
	}
	s.refresh(e, name, client)
	done, patience := e.probing, firstWait-time.Since(e.asked)
	c.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	c.mu.Lock()
	return e.Model
}

// Answered notes a successful chat that did not set num_ctx, so the model is
// now loaded with its default context. If what is known of it is a guess or
// old, it is read again in the background. Answered never blocks.
func (s *Server) Answered(name string, client http.Header) {
	if inCloud(name) || len(name) > maxName {
		return
	}
	c := &s.models
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(name)
	life := knownFor
	if e.Model == (Model{}) {
		life = unknownFor
	}
	if e.probing == nil && (!e.loaded && !e.retried || time.Since(e.asked) > life) {
		e.retried = true
		s.refresh(e, name, client)
	}
}

// Learn records the window that a refusal stated. It ignores 0.
func (s *Server) Learn(name string, window int) {
	if window <= 0 || len(name) > maxName {
		return
	}
	c := &s.models
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(name)
	e.Window, e.loaded = window, true
}

// refresh starts a probe unless one is running. The catalog must be locked.
func (s *Server) refresh(e *entry, name string, client http.Header) {
	if e.probing != nil {
		return
	}
	e.probing, e.asked = make(chan struct{}), time.Now()
	c := &s.models
	p, likely := newProbe(s, name, client), c.kind
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		r, kind, ok := p.run(ctx, likely)
		c.mu.Lock()
		defer c.mu.Unlock()
		if ok {
			if e.loaded && !r.loaded && !r.Remote { // a guess does not replace a fact
				r.Window, r.loaded = e.Window, true
			}
			e.reading, c.kind = r, kind
		}
		// A gateway that answers chats may refuse every probe, and must not be asked on each turn.
		e.settled = e.settled || !p.failed || r.loaded || e.retried
		close(e.probing)
		e.probing = nil
	}()
}

// entry finds or adds a name, making room by dropping the least recently used.
func (c *catalog) entry(name string) *entry {
	e := c.entries[name]
	if e == nil {
		if c.entries == nil {
			c.entries = map[string]*entry{}
		}
		if len(c.entries) >= maxModels {
			oldest, used := "", time.Now()
			for other, e := range c.entries {
				if !e.used.After(used) {
					oldest, used = other, e.used
				}
			}
			delete(c.entries, oldest)
		}
		e = new(entry)
		c.entries[strings.Clone(name)] = e // name may be a slice of a whole request
	}
	e.used = time.Now()
	return e
}

func inCloud(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud")
}
