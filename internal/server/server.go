// Package server puts hamr's front doors behind one guard.
package server

import (
	"net/http"

	"hamr/internal/access"
	"hamr/internal/api"
	"hamr/internal/clients"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/proxy"
	"hamr/internal/upstream"
)

// New returns the handler for everything that reaches hamr's port.
func New(e *engine.Engine, up *upstream.Server, guard access.Guard, options proxy.Options, version string) http.Handler {
	if options.Patterns == nil {
		options.Patterns = clients.BuiltIn()
	}
	ours := api.New(e, e.Log, version)
	theirs := &proxy.Proxy{Engine: e, Upstream: up, Log: e.Log, Options: options}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(upstream.ProbeHeader) != "" {
			w.WriteHeader(http.StatusLoopDetected)
			return
		}
		r, badName := guard.Scoped(r)
		refusal := guard.Admit(r)
		if refusal == nil {
			refusal = badName
		}
		switch {
		case refusal != nil:
			// Browsers hide a refusal from the page, so the log is where its owner can learn the reason.
			e.Log.Warn("refused a request: " + refusal.Message)
			refuse(w, r, refusal)
		case access.Ours(r):
			ours.ServeHTTP(w, r)
		default:
			theirs.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, r *http.Request, refusal *access.Refusal) {
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if access.Ours(r) {
		api.WriteProblem(w, refusal.Status, refusal.Message)
	} else {
		dialect.WriteError(w, r.URL.Path, refusal.Status, refusal.Message)
	}
}
