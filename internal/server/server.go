// Package server puts hamr's front doors behind one guard.
package server

import (
	"net/http"
	"time"

	"hamr/internal/access"
	"hamr/internal/api"
	"hamr/internal/clients"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/inspector"
	"hamr/internal/mcp"
	"hamr/internal/proxy"
	"hamr/internal/upstream"
)

// New returns the handler for everything that reaches hamr's port.
func New(e *engine.Engine, up *upstream.Server, rules access.Guard, options proxy.Options, agents mcp.Options, version string) http.Handler {
	if options.Patterns == nil {
		options.Patterns = clients.BuiltIn()
	}
	ours, pages := api.New(e, up, version), inspector.Handler()
	tools := mcp.Handler(e, agents, version)
	theirs := &proxy.Proxy{Engine: e, Upstream: up, Log: e.Log, Agents: agents, Options: options}
	guard := rules.With(&access.Keyring{Store: e.Keys(), Log: e.Log, Now: time.Now}, e)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(upstream.ProbeHeader) != "" {
			w.WriteHeader(http.StatusLoopDetected)
			return
		}
		r, refusal := guard.Admit(r)
		r, done := access.Watched(r)
		defer done()
		enter := func(door http.Handler) {
			if r, refusal := access.Enter(e, r, access.Who(r.Context())); refusal != nil {
				refuse(w, r, guard, refusal)
			} else {
				door.ServeHTTP(w, r)
			}
		}
		switch stranger := refusal != nil && refusal.Status == http.StatusUnauthorized; {
		case stranger && inspector.Has(r):
			inspector.ServeStranger(w, r)
		case stranger && proxy.Preflight(r) && guard.AllowsPage(r): // a browser sends no key with it
			proxy.AnswerPreflight(w, r)
		case refusal != nil:
			// Browsers hide a refusal from the page, so the log is where its owner can learn the reason.
			e.Log.Warn("refused a request: " + refusal.Message)
			refuse(w, r, guard, refusal)
		case api.Serves(r):
			enter(ours)
		case mcp.Serves(r):
			enter(tools)
		case access.Ours(r):
			pages.ServeHTTP(w, r)
		case access.UpstreamNeed(r) == access.Computes && dialect.Of(r) == nil: // a chat enters once its body has had a say
			enter(theirs)
		default:
			theirs.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, r *http.Request, guard *access.Guard, refusal *access.Refusal) {
	if access.Ours(r) {
		api.Refuse(w, refusal)
		return
	}
	if !guard.AllowsPage(r) {
		r.Header.Del("Origin") // so that its page may not read the answer
	}
	proxy.Refuse(w, r, refusal)
}
