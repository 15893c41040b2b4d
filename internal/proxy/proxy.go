// Package proxy stands between a client and the model server. It adds memory
// to chats, and passes everything else through as it comes.
//
// Start at chat, in turn.go. On its way to the upstream a turn passes up to three
// transports, each inside the one before: its own, which folds a request that is
// refused as too long; the censor, for bans; and the tooling, for hamr's tools.
package proxy

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"

	"hamr/internal/access"
	"hamr/internal/clients"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/mcp"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

const (
	headerPrefix       = "X-Hamr-"
	receiptHeader      = "X-Hamr-Receipt"
	conversationHeader = "X-Hamr-Conversation"
	taskHeader         = "X-Hamr-Task"
	memoryHeader       = "X-Hamr-Memory"
)

// Options are the owner's choices for chats.
type Options struct {
	Patterns clients.Table
	Context  int  // the window in tokens; 0 to ask the upstream
	Cloud    bool // Ollama's cloud models get memories too
	NoFold   bool // a chat that outgrows the window is left to the upstream
	Tools    bool // models are offered hamr's tools
	// FrontEndCommands lets those who chat through a front end's key give commands.
	FrontEndCommands bool
}

// Proxy serves the upstream's routes to requests that access has admitted.
type Proxy struct {
	Engine   *engine.Engine
	Upstream *upstream.Server
	Log      *slog.Logger
	Agents   mcp.Options // a model's tools have an agent's rights
	Options
	tokenizers tokenizers
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer p.Upstream.Passing(r)()
	w = duplex(w, r)
	if d := dialect.Of(r); d != nil {
		p.chat(w, r, d)
		return
	}
	if refused(w, r, access.Who(r.Context()).Admit(r.Context(), access.UpstreamNeed(r), 0)) {
		return
	}
	if dialect.Bypasses(r) {
		p.Engine.Bypassed(access.Scope(r.Context()), r.URL.Path, clients.Name(r.Header, ""))
	}
	p.forward(w, r, nil)
}

// forward relays a request and its reply. t is nil unless it is a chat.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, t *turn) {
	w.Header()["Content-Type"] = nil // or Go would guess one that the upstream did not send
	var transport http.RoundTripper = p.Upstream
	if t != nil {
		transport = t
	}
	(&httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(p.Log.Handler(), slog.LevelWarn),
		Rewrite:       p.rewrite,
		ModifyResponse: func(reply *http.Response) error {
			allowOurHeaders(r, reply.Header)
			p.keepScope(r, reply.Header)
			if t != nil {
				// Relaying "100 Continue" clears the headers that were set before.
				w.Header().Set(receiptHeader, t.Receipt.ID)
				t.watch(reply)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if r.Context().Err() != nil {
				panic(http.ErrAbortHandler)
			}
			if t != nil {
				t.outcome = memory.Unreachable
			}
			if !errors.Is(err, errCutOff) {
				err = p.Upstream.Unreachable(err)
			}
			p.Log.Warn(err.Error())
			if dialect.Preflight(r) { // or its page could neither see why nor give a command
				AnswerPreflight(w, r)
				return
			}
			// The ollama command would stop at this and blame Ollama. It shows the error of its next request.
			if r.Method == http.MethodHead && r.URL.Path == "/" && strings.HasPrefix(r.UserAgent(), "ollama/") {
				return
			}
			allowOrigin(w, r)
			dialect.WriteError(w, r.URL.Path, http.StatusBadGateway, err.Error())
		},
	}).ServeHTTP(w, r)
}

func (p *Proxy) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(p.Upstream.URL)
	// ReverseProxy has dropped these, and any part of the query that it cannot parse.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := r.In.Header[name]; values != nil {
			r.Out.Header[name] = values
		}
	}
	for name := range r.Out.Header {
		if strings.HasPrefix(name, headerPrefix) {
			r.Out.Header.Del(name)
		}
	}
}

// keepScope makes a redirect within the upstream lead back through hamr, under
// the request's prefix. Without it the client would land in another's memory.
func (p *Proxy) keepScope(r *http.Request, reply http.Header) {
	location := reply.Get("Location")
	for _, base := range []string{p.Upstream.URL.Scheme + "://" + p.Upstream.URL.Host, ""} {
		if rest, found := strings.CutPrefix(location, base+p.Upstream.URL.EscapedPath()+"/"); found && !strings.HasPrefix(rest, "/") {
			reply.Set("Location", access.Who(r.Context()).Prefix+"/"+rest)
		}
	}
}
