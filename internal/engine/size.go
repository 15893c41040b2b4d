package engine

import (
	"context"

	"hamr/internal/memory"
)

// Size returns the bytes of text in a scope or, if it names no space, in all of its user's. A chat may be waiting.
func (e *Engine) Size(ctx context.Context, scope memory.Scope) (total int64, err error) {
	ctx, cancel := e.patient(ctx, commitPatience)
	defer cancel()
	scopes := []memory.Scope{scope}
	if scope.Space == "" {
		scopes, err = e.store.Spaces(ctx, scope.User)
	}
	for i := 0; i < len(scopes) && err == nil; i++ {
		var bytes int64
		bytes, err = e.store.Size(ctx, scopes[i])
		total += bytes
	}
	return total, err
}
