package store

import (
	"context"

	"hamr/internal/memory"
)

// These repeat the expressions of their index.
const (
	setbackTries = `coalesce(facets ->> '$.setback.tries', 0)`
	setbackCause = `coalesce(facets ->> '$.setback.cause', '')`
	unrefined    = `memories m INDEXED BY memories_unrefined
		WHERE kind IN ('episode', 'fact') AND status = 'current' AND facets ->> 'refined' IS NULL AND facets ->> 'own' IS NULL`
)

// NextUnrefined implements memory.Store.
func (s *Store) NextUnrefined(ctx context.Context) (name memory.Scope, id memory.ID, err error) {
	err = s.view(ctx, func(t *tx) error {
		return t.each(into(&name.User, &name.Space, &id), `SELECT user, space, id FROM scopes JOIN
			(SELECT scope, id FROM `+unrefined+` AND `+setbackTries+` < ? ORDER BY `+setbackTries+`, time DESC, scope, id LIMIT 1) AS newest USING (scope)`, memory.MaxTries)
	})
	if err == nil && id == 0 {
		err = memory.ErrNotFound
	}
	return name, id, err
}

// Unrefined implements memory.Store.
func (s *Store) Unrefined(ctx context.Context, name memory.Scope) (map[memory.Setback]int, error) {
	counts := map[memory.Setback]int{}
	return counts, s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(func(rows Row) error {
			var setback memory.Setback
			var n int
			err := rows.Scan(&setback.Tries, &setback.Cause, &n)
			counts[setback] = n
			return err
		}, `SELECT `+setbackTries+`, `+setbackCause+`, count(*) FROM `+unrefined+` AND scope = ? GROUP BY 1, 2`, sc.id)
	})
}
