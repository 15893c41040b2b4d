package store

import (
	"context"

	"hamr/internal/memory"
)

// Size implements memory.Store.
func (s *Store) Size(ctx context.Context, name memory.Scope) (bytes int64, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(into(&bytes), `SELECT (SELECT coalesce(sum(octet_length(text)), 0) FROM memories WHERE scope = ?1)
			+ (SELECT coalesce(sum(octet_length(key) + octet_length(value)), 0) FROM notes WHERE scope = ?1)
			+ (SELECT coalesce(sum(octet_length(text)), 0) FROM rules WHERE scope = ?1)`, sc.id)
	})
	return bytes, err
}
