package sqlite

import (
	"context"
	"maps"
	"slices"

	"hamr/internal/memory"
)

func (t *tx) sectionsOf(sc *scope, key string) ([]memory.Memory, error) {
	return t.memories(`WHERE m.scope = ?1 AND m.kind = 'document' AND m.id IN (SELECT id FROM memories INDEXED BY memories_by_conversation
		WHERE scope = ?1 AND conversation = (SELECT id FROM conversations WHERE scope = ?1 AND key = ?2)) ORDER BY m.time, m.id`, sc.id, key)
}

// PutDocument implements memory.Documents.
func (s *Store) PutDocument(ctx context.Context, name memory.Scope, key string, sections []memory.Memory) (result memory.DocumentResult, err error) {
	// Look before taking the write lock: most files of a folder have not changed.
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		stored, err := t.sectionsOf(sc, key)
		same := slices.EqualFunc(stored, sections, func(a, b memory.Memory) bool { return a.Name == b.Name && a.Text == b.Text })
		result = memory.DocumentResult{Sections: len(stored), Unchanged: same || len(stored) > 0 && stored[0].Digest == sections[0].Digest}
		return err
	})
	if err != nil || result.Unchanged {
		return result, err
	}
	err = s.change(ctx, name, func(t *tx, sc *scope) error {
		stored, err := t.sectionsOf(sc, key)
		if err != nil {
			return err
		}
		conversation, err := (&appender{tx: t, scope: sc}).conversation(memory.Conversation{Key: key})
		if err != nil {
			return err
		}
		result = memory.DocumentResult{Sections: len(sections), Replaced: len(stored) > 0}
		r := replacement(stored, sections, conversation)
		r.Number(sc.nextID)
		for _, step := range []func(*scope, *memory.Revision) error{t.erase, t.putAll} {
			if err := step(sc, r); err != nil {
				return err
			}
		}
		if err := t.queue(sc, r.Queued...); err != nil {
			return err
		}
		return t.exec(`UPDATE memories INDEXED BY memories_by_conversation SET digest = ? WHERE scope = ? AND conversation = ? AND kind = 'document'`,
			sections[0].Digest[:], sc.id, conversation)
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
		if m.ID, m.Conversation.ID = memory.ID(-1-i), conversation; len(byWords[words]) > 0 {
			m, byWords[words] = byWords[words][0], byWords[words][1:]
			m.Time = sections[i].Time
			delete(gone, m.ID)
		}
		r.Put = append(r.Put, m)
	}
	if r.Removed = slices.Collect(maps.Keys(gone)); len(gone) > 0 {
		r.Erased, r.Queued = r.Removed, []memory.Job{{Work: memory.Scrubbing}}
	}
	return r
}

// PruneDocuments implements memory.Documents.
func (s *Store) PruneDocuments(ctx context.Context) error {
	scopes, err := s.Backlog(ctx, memory.Scrubbing)
	for i := 0; i < len(scopes) && err == nil; i++ {
		err = s.change(ctx, scopes[i], func(t *tx, sc *scope) error {
			var pruned bool
			err := t.each(into(&pruned), `DELETE FROM conversations WHERE scope = ?1 AND key GLOB ?2 || '*' AND NOT EXISTS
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
