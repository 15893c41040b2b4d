package engine

import "hamr/internal/memory"

// Keys returns the store's keys, which belong to no scope.
func (e *Engine) Keys() memory.Keys { return e.store }
