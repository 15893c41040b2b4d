// Package proxy stands between a client and the model server. It adds memory
// to chats, and passes everything else through as it comes.
package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strings"

	"hamr/internal/access"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

const (
	headerPrefix       = "X-Hamr-"
	receiptHeader      = "X-Hamr-Receipt"
	conversationHeader = "X-Hamr-Conversation"
	memoryHeader       = "X-Hamr-Memory"
)

// Proxy serves the upstream's routes to requests that access has admitted.
type Proxy struct {
	Engine   *engine.Engine
	Upstream *upstream.Server
	Log      *slog.Logger
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w = duplex(w, r)
	d := dialect.Of(r)
	if d == nil {
		p.forward(w, r, nil)
		return
	}
	t := &turn{engine: p.Engine, outcome: memory.Cancelled}
	scope := access.Scope(r.Context())
	mode := strings.ToLower(cmp.Or(r.Header.Get(memoryHeader), "on"))
	var err error
	switch mode {
	case "on", "read":
		t.request, err = read(r, d)
	case "off":
		err = errors.New(memoryHeader + " is off")
	default: // a guess could store what was meant to be private
		dialect.WriteError(w, r.URL.Path, http.StatusBadRequest, memoryHeader+" must be on, read or off")
		return
	}
	if err != nil {
		t.Turn = p.Engine.Skip(scope, err.Error())
	} else {
		t.request.Conversation, t.request.Unrecorded = r.Header.Get(conversationHeader), mode == "read"
		t.Turn = p.Engine.Begin(r.Context(), scope, t.request.Chat)
		setBody(r, t.request.With(t.Receipt.Block))
		r.Header.Del("Accept-Encoding") // the reply must be readable
	}
	defer t.finish() // a broken stream ends in a panic
	w.Header().Set(receiptHeader, t.Receipt.ID)
	p.forward(w, r, t)
}

// read parses a chat request. If it cannot, it leaves the body ready to be forwarded.
func read(r *http.Request, d *dialect.Dialect) (*dialect.Request, error) {
	tooLarge := fmt.Errorf("the body is larger than %d MiB", memory.MaxBodyBytes>>20)
	if r.ContentLength > memory.MaxBodyBytes {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, memory.MaxBodyBytes+1))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the body: %w", err)
	case len(body) > memory.MaxBodyBytes:
		return nil, tooLarge
	}
	return d.Read(body)
}

func setBody(r *http.Request, body []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
}

// forward relays a request and its reply. t is nil unless it is a chat.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, t *turn) {
	w.Header()["Content-Type"] = nil // or Go would guess one that the upstream did not send
	(&httputil.ReverseProxy{
		Transport:     p.Upstream,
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
			err = p.Upstream.Unreachable(err)
			p.Log.Warn(err.Error())
			if origin := r.Header.Get("Origin"); origin != "" { // admitted, and its page should see why
				w.Header().Set("Access-Control-Allow-Origin", origin)
			}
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
			reply.Set("Location", access.Prefix(r.Context())+"/"+rest)
		}
	}
}

// allowOurHeaders lets a page that the upstream accepts send our headers and read its receipt.
func allowOurHeaders(r *http.Request, reply http.Header) {
	if reply.Get("Access-Control-Allow-Origin") == "" {
		return
	}
	if dialect.Of(r) != nil {
		reply.Add("Access-Control-Expose-Headers", receiptHeader)
	}
	for name := range strings.SplitSeq(r.Header.Get("Access-Control-Request-Headers"), ",") {
		if name = http.CanonicalHeaderKey(strings.TrimSpace(name)); strings.HasPrefix(name, headerPrefix) {
			const allow = "Access-Control-Allow-Headers"
			reply.Set(allow, strings.Join(append(reply.Values(allow), name), ","))
		}
	}
}
