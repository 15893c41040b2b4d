package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hamr/internal/access"
	"hamr/internal/memory"
)

// Refuse answers with a refusal as a problem.
func Refuse(w http.ResponseWriter, refusal *access.Refusal) {
	refusal.SetHeaders(w.Header())
	WriteProblem(w, refusal.Status, refusal.Message)
}

// needing turns away a caller without the rights that a route needs, or who is at a limit.
func needing(need access.Need) func(huma.Context, func(huma.Context)) {
	return func(c huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(c)
		bytes := r.ContentLength
		if r.URL.Path == importPath { // it asks as it goes
			bytes = 1
		}
		if refusal := access.Who(r.Context()).Admit(r.Context(), need, int(bytes)); refusal != nil {
			Refuse(w, refusal)
			return
		}
		next(c)
	}
}

// reach says why the caller may not store so many bytes in a scope that a body or a file names. The engine asks for membership.
func (a *api) reach(ctx context.Context, scope memory.Scope, bytes int) error {
	who := access.Who(ctx)
	if !scope.Shared() && scope.User != who.User && !who.NamesUsers() {
		return &access.Refusal{Status: http.StatusForbidden, Message: "it names another user, and this key acts only for its own"}
	}
	if refusal := who.Room(ctx, scope, bytes); refusal != nil && bytes > 0 {
		return refusal
	}
	return nil
}

// refusalIn returns the refusal that caused an error, or nil.
func refusalIn(err error) *access.Refusal {
	refusal, _ := errors.AsType[*access.Refusal](err)
	return refusal
}

// spared keeps a user's own key from taking the operator's rules.
func spared(ctx context.Context) func(memory.Rule) bool {
	return func(r memory.Rule) bool { return !r.Chat && !access.Who(ctx).NamesUsers() }
}

// Caller says what a request may do.
type Caller struct {
	Kind     memory.KeyKind `json:"kind" enum:"user,front-end,admin" doc:"A trusted peer without a key is an administrator"`
	Key      string         `json:"key,omitempty" doc:"The id of its key, if it has one"`
	ReadOnly bool           `json:"read_only" doc:"It may change nothing in this scope"`
	Locked   bool           `json:"locked" doc:"hamr's own routes need a key from every peer"`
}

func callerOf(who access.Identity) *Caller {
	return &Caller{who.Key.Kind, who.Key.ID, who.ReadOnly != "", who.Locked()}
}
