package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// live follows a condition whose ?2 is now.
const live = ` AND (expires = 0 OR expires > ?2)`

// notes returns those that a clause selects. Its own arguments start at ?2.
func (t *tx) notes(sc *scope, clause string, args ...any) (found []memory.Note, err error) {
	err = t.each(func(rows Row) error {
		var n memory.Note
		var at, expires int64
		err := rows.Scan(&n.ID, &n.Namespace, &n.Key, &n.Conversation, &n.Version, &n.Agent, &at, &expires, &n.JSON, &n.Chat, &n.Author, &n.Value)
		n.Time, n.Expires = timeOrZero(at), timeOrZero(expires)
		found = append(found, n)
		return err
	}, `SELECT id, namespace, key, conversation, version, agent, time, expires, json, chat, author, value FROM notes WHERE scope = ?1 AND `+clause,
		append([]any{sc.id}, args...)...)
	return found, err
}

// namesake returns the stored note with the name of n, or the zero note. It removes one that has expired.
func (s *Store) namesake(t *tx, sc *scope, n memory.Note, now time.Time) (memory.Note, error) {
	found, err := t.notes(sc, `namespace = ?2 AND key = ?3 AND conversation = ?4`, n.Namespace, n.Key, n.Conversation)
	if len(found) == 0 || err != nil {
		return memory.Note{}, err
	}
	if old := found[0]; !old.Expires.IsZero() && !old.Expires.After(now) {
		return memory.Note{}, s.bury(t, sc, old, old.Expires)
	}
	return found[0], nil
}

// putNote gives a note a version, and an id unless it has one.
func (t *tx) putNote(sc *scope, n *memory.Note) error {
	n.Version = strings.ToLower(rand.Text()[:16])
	if n.ID == 0 {
		n.ID = sc.nextID()
	}
	err := t.exec(`INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, x''), ?, ?)`, sc.id, n.ID, n.Namespace, n.Key, n.Conversation,
		append(memory.NoteWords(n.Key), "")[0], n.Version, n.Agent, n.Time.UnixMicro(), microsOrZero(n.Expires), n.JSON, []byte(n.Value), n.Chat, n.Author)
	return cmp.Or(err, t.log(sc, "note", n.ID))
}

func (t *tx) roomForNote(sc *scope) error {
	var count int
	if err := t.each(into(&count), `SELECT count(*) FROM notes WHERE scope = ?`, sc.id); err != nil || count < memory.MaxNotes {
		return err
	}
	return memory.ErrTooManyNotes
}

func (s *Store) noteDigest(n memory.Note) []byte {
	digest := memory.DigestOf(memory.Role(memory.NoteKind), fmt.Sprintf("%q %q %q", n.Conversation, n.Namespace, n.Key)).Keyed(s.key)
	return digest[:]
}

func (t *tx) removeNote(sc *scope, id memory.ID) error {
	return cmp.Or(t.exec(`DELETE FROM notes WHERE scope = ? AND id = ?`, sc.id, id), t.log(sc, "note", id))
}

// bury removes a note, and leaves its tombstone.
func (s *Store) bury(t *tx, sc *scope, n memory.Note, now time.Time) error {
	return cmp.Or(t.removeNote(sc, n.ID),
		t.exec(`INSERT OR REPLACE INTO tombstones VALUES (?, ?, 'note', ?, ?)`, sc.id, n.ID, now.UnixMicro(), s.noteDigest(n)))
}

// Notes implements memory.Store.
func (s *Store) Notes(ctx context.Context, name memory.Scope, f memory.NoteFilter, after memory.Note, now time.Time) (found []memory.Note, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) (err error) {
		switch {
		case f.ID != 0:
			found, err = t.notes(sc, `id = ?3`+live, now.UnixMicro(), f.ID)
		case f.Namespace != "" && f.Key != "" && !f.Everywhere:
			found, err = t.notes(sc, `namespace = ?3 AND key = ?4 AND conversation = ?5`+live, now.UnixMicro(), f.Namespace, f.Key, f.Conversation)
		default:
			found, err = t.notes(sc, `(namespace, key, conversation) > (?3, ?4, ?5) AND (?6 OR conversation = ?7) AND ?8 IN ('', namespace)
				AND ?9 IN ('', key) AND substr(key, 1, length(?10)) = ?10`+live+` ORDER BY namespace, key, conversation LIMIT ?11`,
				now.UnixMicro(), after.Namespace, after.Key, after.Conversation, f.Everywhere, f.Conversation, f.Namespace, f.Key, f.Prefix, f.Limit)
		}
		return err
	})
	return found, err
}

// NotesFor implements memory.Store.
func (s *Store) NotesFor(ctx context.Context, name memory.Scope, conversations, words []string, ids []memory.ID, now time.Time) (found []memory.Note, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) (err error) {
		var some bool
		if err := t.each(into(&some), `SELECT true FROM notes WHERE scope = ? LIMIT 1`, sc.id); !some {
			return err
		}
		found, err = t.notes(sc, `id IN (
			SELECT id FROM notes INDEXED BY notes_by_word WHERE scope = ?1 AND conversation IN (SELECT value FROM json_each(?3) WHERE value != '')
			UNION SELECT id FROM notes INDEXED BY notes_by_word WHERE scope = ?1 AND conversation = '' AND word IN (SELECT value FROM json_each(?4))
			UNION SELECT value FROM json_each(?5))`+live+` ORDER BY time DESC, id DESC`, now.UnixMicro(), texts(conversations), texts(words), list(ids))
		return err
	})
	return found, err
}

// SetNote implements memory.Store.
func (s *Store) SetNote(ctx context.Context, name memory.Scope, n memory.Note, condition memory.NoteCondition) (memory.Note, error) {
	err := s.change(ctx, name, func(t *tx, sc *scope) error {
		old, err := s.namesake(t, sc, n, n.Time)
		n.ID = old.ID
		if err == nil && !condition.Holds(old) {
			return memory.ErrPrecondition
		}
		if err == nil && old.ID == 0 {
			err = t.roomForNote(sc)
		}
		if err != nil {
			return err
		}
		return t.putNote(sc, &n)
	})
	return n, err
}

// DeleteNote implements memory.Store.
func (s *Store) DeleteNote(ctx context.Context, name memory.Scope, named memory.Note, condition memory.NoteCondition, now time.Time) error {
	return s.change(ctx, name, func(t *tx, sc *scope) error {
		switch old, err := s.namesake(t, sc, named, now); {
		case err != nil:
			return err
		case !condition.Holds(old):
			return memory.ErrPrecondition
		case old.ID == 0:
			return memory.ErrNotFound
		default:
			return s.bury(t, sc, old, now)
		}
	})
}

// ExpireNotes implements memory.Store.
func (s *Store) ExpireNotes(ctx context.Context, now time.Time) error {
	var due []memory.Scope
	err := s.view(ctx, func(t *tx) error {
		return t.each(func(rows Row) error {
			due = append(due, memory.Scope{})
			return rows.Scan(&due[len(due)-1].User, &due[len(due)-1].Space)
		}, `SELECT user, space FROM scopes WHERE scope IN (SELECT scope FROM notes WHERE expires > 0 AND expires <= ?)`, now.UnixMicro())
	})
	for _, name := range due {
		err = errors.Join(err, s.change(ctx, name, func(t *tx, sc *scope) error {
			expired, err := t.notes(sc, `expires > 0 AND expires <= ?2`, now.UnixMicro())
			for _, n := range expired {
				err = cmp.Or(err, s.bury(t, sc, n, n.Expires))
			}
			return err
		}))
	}
	return err
}

// AdoptNotes implements memory.Store.
func (s *Store) AdoptNotes(ctx context.Context, name memory.Scope, notes []memory.Note, moved bool) (stored []bool, err error) {
	stored = make([]bool, len(notes))
	return stored, s.change(ctx, name, func(t *tx, sc *scope) (err error) {
		for i := 0; i < len(notes) && err == nil; i++ {
			stored[i], err = s.adopt(t, sc, notes[i], moved)
		}
		return err
	})
}

func (s *Store) adopt(t *tx, sc *scope, n memory.Note, moved bool) (stored bool, err error) {
	old, err := s.namesake(t, sc, n, time.Now())
	if moved && err == nil && old.ID != 0 && old.ID != n.ID && old.Value != n.Value {
		suffix := " (" + n.ID.String() + ")"
		n.Key = lang.Clip(n.Key, memory.MaxNoteNameBytes-len(suffix)) + suffix
		old, err = s.namesake(t, sc, n, time.Now())
	}
	deleted, taken, failed := t.fate(sc, n.ID, memory.NoteKind, s.noteDigest(n), n.Time)
	err = cmp.Or(err, failed)
	switch {
	case err != nil || deleted && !moved || old.ID != 0 && !n.Time.After(old.Time):
		return false, err
	case old.ID != 0 || taken || deleted:
		n.ID = old.ID
	default:
		(&shelf{sc: sc}).pass(n.ID)
	}
	if old.ID == 0 && !moved {
		if err := t.roomForNote(sc); err != nil {
			return false, err
		}
	}
	return true, t.putNote(sc, &n)
}

// fate reports whether a note or a rule from elsewhere has been deleted here since its time, and whether its id is in use.
func (t *tx) fate(sc *scope, id memory.ID, kind memory.Kind, digest []byte, at time.Time) (deleted, taken bool, err error) {
	// The kind is spelt out, so that its partial index serves.
	err = t.each(into(&deleted, &taken), `SELECT
		EXISTS (SELECT true FROM tombstones WHERE scope = ?1 AND id = ?2)
			OR EXISTS (SELECT true FROM tombstones WHERE scope = ?1 AND kind = '`+string(kind)+`' AND digest = ?3 AND time >= ?4),
		EXISTS (SELECT true FROM notes WHERE scope = ?1 AND id = ?2) OR EXISTS (SELECT true FROM rules WHERE scope = ?1 AND id = ?2)
			OR EXISTS (SELECT true FROM memories WHERE scope = ?1 AND id = ?2)`, sc.id, id, digest, at.UnixMicro())
	return deleted, taken, err
}

// EraseNotes implements memory.Store.
func (s *Store) EraseNotes(ctx context.Context, name memory.Scope, ids []memory.ID, lines []string, moved bool, now time.Time) error {
	return s.change(ctx, name, func(t *tx, sc *scope) error {
		notes, err := t.notes(sc, `id IN (SELECT value FROM json_each(?2)) ORDER BY id`, list(ids))
		for _, n := range notes {
			if moved {
				err = cmp.Or(err, t.removeNote(sc, n.ID))
			} else {
				err = cmp.Or(err, s.bury(t, sc, n, now))
			}
		}
		return cmp.Or(err, t.exec(eraseBlocksWhere+withNotes+` AND EXISTS (SELECT true FROM json_each(?2) WHERE instr(block, value) > 0)`, sc.id, texts(lines)),
			t.revise(sc, &memory.Revision{Erased: ids, Queued: []memory.Job{{Work: memory.Scrubbing}}}))
	})
}

const withNotes = `block != '' AND detail -> '$.notes' IS NOT NULL`

// NoteReceipts implements memory.Store.
func (s *Store) NoteReceipts(ctx context.Context, name memory.Scope) ([]memory.Receipt, error) {
	return s.receipts(ctx, name, withNotes)
}
