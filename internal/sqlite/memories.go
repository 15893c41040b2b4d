package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"time"

	"hamr/internal/memory"
)

const (
	memoryColumns = `m.id, m.kind, m.text, m.time, m.status, m.importance, m.conversation, coalesce(c.key, ''),
		m.parent, coalesce(m.key, ''), m.role, m.name, m.model, m.partial, m.digest`
	memoryTables = `memories m LEFT JOIN conversations c ON c.scope = m.scope AND c.id = m.conversation`
)

// scanMemory reads memoryColumns, then any further columns into more.
func scanMemory(rows *sql.Rows, more ...any) (m memory.Memory, err error) {
	var micros int64
	var digest sql.RawBytes
	err = rows.Scan(append([]any{
		(*int64)(&m.ID), (*string)(&m.Kind), &m.Text, &micros, (*string)(&m.Status), &m.Importance,
		(*int64)(&m.Conversation.ID), &m.Conversation.Key, (*int64)(&m.Parent), &m.Key,
		(*string)(&m.Role), &m.Name, &m.Model, &m.Partial, &digest,
	}, more...)...)
	m.Time = time.UnixMicro(micros).UTC()
	copy(m.Digest[:], digest)
	return m, err
}

// memories returns the rows that the clause, on alias m, selects.
func (t *tx) memories(clause string, args ...any) (found []memory.Memory, err error) {
	err = t.each(func(rows *sql.Rows) error {
		m, err := scanMemory(rows)
		found = append(found, m)
		return err
	}, `SELECT `+memoryColumns+` FROM `+memoryTables+` `+clause, args...)
	return found, err
}

// Append implements memory.Store.
func (s *Store) Append(ctx context.Context, name memory.Scope, batch memory.Batch) (result memory.Appended, err error) {
	err = s.change(ctx, name, func(t *tx, sc *scope) error {
		a := appender{tx: t, scope: sc}
		if batch.Receipt != nil {
			if done, err := t.hasReceipt(sc, batch.Receipt.ID); done || err != nil {
				return err
			}
		}
		for _, thread := range batch.Threads {
			if err := a.thread(thread); err != nil {
				return err
			}
		}
		for id, status := range batch.Statuses {
			if err := t.exec(`UPDATE memories SET status = ? WHERE scope = ? AND id = ?`, status, sc.id, id); err != nil {
				return err
			}
			if err := t.log(sc, "status", id); err != nil {
				return err
			}
		}
		result = a.Appended
		if batch.Receipt == nil {
			return nil
		}
		return t.insertReceipt(sc, batch.Receipt, cmp.Or(a.lastUser, batch.Receipt.Message))
	})
	if err != nil {
		return memory.Appended{}, err
	}
	return result, nil
}

// appender stores the threads of one batch.
type appender struct {
	*tx
	*scope
	memory.Appended
	lastUser memory.ID
}

func (a *appender) thread(thread memory.Thread) error {
	if len(thread.Messages) == 0 {
		return nil
	}
	conversation, err := a.conversation(thread.Conversation)
	if err != nil {
		return err
	}
	parent := thread.Parent
	if parent == memory.Latest {
		parent = 0
		err := a.each(into(&parent), `SELECT id FROM memories WHERE scope = ? AND conversation = ? ORDER BY id DESC LIMIT 1`, a.id, conversation)
		if err != nil {
			return err
		}
	}
	for _, m := range thread.Messages {
		m.Conversation.ID, m.Parent = conversation, parent
		if parent, err = a.message(&m); err != nil {
			return err
		}
		a.First, a.Last = min(cmp.Or(a.First, parent), parent), max(a.Last, parent)
		if m.Role == memory.User {
			a.lastUser = parent
		}
	}
	return nil
}

func (a *appender) conversation(c memory.Conversation) (memory.ID, error) {
	if c.ID == 0 && c.Key != "" {
		if err := a.each(into(&c.ID), `SELECT id FROM conversations WHERE scope = ? AND key = ?`, a.id, c.Key); err != nil {
			return 0, err
		}
	}
	if c.ID != 0 {
		return c.ID, nil
	}
	c.ID = a.nextID()
	return c.ID, a.exec(`INSERT INTO conversations VALUES (?, ?, nullif(?, ''))`, a.id, c.ID, c.Key)
}

// message stores m unless it is there already, and returns its id either way.
func (a *appender) message(m *memory.Memory) (id memory.ID, err error) {
	if m.Key != "" {
		err = a.each(into(&id), `SELECT id FROM memories WHERE scope = ? AND conversation = ? AND key = ?`, a.id, m.Conversation.ID, m.Key)
	} else {
		// Children are younger than their parent, which keeps this scan short.
		err = a.each(into(&id), `SELECT id FROM memories INDEXED BY memories_by_conversation
			WHERE scope = ?1 AND conversation = ?2 AND id > ?3 AND parent = ?3 AND digest = ?4 LIMIT 1`,
			a.id, m.Conversation.ID, m.Parent, m.Digest[:])
	}
	if id != 0 || err != nil {
		a.Skipped++
		return id, err
	}
	a.Stored++
	id = a.nextID()
	err = a.exec(`INSERT INTO memories (scope, id, kind, time, status, importance, conversation, parent, key, role, name, model, partial, digest, text)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?)`,
		a.id, id, m.Kind, m.Time.UnixMicro(), m.Status, m.Importance, m.Conversation.ID, m.Parent, m.Key, m.Role, m.Name, m.Model, m.Partial, m.Digest[:], m.Text)
	if err != nil {
		return 0, err
	}
	if err := a.exec(`INSERT INTO jobs (scope, kind, subject, queued) VALUES (?, 'embed', ?, ?)`, a.id, id, m.Time.UnixMicro()); err != nil {
		return 0, err
	}
	return id, a.log(a.scope, "stored", id)
}

// List implements memory.Store.
func (s *Store) List(ctx context.Context, name memory.Scope, filter memory.Filter) (found []memory.Memory, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		clause, args := `WHERE m.scope = ? AND m.id < ?`, []any{sc.id, cmp.Or(filter.Before, math.MaxInt64)}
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
		return t.each(func(rows *sql.Rows) error {
			var kind memory.Kind
			var n int
			err := rows.Scan(&kind, &n)
			counts.Kinds[kind] = n
			return err
		}, `SELECT kind, count(*) FROM memories WHERE scope = ? GROUP BY kind`, sc.id)
	})
	return counts, err
}
