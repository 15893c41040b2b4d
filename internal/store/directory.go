package store

import (
	"context"

	"hamr/internal/memory"
)

// Scopes implements memory.Store.
func (s *Store) Scopes(ctx context.Context, user ...string) (all []memory.Usage, err error) {
	only, args := "", []any{}
	if len(user) > 0 {
		only, args = `WHERE user IN ('', ?)`, []any{user[0]}
	}
	err = s.view(ctx, func(t *tx) error {
		return t.each(func(rows Row) error {
			var u memory.Usage
			var last int64
			err := rows.Scan(&u.User, &u.Space, &u.Story, &u.Messages, &u.Empty, &last)
			u.LastTurn = timeOrZero(last)
			all = append(all, u)
			return err
		}, `SELECT user, space, story,
			(SELECT count(*) FROM memories WHERE scope = s.scope AND kind = 'message') -
				(SELECT count(*) FROM memories WHERE scope = s.scope AND erased > 0 AND status = 'forgotten' AND kind = 'message'),
			NOT EXISTS (SELECT true FROM memories WHERE scope = s.scope AND status != 'forgotten')
				AND NOT EXISTS (SELECT true FROM notes WHERE scope = s.scope) AND NOT EXISTS (SELECT true FROM rules WHERE scope = s.scope),
			coalesce((SELECT max(time) FROM receipts WHERE scope = s.scope), 0)
			FROM scopes s `+only+` ORDER BY user, space`, args...)
	})
	return all, err
}

func (t *tx) profile(user string) (memory.Profile, error) {
	p := memory.Profile{User: user}
	err := t.each(into(&p.DisplayName, &p.LinkedTo), `SELECT display_name, linked_to FROM users WHERE user = ?`, user)
	return p, err
}

// Profile implements memory.Store.
func (s *Store) Profile(ctx context.Context, user string) (p memory.Profile, err error) {
	err = s.view(ctx, func(t *tx) error {
		p, err = t.profile(user)
		return err
	})
	return p, err
}

// Profiles implements memory.Store.
func (s *Store) Profiles(ctx context.Context) (all []memory.Profile, err error) {
	err = s.view(ctx, func(t *tx) error {
		return t.each(func(rows Row) error {
			var p memory.Profile
			err := rows.Scan(&p.User, &p.DisplayName, &p.LinkedTo)
			all = append(all, p)
			return err
		}, `SELECT user, display_name, linked_to FROM users ORDER BY user`)
	})
	return all, err
}

// SetProfile implements memory.Store.
func (s *Store) SetProfile(ctx context.Context, user string, edit func(*memory.Profile)) error {
	return s.write(ctx, func(t *tx) error {
		p, err := t.profile(user)
		if err != nil {
			return err
		}
		edit(&p)
		if p.DisplayName == "" && p.LinkedTo == "" {
			return t.exec(`DELETE FROM users WHERE user = ?`, user)
		}
		return t.exec(`INSERT OR REPLACE INTO users VALUES (?, ?, ?)`, user, p.DisplayName, p.LinkedTo)
	})
}

// Extent implements memory.Store.
func (s *Store) Extent(ctx context.Context, name memory.Scope) (memory.Extent, error) {
	x := memory.Extent{Jobs: map[memory.Work]int{memory.Embedding: 0, memory.Consolidating: 0, memory.Scrubbing: 0}}
	err := s.read(ctx, name, func(t *tx, sc *scope) error {
		for work := range x.Jobs {
			var n int
			if err := t.each(into(&n), `SELECT count(*) FROM jobs WHERE scope = ? AND kind = ?`, sc.id, work); err != nil {
				return err
			}
			x.Jobs[work] = n
		}
		return t.each(into(&x.Documents, &x.Notes, &x.Rules), `SELECT count(DISTINCT conversation),
			(SELECT count(*) FROM notes WHERE scope = ?1), (SELECT count(*) FROM rules WHERE scope = ?1) FROM memories INDEXED BY memories_by_kind
			WHERE scope = ?1 AND kind = 'document' AND status != 'forgotten'`, sc.id)
	})
	return x, err
}
