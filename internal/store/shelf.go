package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"hamr/internal/memory"
)

// Shelve implements memory.Store. A transaction that has the write lock is never tried again.
func (s *Store) Shelve(ctx context.Context, name memory.Scope, do func(memory.Shelf)) error {
	return s.change(ctx, name, func(t *tx, sc *scope) error {
		sh := &shelf{t: t, sc: sc}
		do(sh)
		return sh.err
	})
}

// shelf implements memory.Shelf.
type shelf struct {
	t   *tx
	sc  *scope
	err error
}

// each and exec give a query the scope as ?1.
func (s *shelf) each(scan func(Row) error, query string, args ...any) {
	if s.err == nil {
		s.err = s.t.each(scan, query, append([]any{s.sc.id}, args...)...)
	}
}

func (s *shelf) exec(query string, args ...any) {
	if s.err == nil {
		s.err = s.t.exec(query, append([]any{s.sc.id}, args...)...)
	}
}

func (s *shelf) one(query string, args ...any) (m memory.Memory) {
	s.each(func(rows Row) (err error) {
		m, err = scanMemory(rows)
		return err
	}, query+` LIMIT 1`, args...)
	return m
}

const (
	selectMemories   = `SELECT ` + memoryColumns + ` FROM ` + memoryTables + ` WHERE m.scope = ?1 AND `
	selectTombstones = `SELECT ` + tombstoneColumns + ` FROM tombstones WHERE scope = ?1 AND `
	// Without the hint, SQLite may go through all of a kind.
	selectInConversation = `SELECT ` + memoryColumns + ` FROM memories m INDEXED BY memories_by_conversation
		LEFT JOIN conversations c ON c.scope = m.scope AND c.id = m.conversation WHERE m.scope = ?1 AND m.conversation = ?2 AND m.kind = ?3`
)

func (s *shelf) Story() bool { return s.sc.story }

func (s *shelf) Get(id memory.ID) memory.Memory {
	return s.one(selectMemories+`m.id = ?2 UNION ALL `+selectTombstones+`id = ?2`, id)
}

func (s *shelf) Like(m *memory.Memory, after memory.ID) memory.Memory {
	at := microsOrZero(m.Time)
	switch {
	case m.Kind == memory.Fact:
		const same = `kind = 'fact' AND digest = ?2 AND ?3 IN (0, time)`
		// The plus keeps SQLite on the index of digests.
		return s.one(selectMemories+`m.id = (SELECT min(+id) FROM memories WHERE scope = ?1 AND `+same+`)
			UNION ALL `+selectTombstones+`id = (SELECT min(+id) FROM tombstones WHERE scope = ?1 AND `+same+`)`, m.Digest[:], at)
	case m.Key != "":
		return s.one(selectMemories+`m.conversation = ?2 AND m.key = ?3`, m.Conversation.ID, m.Key)
	}
	return s.one(selectInConversation+` AND m.id > ?4 AND m.digest = ?5 AND ?6 IN (0, m.time) AND ?7 IN (-1, m.parent) ORDER BY m.id`,
		m.Conversation.ID, m.Kind, after, m.Digest[:], at, m.Parent)
}

func (s *shelf) Twin(m *memory.Memory) (found bool) {
	s.each(into(&found), `SELECT true FROM memories INDEXED BY memories_erased WHERE scope = ?1 AND erased > 0 AND digest = ?2
		AND ?3 <= erased AND abs(time - ?3) <= ?4 LIMIT 1`, m.Digest[:], m.Time.UnixMicro(), (10 * time.Minute).Microseconds())
	return found
}

func (s *shelf) Newest(kind memory.Kind, conversation memory.ID) memory.Memory {
	if conversation == 0 {
		return s.one(selectMemories+`m.kind = ?2 ORDER BY m.id DESC`, kind)
	}
	return s.one(selectInConversation+` ORDER BY m.id DESC`, conversation, kind)
}

func (s *shelf) MadeFrom(kind memory.Kind, sources []memory.Source) (made []memory.Memory) {
	ids := (&memory.Memory{Facets: memory.Facets{Sources: sources}}).Origins()[1:]
	s.each(func(rows Row) error {
		m, err := scanMemory(rows)
		if m.Kind == kind && slices.ContainsFunc(m.Sources, func(s memory.Source) bool { return slices.Contains(ids, s.Message) }) {
			made = append(made, m)
		}
		return err
	}, selectMemories+`m.id IN (SELECT memory FROM sources WHERE scope = ?1 AND message IN (SELECT value FROM json_each(?2))) ORDER BY m.id`, list(ids))
	return made
}

func (s *shelf) Conversation(c memory.Conversation) memory.Conversation {
	if c.Key == "" {
		var named bool
		s.exec(`INSERT OR IGNORE INTO conversations VALUES (?1, ?2, NULL)`, c.ID)
		s.each(into(&named), `SELECT key IS NOT NULL FROM conversations WHERE scope = ?1 AND id = ?2`, c.ID)
		s.pass(c.ID)
		if !named {
			return c
		}
		c.Key = c.ID.String() // another has its id
	}
	c.ID = 0
	s.each(into(&c.ID), `SELECT id FROM conversations WHERE scope = ?1 AND key = ?2`, c.Key)
	if c.ID == 0 {
		c.ID = s.sc.nextID()
		s.exec(`INSERT INTO conversations VALUES (?1, ?2, ?3)`, c.ID, c.Key)
	}
	return c
}

// pass takes the scope's counter far past an id from elsewhere, where counting goes on too.
func (s *shelf) pass(id memory.ID) {
	const far = 1 << 32
	if s.sc.lastID < id+far {
		s.sc.lastID = id + 2*far + rand.N[memory.ID](256*far)
	}
}

func (s *shelf) Add(r *memory.Record, export memory.ID) {
	if r.ID == 0 {
		r.ID = s.sc.nextID()
	} else {
		s.pass(r.ID)
	}
	if r.Status == memory.Forgotten && r.Conversation.ID == 0 {
		s.exec(`INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4, ?5)`, r.ID, r.Kind, r.Time.UnixMicro(), r.Digest[:])
		return
	}
	change := "revised" // a draft that is under way could make it too
	if r.Kind == memory.Message || r.Kind == memory.Document {
		change = "stored"
	}
	if s.err == nil {
		s.err = s.t.put(s.sc, &r.Memory)
	}
	if s.err == nil {
		s.err = s.t.log(s.sc, change, r.ID)
	}
	queue := func(work memory.Work, queued int64) {
		restored := export
		if slices.Contains(r.Waits, work) {
			restored = 0
		}
		s.exec(`INSERT OR REPLACE INTO jobs (scope, kind, subject, queued, restored) VALUES (?1, ?2, ?3, ?4, ?5)`, work, r.ID, queued, restored)
	}
	if r.Status == memory.Forgotten {
		return
	}
	queue(memory.Consolidating, s.sc.lastChange)
	if r.Searchable() {
		queue(memory.Embedding, r.Time.UnixMicro())
	}
}

func (s *shelf) Revise(r *memory.Revision) {
	if s.err == nil {
		s.err = s.t.revise(s.sc, r)
	}
}

func (s *shelf) Hold(d time.Duration) {
	s.exec(`UPDATE scopes SET held_until = ?2 WHERE scope = ?1`, time.Now().Add(d).UnixMicro()-1)
}

func (s *shelf) Settle(export memory.ID) {
	s.exec(`DELETE FROM jobs WHERE scope = ?1 AND kind = 'consolidate' AND restored = ?2 AND restored != 0`, export)
}

func (s *shelf) Unsettle(ids ...memory.ID) {
	s.exec(`UPDATE jobs SET restored = 0 WHERE scope = ?1 AND kind IN ('consolidate', 'embed') AND subject IN (SELECT value FROM json_each(?2))`, list(ids))
}
