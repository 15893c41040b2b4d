// Package server puts hamr's front doors behind one guard.
package server

import (
	"net/http"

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
func New(e *engine.Engine, up *upstream.Server, guard access.Guard, options proxy.Options, agents mcp.Options, version string) http.Handler {
	if options.Patterns == nil {
		options.Patterns = clients.BuiltIn()
	}
	ours, pages := api.New(e, up, version), inspector.Handler()
	tools := mcp.Handler(e, agents, version)
	theirs := &proxy.Proxy{Engine: e, Upstream: up, Log: e.Log, Agents: agents, Options: options}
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
		case api.Serves(r):
			ours.ServeHTTP(w, resolved(e, r))
		case mcp.Serves(r):
			tools.ServeHTTP(w, resolved(e, r))
		case access.Ours(r):
			pages.ServeHTTP(w, r)
		case dialect.Of(r) != nil:
			theirs.ServeHTTP(w, resolved(e, r))
		default:
			theirs.ServeHTTP(w, r)
		}
	})
}

// resolved returns the request as one of the user whom its identity is linked to.
func resolved(e *engine.Engine, r *http.Request) *http.Request {
	who := access.Who(r.Context())
	scope, _ := e.Resolve(r.Context(), who.Scope) // a store that fails now fails the request's own work too, which reports it
	if who.UserNamed {
		e.NoteName(r.Context(), scope.User, who.DisplayName)
	}
	return access.As(r, scope)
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
