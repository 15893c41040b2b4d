package store

import (
	"cmp"
	"context"
	"database/sql"
	"math/rand/v2"

	"hamr/internal/memory"
)

// scope is a row of scopes. A transaction counts in it and saves it at the end.
type scope struct {
	id         int64
	lastID     memory.ID
	lastChange int64
	story      bool
}

// findScope returns nil if there is no such scope.
func (t *tx) findScope(name memory.Scope) (*scope, error) {
	var sc scope
	err := t.each(into(&sc.id, &sc.lastID, &sc.lastChange, &sc.story),
		`SELECT scope, last_id, last_change, story FROM scopes WHERE user = ? AND space = ?`+t.lock, name.User, name.Space)
	if err != nil || sc.id == 0 {
		return nil, err
	}
	return &sc, nil
}

// change runs do in a write transaction on the scope, creating it if needed.
// The scope's row is locked first, so its changes are numbered in the order of their commits.
func (s *Store) change(ctx context.Context, name memory.Scope, do func(*tx, *scope) error) error {
	return s.transact(ctx, func(t *tx) error {
		sc, err := t.findScope(name)
		if sc == nil && err == nil {
			const tenDigits = 1 << 47 // in base 36, from here to sixteen times as much
			err = t.exec(`INSERT INTO scopes (user, space, last_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
				name.User, name.Space, tenDigits+rand.Int64N(15*tenDigits))
			if err == nil {
				sc, err = t.findScope(name)
			}
		}
		if err != nil {
			return err
		}
		if err := do(t, sc); err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM changes WHERE scope = ? AND position <= ?`, sc.id, sc.lastChange-s.LogSize); err != nil {
			return err
		}
		return t.exec(`UPDATE scopes SET last_id = ?, last_change = ?, story = ? WHERE scope = ?`, sc.lastID, sc.lastChange, sc.story, sc.id)
	})
}

func (sc *scope) nextID() memory.ID {
	sc.lastID++
	return sc.lastID
}

func (t *tx) log(sc *scope, kind string, subject memory.ID) error {
	sc.lastChange++
	return t.exec(`INSERT INTO changes VALUES (?, ?, ?, ?)`, sc.id, sc.lastChange, kind, subject)
}

// touch logs a change to a memory that consolidation must hear of.
func (t *tx) touch(sc *scope, kind string, subject memory.ID) error {
	if err := t.log(sc, kind, subject); err != nil {
		return err
	}
	return t.queue(sc, memory.Job{Work: memory.Consolidating, Subject: subject})
}

// changedSince reports whether the log has a change of these kinds after a
// position, or no longer reaches back to it.
func (t *tx) changedSince(sc *scope, position int64, kinds string) (bool, error) {
	var all, matching int64
	err := t.each(into(&all, &matching), `SELECT count(*), count(*) FILTER (WHERE instr(?, kind) > 0) FROM changes WHERE scope = ? AND position > ?`, kinds, sc.id, position)
	return matching > 0 || all != sc.lastChange-position, err
}

// Follow implements memory.Store. It reads a whole scope in short transactions,
// since a long one would hold up Scrub, and then what changed meanwhile.
func (s *Store) Follow(ctx context.Context, name memory.Scope, after int64, embedder string, visit func(memory.Memory, memory.Vectors)) (position int64, err error) {
	var last memory.ID
	read := func(t *tx, sc *scope, condition string, from int64) error {
		return t.each(func(rows Row) error {
			var scales, data sql.RawBytes
			m, err := scanMemory(rows, &scales, &data)
			last = m.ID
			if err == nil {
				visit(m, decodeVectors(scales, data))
			}
			return err
		}, `SELECT `+memoryColumns+`, v.scales, v.data FROM `+memoryTables+`
			LEFT JOIN vectors v ON v.scope = m.scope AND v.memory = m.id AND v.embedder = ?2
			WHERE m.scope = ?1 AND `+condition, sc.id, embedder, from)
	}
	for more := after == 0; more && err == nil; {
		from := last
		err = s.read(ctx, name, func(t *tx, sc *scope) error {
			after = cmp.Or(after, sc.lastChange)
			return read(t, sc, `m.id > ?3 ORDER BY m.id LIMIT 200`, int64(from))
		})
		more = last != from
	}
	position = after
	if err != nil || after == 0 {
		return position, err
	}
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		if sc.lastChange == after {
			return nil
		}
		if stale, err := t.changedSince(sc, after, "erased story"); stale || err != nil {
			return cmp.Or(err, memory.ErrPruned)
		}
		position = sc.lastChange
		return read(t, sc, `m.id IN (SELECT subject FROM changes WHERE scope = ?1 AND position > ?3) ORDER BY m.id`, after)
	})
	return position, err
}
