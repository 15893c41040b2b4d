package store

import (
	"cmp"
	"context"

	"hamr/internal/memory"
)

func (t *tx) keys(clause string, args ...any) (found []memory.Key, err error) {
	err = t.each(func(rows Row) error {
		var k memory.Key
		var created int64
		err := rows.Scan(&k.ID, &k.Hash, &k.Kind, &k.User, &k.ReadOnly, &k.Label, &created)
		k.Created = timeOrZero(created)
		found = append(found, k)
		return err
	}, `SELECT id, hash, kind, user, read_only, label, created FROM api_keys `+clause, args...)
	return found, err
}

func (t *tx) findKey(id string) (memory.Key, error) {
	found, err := t.keys(`WHERE id = ?`, id)
	if len(found) == 0 || err != nil {
		return memory.Key{}, cmp.Or(err, memory.ErrNotFound)
	}
	return found[0], nil
}

// AddKey implements memory.Store.
func (s *Store) AddKey(ctx context.Context, k memory.Key) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`INSERT INTO api_keys VALUES (?, ?, ?, ?, ?, ?, ?)`, k.ID, k.Hash, k.Kind, k.User, k.ReadOnly, k.Label, k.Created.UnixMicro())
	})
}

// FindKey implements memory.Store.
func (s *Store) FindKey(ctx context.Context, id string) (k memory.Key, err error) {
	err = s.view(ctx, func(t *tx) (err error) {
		k, err = t.findKey(id)
		return err
	})
	return k, err
}

// ListKeys implements memory.Store.
func (s *Store) ListKeys(ctx context.Context) (all []memory.Key, err error) {
	err = s.view(ctx, func(t *tx) (err error) {
		all, err = t.keys(`ORDER BY created, id`)
		return err
	})
	return all, err
}

// RevokeKey implements memory.Store.
func (s *Store) RevokeKey(ctx context.Context, id string) error {
	return s.write(ctx, func(t *tx) error {
		if _, err := t.findKey(id); err != nil {
			return err
		}
		return t.exec(`DELETE FROM api_keys WHERE id = ?`, id)
	})
}
