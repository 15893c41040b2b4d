package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"
	"unsafe"

	"hamr/internal/memory"
)

func decodeVectors(scales, data []byte) memory.Vectors {
	v := memory.Vectors{Scales: make([]float32, len(scales)/4), Values: make([]int8, len(data))}
	_, _ = binary.Decode(scales, binary.LittleEndian, v.Scales) // cannot fail: the length was just taken from the input
	copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.Values))), len(data)), data)
	return v
}

// queueEmbedding also ends any lease on the job.
func (t *tx) queueEmbedding(sc *scope, m *memory.Memory) error {
	return t.exec(`INSERT OR REPLACE INTO jobs (scope, kind, subject, queued) VALUES (?, 'embed', ?, ?)`, sc.id, m.ID, m.Time.UnixMicro())
}

// unleased selects the jobs that are free at ?1. A lease that ends later than any could, at ?2, was taken before the clock was set back.
const unleased = `kind = 'embed' AND leased_until NOT BETWEEN ?1 AND ?2`

// Claim implements memory.Store.
func (s *Store) Claim(ctx context.Context, now time.Time, lease time.Duration, limit int) (name memory.Scope, claimed []memory.Memory, err error) {
	// Look before taking the write lock: most calls find nothing.
	var id int64
	err = s.view(ctx, func(t *tx) error {
		return t.each(into(&id, &name.User, &name.Space), `SELECT scope, user, space FROM scopes
			WHERE scope = (SELECT scope FROM jobs WHERE `+unleased+` ORDER BY queued DESC LIMIT 1)`, now.UnixMicro()+1, now.Add(10*lease).UnixMicro())
	})
	if err != nil || id == 0 {
		return name, nil, err
	}
	// The inner limit keeps a small scope from scanning a large one's backlog.
	claimed, err = s.claim(ctx, name, now, lease, limit, `SELECT subject FROM (SELECT * FROM jobs WHERE `+unleased+` ORDER BY queued DESC LIMIT 4 * ?4) AS newest
		WHERE scope = ?3 ORDER BY queued DESC LIMIT ?4`)
	return name, claimed, err
}

// ClaimIn implements memory.Store.
func (s *Store) ClaimIn(ctx context.Context, name memory.Scope, now time.Time, lease time.Duration, limit int) ([]memory.Memory, error) {
	return s.claim(ctx, name, now, lease, limit, `SELECT subject FROM jobs WHERE scope = ?3 AND `+unleased+` ORDER BY subject DESC LIMIT ?4`)
}

// claim leases the jobs whose subjects a query selects.
func (s *Store) claim(ctx context.Context, name memory.Scope, now time.Time, lease time.Duration, limit int, subjects string) (claimed []memory.Memory, err error) {
	err = s.transact(ctx, within(name, func(t *tx, sc *scope) error {
		claimed, err = t.memories(`WHERE m.scope = ?3 AND m.id IN (`+subjects+`) ORDER BY m.time DESC, m.id DESC`,
			now.UnixMicro()+1, now.Add(10*lease).UnixMicro(), sc.id, limit)
		for i := 0; i < len(claimed) && err == nil; i++ {
			err = t.exec(`UPDATE jobs SET leased_until = ? WHERE scope = ? AND kind = 'embed' AND subject = ?`, now.Add(lease).UnixMicro(), sc.id, claimed[i].ID)
		}
		return err
	}))
	return claimed, err
}

// SaveVectors implements memory.Store.
func (s *Store) SaveVectors(ctx context.Context, name memory.Scope, embedder string, vectors map[memory.ID]memory.Vectors) error {
	return s.change(ctx, name, func(t *tx, sc *scope) error {
		for id, v := range vectors {
			// Vectors of a text that has changed since it was claimed must not come back.
			var leased, restored bool
			err := t.each(into(&leased, &restored), `DELETE FROM jobs WHERE scope = ? AND kind = 'embed' AND subject = ? AND leased_until > 0 RETURNING true, restored != 0`, sc.id, id)
			if err != nil {
				return err
			}
			if !leased {
				continue
			}
			// Slices of fixed-size numbers always encode.
			scales, _ := binary.Append(nil, binary.LittleEndian, v.Scales)
			data, _ := binary.Append(nil, binary.LittleEndian, v.Values)
			err = t.exec(`INSERT OR REPLACE INTO vectors SELECT scope, id, ?, coalesce(?, x''), coalesce(?, x'') FROM memories WHERE scope = ? AND id = ?`,
				embedder, scales, data, sc.id, id)
			if err != nil {
				return err
			}
			note := t.touch
			if restored { // its facts and its episode came with it
				note = t.log
			}
			if err := note(sc, "embedded", id); err != nil {
				return err
			}
		}
		return nil
	})
}

// Requeue implements memory.Store.
func (s *Store) Requeue(ctx context.Context, embedder string) error {
	// Two ranges of the index, where <> would read all of it.
	const stale = `(embedder < ?1 OR embedder > ?1)`
	scopes, err := s.scopes(ctx, `scope IN (SELECT scope FROM vectors WHERE `+stale+`)`, embedder)
	requeue := func(t *tx, sc *scope) error {
		return t.exec(`INSERT OR IGNORE INTO jobs (scope, kind, subject, queued) SELECT m.scope, 'embed', m.id, m.time
			FROM vectors v JOIN memories m ON m.scope = v.scope AND m.id = v.memory WHERE v.scope = ?2 AND `+stale, embedder, sc.id)
	}
	for some := range slices.Chunk(scopes, 20) {
		err = cmp.Or(err, s.write(ctx, func(t *tx) (err error) {
			for i := 0; i < len(some) && err == nil; i++ {
				err = within(some[i], requeue)(t)
			}
			return err
		}))
	}
	return err
}

// Waiting implements memory.Store.
func (s *Store) Waiting(ctx context.Context, name memory.Scope, first, last memory.ID) (n int, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		n, err = t.waiting(sc, first, last)
		return err
	})
	return n, err
}

func (t *tx) waiting(sc *scope, first, last memory.ID) (n int, err error) {
	err = t.each(into(&n), `SELECT count(*) FROM jobs WHERE scope = ? AND kind = 'embed' AND subject BETWEEN ? AND ?`, sc.id, first, last)
	return n, err
}
