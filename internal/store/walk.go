package store

import (
	"context"
	"slices"
	"strings"

	"hamr/internal/memory"
)

// tombstoneColumns stand for memoryColumns.
const tombstoneColumns = `id, kind, '', time, 'forgotten', 0.0, 0, '', 0, '', '', '', '', false, digest, 0, 0, '{}'`

// Walk implements memory.Store. No query sorts texts, since SQLite may sort in a file that nothing scrubs.
func (s *Store) Walk(ctx context.Context, name memory.Scope, order memory.Order, visit func(memory.Record) error) error {
	return s.read(ctx, name, func(t *tx, sc *scope) error {
		scan := func(rows Row) error {
			var r memory.Record
			var waits string
			var err error
			if r.Memory, err = scanMemory(rows, &waits); err != nil {
				return err
			}
			for work := range strings.FieldsSeq(waits) {
				r.Waits = append(r.Waits, memory.Work(work))
			}
			slices.Sort(r.Waits)
			return visit(r)
		}
		if order == memory.ToRead {
			return t.walkToRead(sc, scan)
		}
		for _, kind := range []memory.Kind{memory.Message, memory.Document, memory.Fact, memory.Episode, memory.Topic} {
			err := t.each(scan, `SELECT `+memoryColumns+`, coalesce((SELECT string_agg(kind, ' ') FROM jobs
					WHERE scope = ?1 AND kind IN ('consolidate', 'embed') AND subject = m.id AND (restored = 0 OR kind = 'consolidate')), '')
				FROM `+memoryTables+` WHERE m.scope = ?1 AND m.kind = ?2 ORDER BY m.id`, sc.id, kind)
			if err != nil {
				return err
			}
		}
		return t.each(scan, `SELECT `+tombstoneColumns+`, '' FROM tombstones WHERE scope = ? ORDER BY id`, sc.id)
	})
}

func (t *tx) walkToRead(sc *scope, scan func(Row) error) error {
	const told = `scope = ?1 AND status != 'forgotten'`
	for _, query := range []string{
		`SELECT id FROM memories WHERE ` + told + ` AND kind = 'fact' ORDER BY facets ->> '$.claim.attribute' NULLS LAST, status != 'current', time DESC, id`,
		`SELECT id FROM memories WHERE ` + told + ` AND kind IN ('message', 'episode', 'document')
			ORDER BY kind = 'document', min(time) OVER (PARTITION BY conversation), conversation, kind, CASE kind WHEN 'document' THEN time ELSE 0 END, id`,
	} {
		var ids []memory.ID
		err := t.each(onto(&ids), query, sc.id)
		for i := 0; i < len(ids) && err == nil; i++ {
			err = t.each(scan, `SELECT `+memoryColumns+`, '' FROM `+memoryTables+` WHERE m.scope = ? AND m.id = ?`, sc.id, ids[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
