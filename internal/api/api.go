// Package api serves hamr's own routes, under /hamr/; routes.go lists them. It also has
// the shapes of their replies, which the command line prints for --json, and a client.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hamr/internal/engine"
	"hamr/internal/upstream"
)

const base = "/hamr/v1"

type api struct {
	engine    *engine.Engine
	upstream  *upstream.Server
	log       *slog.Logger
	exporting chan struct{} // an export keeps one of the database's few readers, which chats need
}

// New returns the handler for requests that access has admitted.
func New(e *engine.Engine, up *upstream.Server, version string) http.Handler {
	config := huma.DefaultConfig("hamr", version)
	config.Info.Description = "Every route acts on one scope: the user in the path prefix /u/NAME or the header X-Hamr-User, " +
		"and the space in the prefix /s/NAME or the header X-Hamr-Space."
	// The documentation page loads scripts from elsewhere, and the hooks add $schema to every reply.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/hamr/openapi", "", "", nil
	config.Transformers = []huma.Transformer{withoutValues}
	mux := http.NewServeMux()
	a := &api{engine: e, upstream: up, log: e.Log, exporting: make(chan struct{}, 2)}
	a.route(humago.New(mux, config))
	return checked(mux)
}

// Serves reports whether a request is for the API.
func Serves(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, base+"/") || strings.HasPrefix(r.URL.Path, "/hamr/openapi") || r.URL.Path == metricsPath
}

// body wraps a request's or a reply's JSON for huma.
type body[T any] struct{ Body T }

// answer returns a reply, or the problem with it.
func answer[T any](ctx context.Context, a *api, out T, err error) (*body[T], error) {
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return &body[T]{out}, nil
}

// each returns what show makes of every item. The list is never null in JSON.
func each[T, U any](items []T, show func(T) U) []U {
	shown := make([]U, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}
