// Package api serves hamr's own routes, under /hamr/.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

const base = "/hamr/v1"

type api struct {
	engine   *engine.Engine
	upstream *upstream.Server
	log      *slog.Logger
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
	routes, a := humago.New(mux, config), &api{e, up, e.Log}

	register(routes, access.Reads, http.MethodGet, "/status", "status", "Count a scope's memories, and report hamr's health", a.status)
	register(routes, access.Stores, http.MethodPost, "/conversations", "append", "Append messages to conversations", a.append)
	register(routes, access.Computes, http.MethodPost, "/recall", "recall", "Rank memories for a query, and show what a new chat would be given", a.recall)
	register(routes, access.Reads, http.MethodGet, "/memories", "list", "List memories, last stored first", a.list)
	register(routes, access.Stores, http.MethodPost, "/memories", "remember", "Add a fact in the owner's words", a.remember)
	register(routes, access.Reads, http.MethodGet, "/memories/{id}", "get", "Show a memory with its history", a.get)
	register(routes, access.Changes|access.Computes, http.MethodPatch, "/memories/{id}", "amend", "Correct, pin, rate, restore or retire a memory", a.amend)
	register(routes, access.Changes, http.MethodDelete, "/memories/{id}", "delete", "Forget a memory, and all that was made from it", a.delete)
	register(routes, access.Changes, http.MethodPost, "/forget", "forget", "Forget memories, a conversation, the matches of a search, a space or a user", a.forget)
	register(routes, access.Changes|access.Computes, http.MethodPost, "/consolidate", "consolidate", "Answer once episodes, facts and topics are up to date", a.consolidate)
	register(routes, access.Reads, http.MethodGet, "/entities", "entities", "List the people, places, organisations and things that facts name", a.entities)
	register(routes, access.Reads, http.MethodGet, "/graph", "graph", "Show entities and topics, and how they are linked", a.graph)
	register(routes, access.Reads, http.MethodGet, "/search", "search", "Find memories of any tier by words, date, kind and model", a.search)
	register(routes, access.Reads, http.MethodGet, "/attributes", "attributes", "Count the facts of each attribute", a.attributes)
	register(routes, access.Reads, http.MethodGet, "/conversations", "timeline", "List conversations with their episodes", a.timeline)
	register(routes, access.Reads, http.MethodGet, "/documents", "documents", "List the imported documents", a.documents)
	register(routes, access.Reads, http.MethodGet, "/users", "users", "List users and their spaces: all for an administrator, else the one who asks", a.users)
	register(routes, access.Changes, http.MethodPatch, "/user", "rename", "Set the user's display name", a.rename)
	register(routes, access.Changes|access.Administers, http.MethodPost, "/identities", "link", "Make another name lead to this user, and move its memory over", a.link)
	register(routes, access.Changes|access.Administers, http.MethodDelete, "/identities/{name}", "unlink", "Give a linked name a memory of its own again", a.unlink)
	register(routes, access.Reads, http.MethodGet, "/receipts", "receipts", "List receipts, newest first", a.receipts)
	register(routes, access.Reads, http.MethodGet, "/space", "space", "Show whether the space is a story", a.space)
	register(routes, access.Changes, http.MethodPatch, "/space", "mark", "Mark the space as a story, or unmark it", a.mark)
	register(routes, access.Reads, http.MethodGet, "/receipts/{id}", "receipt", "Show what was done for a chat request", a.receipt)
	register(routes, access.Computes, http.MethodPost, "/embeddings", "embed", "Embed texts, in OpenAI's shape", a.embed)
	register(routes, access.Reads, http.MethodGet, "/changes", "follow", "Stream the change log as server-sent events", (&feed{api: a}).open)
	a.importRoutes(routes)
	a.exportRoutes(routes)
	a.noteRoutes(routes)
	a.ruleRoutes(routes)
	a.sharedRoutes(routes)
	a.metricsRoute(routes)
	return checked(mux)
}

// Serves reports whether a request is for the API.
func Serves(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, base+"/") || strings.HasPrefix(r.URL.Path, "/hamr/openapi") || r.URL.Path == metricsPath
}

// body wraps a request's or a reply's JSON for huma.
type body[T any] struct{ Body T }

func register[I, O any](routes huma.API, need access.Need, method, path, id, summary string, handle func(context.Context, *I) (*O, error)) {
	// checked applies the limits.
	huma.Register(routes, huma.Operation{
		Method: method, Path: base + path, OperationID: id, Summary: summary, MaxBodyBytes: -1, BodyReadTimeout: -1,
		Middlewares: huma.Middlewares{needing(need)},
	}, handle)
}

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

// problem maps an error of the engine to a status.
func (a *api) problem(ctx context.Context, err error) *huma.ErrorModel {
	status := http.StatusInternalServerError
	switch {
	case refusalIn(err) != nil:
		status = refusalIn(err).Status
	case errors.Is(err, memory.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, memory.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, engine.ErrRefused):
		status = http.StatusUnprocessableEntity
	case errors.Is(err, engine.ErrNoEmbedder):
		status = http.StatusServiceUnavailable
	case ctx.Err() == nil:
		a.log.Error("an API request failed", "err", err)
	}
	return newProblem(status, err.Error())
}

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

// invalid refuses a field that the schema cannot check.
func invalid(status int, location, message string) error {
	return huma.NewError(status, "validation failed", &huma.ErrorDetail{Location: location, Message: message})
}

// withoutValues keeps a refusal short: huma would quote every wrong value,
// which can be the whole body. It also puts the first cause into the detail,
// which is all that some clients show.
func withoutValues(_ huma.Context, _ string, v any) (any, error) {
	if p, ok := v.(*huma.ErrorModel); ok && len(p.Errors) > 0 {
		p.Errors = p.Errors[:min(len(p.Errors), 20)]
		for _, e := range p.Errors {
			e.Value = nil
		}
		p.Detail = p.Errors[0].Location + ": " + p.Errors[0].Message
	}
	return v, nil
}
