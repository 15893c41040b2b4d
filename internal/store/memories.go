package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"hamr/internal/memory"
)

const (
	memoryColumns = `m.id, m.kind, m.text, m.time, m.status, m.importance, m.conversation, coalesce(c.key, ''),
		m.parent, coalesce(m.key, ''), m.role, m.name, m.model, m.partial, m.digest, m.expires, m.erased, m.facets`
	memoryTables = `memories m LEFT JOIN conversations c ON c.scope = m.scope AND c.id = m.conversation`
)

// scanMemory reads memoryColumns, then any further columns into more.
func scanMemory(rows Row, more ...any) (m memory.Memory, err error) {
	var micros, expires, erased int64
	var digest, facets sql.RawBytes
	err = rows.Scan(append([]any{
		(*int64)(&m.ID), (*string)(&m.Kind), &m.Text, &micros, (*string)(&m.Status), &m.Importance,
		(*int64)(&m.Conversation.ID), &m.Conversation.Key, (*int64)(&m.Parent), &m.Key,
		(*string)(&m.Role), &m.Name, &m.Model, &m.Partial, &digest, &expires, &erased, &facets,
	}, more...)...)
	m.Time, m.Expires, m.Erased = time.UnixMicro(micros).UTC(), timeOrZero(expires), timeOrZero(erased)
	copy(m.Digest[:], digest)
	if err == nil && len(facets) > len("{}") {
		err = fastjson.Unmarshal(facets, &m.Facets) // the standard library takes several times as long
	}
	return m, err
}

func timeOrZero(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

func microsOrZero(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// put stores a memory, or replaces all that can change of one.
func (t *tx) put(sc *scope, m *memory.Memory) error {
	facets, err := json.Marshal(m.Facets)
	if err != nil {
		return err
	}
	if m.Kind == memory.Fact || m.Kind == memory.Episode {
		// Rows outlive a source that is dropped, so readers check them.
		err := t.exec(`INSERT OR IGNORE INTO sources SELECT ?, value, ? FROM json_each(?)`, sc.id, m.ID, list(m.Origins()[1:]))
		if err != nil {
			return err
		}
	}
	return t.exec(`INSERT INTO memories (scope, id, kind, time, status, importance, conversation, parent, key, role, name, model, partial, digest, text, expires, erased, facets)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (scope, id) DO UPDATE SET digest = CASE memories.kind WHEN 'fact' THEN excluded.digest ELSE memories.digest END,
			(time, status, importance, name, model, text, expires, erased, facets) =
			(excluded.time, excluded.status, excluded.importance, excluded.name, excluded.model, excluded.text, excluded.expires, excluded.erased, excluded.facets)`,
		sc.id, m.ID, m.Kind, m.Time.UnixMicro(), m.Status, m.Importance, m.Conversation.ID, m.Parent, m.Key, m.Role, m.Name, m.Model, m.Partial, m.Digest[:], m.Text,
		microsOrZero(m.Expires), microsOrZero(m.Erased), string(facets))
}

// memories returns the rows that the clause, on alias m, selects.
func (t *tx) memories(clause string, args ...any) (found []memory.Memory, err error) {
	err = t.each(func(rows Row) error {
		m, err := scanMemory(rows)
		found = append(found, m)
		return err
	}, `SELECT `+memoryColumns+` FROM `+memoryTables+` `+clause, args...)
	return found, err
}

// List implements memory.Store.
func (s *Store) List(ctx context.Context, name memory.Scope, filter memory.Filter) (found []memory.Memory, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		clause, args := `WHERE m.scope = ? AND m.id < ? AND m.status != 'forgotten'`, []any{sc.id, cmp.Or(filter.Before, math.MaxInt64)}
		if filter.Kind != "" {
			clause, args = clause+` AND m.kind = ?`, append(args, filter.Kind)
		}
		found, err = t.memories(clause+` ORDER BY m.id DESC LIMIT ?`, append(args, filter.Limit)...)
		return err
	})
	return found, err
}

// Count implements memory.Store.
func (s *Store) Count(ctx context.Context, name memory.Scope) (memory.Counts, error) {
	counts := memory.Counts{Kinds: map[memory.Kind]int{}}
	err := s.read(ctx, name, func(t *tx, sc *scope) (err error) {
		if counts.Waiting, err = t.waiting(sc, 0, math.MaxInt64); err != nil {
			return err
		}
		return t.each(func(rows Row) error {
			var kind memory.Kind
			var n int
			err := rows.Scan(&kind, &n)
			counts.Kinds[kind] = n
			return err
		}, `SELECT kind, count(*) - CASE kind WHEN 'message' THEN (SELECT count(*) FROM memories WHERE scope = ?1 AND erased > 0 AND status = 'forgotten') ELSE 0 END
			FROM memories WHERE scope = ?1 GROUP BY kind`, sc.id)
	})
	return counts, err
}
