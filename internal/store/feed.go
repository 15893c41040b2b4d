package store

import (
	"context"

	"hamr/internal/memory"
)

// Changes implements memory.Store.
func (s *Store) Changes(ctx context.Context, name memory.Scope, after int64, limit int) (found []memory.Change, last int64, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		found, last = nil, sc.lastChange
		if after >= last {
			return nil
		}
		return t.each(func(rows Row) error {
			var c memory.Change
			err := rows.Scan(&c.Position, &c.What, &c.Subject, &c.Kind, &c.Namespace, &c.Key, &c.Conversation)
			found = append(found, c)
			return err
		}, `SELECT position, c.kind, subject, coalesce(m.kind, CASE WHEN n.id != 0 THEN 'note' WHEN r.id != 0 THEN 'rule' ELSE '' END),
			coalesce(n.namespace, ''), coalesce(n.key, ''), coalesce(n.conversation, r.conversation, '') FROM changes c
			LEFT JOIN notes n ON n.scope = c.scope AND n.id = subject
			LEFT JOIN rules r ON r.scope = c.scope AND r.id = subject
			LEFT JOIN memories m ON m.scope = c.scope AND m.id = subject AND m.status != 'forgotten'
			WHERE c.scope = ? AND position > ? ORDER BY position LIMIT ?`, sc.id, after, limit)
	})
	if err == nil && after != last && (len(found) == 0 || found[0].Position != after+1) {
		return nil, last, memory.ErrPruned
	}
	return found, last, err
}
