package engine

import (
	"context"

	"hamr/internal/memory"
)

// Keys returns the store's keys, which belong to no scope.
func (e *Engine) Keys() memory.Keys { return keys{e.store, e} }

// keys does not keep a chat waiting for a database that is down.
type keys struct {
	memory.Keys
	e *Engine
}

func (k keys) FindKey(ctx context.Context, id string) (memory.Key, error) {
	ctx, cancel := k.e.patient(ctx, storePatience)
	defer cancel()
	return k.Keys.FindKey(ctx, id)
}
