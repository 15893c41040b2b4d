package engine

import (
	"cmp"
	"context"

	"hamr/internal/memory"
)

// Keys returns the store's keys, which belong to no scope.
func (e *Engine) Keys() memory.Keys { return keys{e.store, e} }

type keys struct {
	memory.Keys
	e *Engine
}

// FindKey does not keep a chat waiting for a database that is known to be down.
func (k keys) FindKey(ctx context.Context, id string) (memory.Key, error) {
	ctx, cancel := k.e.patient(ctx, loadPatience)
	defer cancel()
	key, err := k.Keys.FindKey(ctx, id)
	if err != nil && ctx.Err() != nil {
		err = cmp.Or(k.e.Down(), err)
	}
	return key, err
}
