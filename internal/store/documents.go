package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"hamr/internal/memory"
)

func (t *tx) sectionsOf(sc *scope, key string) ([]memory.Memory, error) {
	return t.memories(`WHERE m.scope = ?1 AND m.kind = 'document' AND m.id IN (SELECT id FROM memories INDEXED BY memories_by_conversation
		WHERE scope = ?1 AND conversation = (SELECT id FROM conversations WHERE scope = ?1 AND key = ?2)) ORDER BY m.time, m.id`, sc.id, key)
}

// unforgotten returns the sections that have no tombstone, or are stored all the same.
func (t *tx) unforgotten(sc *scope, stored, sections []memory.Memory) ([]memory.Memory, error) {
	if len(stored) == 0 || sameSections(stored, sections) {
		return sections, nil
	}
	gone := map[memory.Digest]bool{}
	err := t.each(func(rows Row) error {
		var digest memory.Digest
		var raw sql.RawBytes
		err := rows.Scan(&raw)
		copy(digest[:], raw)
		gone[digest] = true
		return err
	}, `SELECT digest FROM tombstones WHERE scope = ? AND kind = 'document'`, sc.id)
	for _, m := range stored {
		delete(gone, m.Digest)
	}
	return slices.DeleteFunc(slices.Clone(sections), func(m memory.Memory) bool { return gone[m.Digest] }), err
}

func sameSections(a, b []memory.Memory) bool {
	return slices.EqualFunc(a, b, func(a, b memory.Memory) bool { return a.Name == b.Name && a.Text == b.Text })
}

// PutDocument implements memory.Documents.
func (s *Store) PutDocument(ctx context.Context, name memory.Scope, key string, given []memory.Memory) (result memory.DocumentResult, err error) {
	var stored, sections []memory.Memory
	compare := func(t *tx, sc *scope) (err error) {
		if stored, err = t.sectionsOf(sc, key); err == nil {
			sections, err = t.unforgotten(sc, stored, given)
		}
		result = memory.DocumentResult{Sections: len(sections), Unchanged: sameSections(stored, sections)}
		return err
	}
	// Look before taking the write lock: most files of a folder have not changed.
	if err := s.read(ctx, name, compare); err != nil || result.Unchanged {
		return result, err
	}
	err = s.change(ctx, name, func(t *tx, sc *scope) error {
		if err := compare(t, sc); err != nil || result.Unchanged {
			return err
		}
		conversation, err := (&appender{tx: t, scope: sc}).conversation(memory.Conversation{Key: key})
		if err != nil {
			return err
		}
		result.Replaced = len(stored) > 0
		return t.revise(sc, replacement(stored, sections, conversation))
	})
	return result, err
}

// replacement returns what turns the stored sections into the given ones.
func replacement(stored, sections []memory.Memory, conversation memory.ID) *memory.Revision {
	r, gone, byWords := new(memory.Revision), map[memory.ID]bool{}, map[[2]string][]memory.Memory{}
	for _, m := range stored {
		words := [2]string{m.Name, m.Text}
		gone[m.ID], byWords[words] = true, append(byWords[words], m)
	}
	for i, m := range sections {
		words := [2]string{m.Name, m.Text}
		m.ID, m.Conversation.ID = memory.ID(-1-i), conversation
		if len(byWords[words]) > 0 {
			m, byWords[words] = byWords[words][0], byWords[words][1:]
			m.Time = sections[i].Time
			delete(gone, m.ID)
		}
		r.Put = append(r.Put, m)
	}
	r.Removed = slices.Collect(maps.Keys(gone))
	if len(gone) > 0 {
		// They leave no tombstones: a later edition may have them again.
		r.Erased, r.Moved, r.Queued = r.Removed, true, []memory.Job{{Work: memory.Scrubbing}}
	}
	return r
}

// PruneDocuments implements memory.Documents.
func (s *Store) PruneDocuments(ctx context.Context) error {
	scopes, err := s.Backlog(ctx, memory.Scrubbing)
	for i := 0; i < len(scopes) && err == nil; i++ {
		err = s.change(ctx, scopes[i], func(t *tx, sc *scope) error {
			var pruned bool
			err := t.each(into(&pruned), `DELETE FROM conversations WHERE scope = ?1 AND substr(key, 1, length(?2)) = ?2 AND NOT EXISTS
				(SELECT true FROM memories INDEXED BY memories_by_conversation WHERE scope = ?1 AND conversation = conversations.id) RETURNING true`, sc.id, memory.DocumentPrefix)
			if err != nil || !pruned {
				return err
			}
			// Another process may be scrubbing already, and would end the job as it stands.
			if err := t.log(sc, "revised", 0); err != nil {
				return err
			}
			return t.queue(sc, memory.Job{Work: memory.Scrubbing})
		})
	}
	return err
}
