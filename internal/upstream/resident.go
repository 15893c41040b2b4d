package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// usage is how a client last asked for a model. It never changes.
type usage struct {
	header  http.Header    // the credentials
	options map[string]any // those that Ollama loads it with
	shift   any
	window  int // num_ctx, or 0
}

// Ollama loads a model again if any of these differs, or is left out.
var loadOptions = strings.Fields(`num_ctx num_batch num_gpu main_gpu use_mmap use_mlock low_vram num_thread draft_num_predict`)

// Using notes how a request on a chat route loads its model.
func (s *Server) Using(name string, r *http.Request, body []byte) {
	if name == "" || len(name) > maxName {
		return
	}
	u := &usage{header: newProbe(s, name, r.Header).header, options: map[string]any{}}
	if strings.HasPrefix(r.URL.Path, "/api/") { // the other routes ignore them
		options := gjson.GetBytes(body, "options")
		for _, key := range loadOptions {
			if value := options.Get(key); value.Type == gjson.Number || value.IsBool() {
				u.options[key] = value.Value()
			}
		}
		if shift := gjson.GetBytes(body, "shift"); shift.IsBool() {
			u.shift = shift.Bool()
		}
		u.window = int(options.Get("num_ctx").Int())
	}
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	s.models.entry(ollamaName(name)).usage = u
}

// Chatted notes that a model has begun to answer a person.
func (s *Server) Chatted(name string) {
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	if len(name) <= maxName {
		s.models.chatted = name
	}
}

// LastChatted returns the model of the last chat, if there has been one.
func (s *Server) LastChatted() string {
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	return s.models.chatted
}

// Why a model cannot be used in the background.
var (
	ErrNotLoaded = errors.New("the upstream does not list it as loaded, and hamr never loads a model")
	ErrRemote    = errors.New("it runs in the cloud; to send it memories, use --cloud")
)

// Resident is a model that can be asked without loading anything, for the moment.
type Resident struct {
	Name  string
	Until time.Time // when Ollama will unload it; zero if unknown

	server *Server
	ollama bool
	seen   *usage // nil if no request has named it
	usage         // to repeat
}

// Resident asks the server whether a model is loaded. One in the cloud counts as loaded, if cloud is set.
func (s *Server) Resident(ctx context.Context, name string, cloud bool) (*Resident, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	c := &s.models
	c.mu.Lock()
	m, likely, usual := &Resident{Name: name, server: s, seen: c.entry(ollamaName(name)).usage}, c.kind, c.entry(name).Window
	c.mu.Unlock()
	if m.seen != nil {
		m.usage = *m.seen
	}
	p := newProbe(s, name, m.header)
	m.header = p.header
	r := reading{Model: Model{Remote: inCloud(name)}}
	if !r.Remote {
		r = p.residence(ctx, likely)
	}
	switch {
	case r.Remote && !cloud:
		return nil, ErrRemote
	case !r.Remote && !r.resident:
		return nil, ErrNotLoaded
	}
	m.Until, m.ollama = r.until, r.Trims || r.Remote
	if r.Trims && !p.loadedAs(ctx, m.seen, usual, r.Window) {
		// A client that goes around hamr has loaded it, and only the size of its context is known.
		m.options, m.shift = map[string]any{"num_ctx": r.Window}, nil
	}
	return m, nil
}

func (p *probe) residence(ctx context.Context, likely int) reading {
	// llama-swap would load the model to answer the other questions.
	if running := p.ask(ctx, "/running", nil).Get("running"); running.IsArray() {
		return reading{resident: slices.ContainsFunc(running.Array(), func(m gjson.Result) bool {
			return m.Get("model").Str == p.name && m.Get("state").Str == "ready"
		})}
	}
	r, kind, ok := p.run(ctx, likely)
	if c := &p.server.models; ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.kind = kind
	}
	return r
}

// loadedAs reports whether a request explains the window that Ollama has loaded. Usual is its default.
func (p *probe) loadedAs(ctx context.Context, u *usage, usual, window int) bool {
	switch {
	case u == nil:
		return false
	case u.window == 0:
		return window == usual
	case u.window > window: // it is capped at the trained length
		body, _ := json.Marshal(map[string]string{"model": p.name})
		return window == int(p.ask(ctx, "/api/show", body).Get(`model_info.*\.context_length`).Int())
	}
	return window == u.window
}

// Untouched reports whether, between an earlier look at the model and this one, no request through hamr has named it.
func (m *Resident) Untouched(since *Resident) bool {
	return m.Name == since.Name && m.seen == since.seen
}

// loading returns the fields of a request that leave the model as Ollama has loaded it.
func (m *Resident) loading(options map[string]any) map[string]any {
	maps.Copy(options, m.options)
	fields := map[string]any{"model": m.Name, "stream": false, "options": options}
	if m.shift != nil {
		fields["shift"] = m.shift
	}
	return fields
}
