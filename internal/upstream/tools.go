package upstream

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"time"
)

const (
	toolsWait = 3 * time.Second
	toolsFor  = time.Hour
)

// ability is whether a model takes tools.
type ability struct {
	lacking bool
	until   time.Time // when the server is to be asked again
}

// TakesTools reports whether a model may be offered tools. Where the server
// does not say, it may, until RefusedTools is called.
func (s *Server) TakesTools(ctx context.Context, name string, client http.Header) bool {
	if len(name) > maxName {
		return false
	}
	c := &s.models
	c.mu.Lock()
	known := c.entry(name).tools
	c.mu.Unlock()
	if time.Now().Before(known.until) {
		return !known.lacking
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toolsWait)
	defer cancel()
	p, life := newProbe(s, name, client), toolsFor
	takes, said := p.tools(ctx)
	if !said { // it may be starting, or not have the model yet
		life = knownFor
	}
	s.noteTools(name, ability{!takes, time.Now().Add(life)})
	return takes
}

// RefusedTools records that a model was refused tools, and answered without them.
func (s *Server) RefusedTools(name string) {
	s.noteTools(name, ability{true, time.Now().Add(toolsFor)})
}

func (s *Server) noteTools(name string, a ability) {
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	s.models.entry(name).tools = a
}

func (p *probe) tools(ctx context.Context) (takes, said bool) {
	caps := p.ask(ctx, "/props?autoload=false&model="+url.QueryEscape(p.name), nil).Get("chat_template_caps")
	if caps.IsObject() {
		return caps.Get("supports_tools").Bool() && caps.Get("supports_tool_calls").Bool(), true
	}
	body, _ := json.Marshal(map[string]string{"model": p.name})
	if all := p.ask(ctx, "/api/show", body).Get("capabilities"); all.IsArray() {
		return all.Get(`#(=="tools")`).Exists(), true
	}
	return true, false
}

var unsupported = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)support|jinja|requires`) })

var aboutTools = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)tool|function.call`) })

// BlamesTools reports whether an error reply may be due to the request's tools,
// and whether it would then come every time, as one for a garbled call would not.
func BlamesTools(status int, body []byte) (blames, always bool) {
	if _, tooLong := Overflowed(status, body); tooLong || !aboutTools().Match(body) {
		return false, false
	}
	return true, status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || unsupported().Match(body)
}
