package store

import (
	"cmp"
	"context"
	"slices"

	"hamr/internal/memory"
)

// Revise implements memory.Store.
func (s *Store) Revise(ctx context.Context, name memory.Scope, revision *memory.Revision) error {
	var r memory.Revision
	err := s.change(ctx, name, func(t *tx, sc *scope) error {
		r = *revision // the transaction may be tried again
		r.Put, r.Queued = slices.Clone(r.Put), slices.Clone(r.Queued)
		conflicts := "status revised erased story"
		if r.Strict {
			conflicts += " stored"
		}
		if stale, err := t.changedSince(sc, r.Position, conflicts); stale || err != nil {
			return cmp.Or(err, memory.ErrConflict)
		}
		for i, m := range r.Put {
			if m.Own && m.Digest == (memory.Digest{}) { // by which a stream that brings it again knows it
				r.Put[i].Digest = memory.DigestOf(memory.Role(m.Kind), m.Text).Keyed(s.key)
			}
		}
		return t.revise(sc, &r)
	})
	if err == nil {
		*revision = r
	}
	return err
}

func (t *tx) revise(sc *scope, r *memory.Revision) error {
	r.Number(sc.nextID)
	for _, step := range []func(*scope, *memory.Revision) error{t.endJobs, t.erase, t.putAll, t.markStory} {
		if err := step(sc, r); err != nil {
			return err
		}
	}
	return t.queue(sc, r.Queued...)
}

func (t *tx) erase(sc *scope, r *memory.Revision) error {
	if len(r.Erased)+len(r.Removed) == 0 {
		return nil
	}
	const these = ` IN (SELECT value FROM json_each(?2))`
	trace := `INSERT OR REPLACE INTO tombstones SELECT scope, id, kind, time, digest FROM memories WHERE scope = ?1 AND id`
	if r.Moved {
		trace = `DELETE FROM tombstones WHERE scope = ?1 AND id`
	}
	for _, query := range []string{trace, `DELETE FROM memories WHERE scope = ?1 AND id`, `DELETE FROM sources WHERE scope = ?1 AND message`} {
		if err := t.exec(query+these, sc.id, list(r.Removed)); err != nil {
			return err
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Erased, r.Removed))))
	for _, query := range []string{
		`DELETE FROM vectors WHERE scope = ?1 AND memory` + these,
		`DELETE FROM jobs WHERE scope = ?1 AND subject` + these,
	} {
		if err := t.exec(query, sc.id, list(all)); err != nil {
			return err
		}
	}
	for _, id := range all {
		if err := t.log(sc, "erased", id); err != nil {
			return err
		}
	}
	return cmp.Or(t.eraseBlocks(sc, r.Erased), t.eraseReviews(sc, r.Erased))
}

func (t *tx) putAll(sc *scope, r *memory.Revision) error {
	for i := range r.Put {
		m := &r.Put[i]
		if err := t.put(sc, m); err != nil {
			return err
		}
		if err := t.log(sc, "revised", m.ID); err != nil {
			return err
		}
		if m.Status == memory.Forgotten || !m.Searchable() {
			continue // what is derived is found through its sources' vectors
		}
		var has bool
		err := t.each(into(&has), `SELECT true FROM vectors WHERE scope = ?1 AND memory = ?2
			UNION ALL SELECT true FROM jobs WHERE scope = ?1 AND kind = 'embed' AND subject = ?2`, sc.id, m.ID)
		if err == nil && !has {
			err = t.queueEmbedding(sc, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) markStory(sc *scope, r *memory.Revision) error {
	if r.Story == nil || *r.Story == sc.story {
		return nil
	}
	sc.story = *r.Story
	if err := t.log(sc, "story", 0); err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM vectors WHERE scope = ?1 AND memory IN (SELECT id FROM memories WHERE scope = ?1 AND role = 'assistant')`, sc.id); err != nil {
		return err
	}
	return t.exec(`INSERT OR REPLACE INTO jobs (scope, kind, subject, queued)
		SELECT scope, 'embed', id, time FROM memories WHERE scope = ?1 AND kind = 'message' AND role = 'assistant' AND status != 'forgotten'
		UNION ALL SELECT scope, 'consolidate', id, ?2 FROM memories WHERE scope = ?1 AND kind = 'message' AND status != 'forgotten'`, sc.id, sc.lastChange)
}

// Story implements memory.Store.
func (s *Store) Story(ctx context.Context, name memory.Scope) (story bool, err error) {
	err = s.read(ctx, name, func(_ *tx, sc *scope) error {
		story = sc.story
		return nil
	})
	return story, err
}
