package store

import (
	"cmp"
	"context"
	"time"

	"hamr/internal/memory"
)

// Append implements memory.Store.
func (s *Store) Append(ctx context.Context, name memory.Scope, batch memory.Batch) (result memory.Appended, err error) {
	err = s.change(ctx, name, func(t *tx, sc *scope) error {
		a := appender{tx: t, scope: sc, imported: batch.Imported, live: map[memory.ID]bool{}}
		if batch.Receipt != nil {
			if done, err := t.hasReceipt(sc, batch.Receipt.ID); done || err != nil {
				return err
			}
			if a.tainted, err = t.outrun(sc, batch); err != nil {
				return err
			}
		}
		for i, thread := range batch.Threads {
			if err := a.thread(thread); err != nil {
				return err
			}
			if i == 0 {
				a.reply = a.lastReply
			}
		}
		for id, status := range batch.Statuses {
			if err := a.setStatus(id, status); err != nil {
				return err
			}
		}
		result = a.Appended
		if batch.Receipt == nil {
			return nil
		}
		receipt := *batch.Receipt
		if a.tainted {
			receipt.Erase()
			if receipt.Outcome.Stores() {
				receipt.Unstored = "the reply may repeat something that was forgotten while it was being written"
			}
		}
		message := cmp.Or(a.lastUser, receipt.Message)
		return cmp.Or(t.insertReceipt(sc, &receipt, message), a.review(batch, message))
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
	lastUser  memory.ID
	lastReply memory.ID // unless the user spoke after it
	reply     memory.ID // that ends the first thread
	imported  bool
	tainted   bool               // the replies may repeat what was erased
	live      map[memory.ID]bool // whether a conversation has messages that came through the proxy
}

func (a *appender) setStatus(id memory.ID, status memory.Status) error {
	var changed bool
	err := a.each(into(&changed), `UPDATE memories SET status = ? WHERE scope = ? AND id = ? AND status != 'forgotten' RETURNING true`, status, a.id, id)
	if changed {
		return a.touch(a.scope, "status", id)
	}
	return err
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
	if a.imported && parent != memory.Latest {
		return a.merge(conversation, thread)
	}
	if parent == memory.Latest {
		parent = 0
		err := a.each(into(&parent), `SELECT id FROM memories INDEXED BY memories_by_conversation
			WHERE scope = ? AND conversation = ? AND kind = 'message' ORDER BY id DESC LIMIT 1`, a.id, conversation)
		if err != nil {
			return err
		}
	}
	for _, m := range thread.Messages {
		m.Conversation.ID, m.Parent = conversation, parent
		id, err := a.message(&m)
		if err != nil {
			return err
		}
		if id == 0 { // it was erased elsewhere
			continue
		}
		parent = id
		a.cover(id)
		a.lastReply = id
		if m.Role == memory.User {
			a.lastUser, a.lastReply = id, 0
		}
	}
	return nil
}

func (a *appender) cover(id memory.ID) {
	a.First, a.Last = min(cmp.Or(a.First, id), id), max(a.Last, id)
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
// A copy of an erased message has none.
func (a *appender) message(m *memory.Memory) (id memory.ID, err error) {
	if m.Key != "" {
		err = a.each(into(&id), `SELECT id FROM memories WHERE scope = ? AND conversation = ? AND key = ?`, a.id, m.Conversation.ID, m.Key)
	} else {
		// Children are younger than their parent, which keeps this scan short.
		err = a.each(into(&id), `SELECT id FROM memories INDEXED BY memories_by_conversation
			WHERE scope = ?1 AND conversation = ?2 AND id > ?3 AND parent = ?3 AND digest = ?4 ORDER BY id LIMIT 1`,
			a.id, m.Conversation.ID, m.Parent, m.Digest[:])
	}
	if id == 0 && err == nil && a.imported {
		if erased, err := a.erasedTwin(m); erased || err != nil {
			a.Skipped++
			return 0, err
		}
	}
	if id != 0 || err != nil {
		a.Skipped++
		return id, err
	}
	return a.insert(m)
}

func (a *appender) insert(m *memory.Memory) (memory.ID, error) {
	m.ID = a.nextID()
	switch {
	case a.tainted && m.Role == memory.Assistant:
		// It counts as erased after it was said: its chat may have the words from nowhere else.
		m.Forget(m.Time.Add(time.Microsecond))
	case m.Status == memory.Forgotten:
		m.Forget(m.Time)
	default:
		a.Stored++
	}
	if err := a.put(a.scope, m); err != nil {
		return 0, err
	}
	if m.Status == memory.Forgotten {
		return m.ID, a.log(a.scope, "stored", m.ID)
	}
	if err := a.queueEmbedding(a.scope, m); err != nil {
		return 0, err
	}
	return m.ID, a.touch(a.scope, "stored", m.ID)
}

// skew is how far apart two records of one message, a client's and ours, may be dated.
const skew = 10 * time.Minute

// erasedTwin reports whether m is a copy of an erased message, and not a new telling.
func (a *appender) erasedTwin(m *memory.Memory) (found bool, err error) {
	err = a.each(into(&found), `SELECT true FROM memories INDEXED BY memories_erased WHERE scope = ?1 AND erased > 0 AND digest = ?2
		AND (conversation = ?3 AND (key IS NULL OR ?4 = '') OR ?5 <= erased AND abs(time - ?5) <= ?6) LIMIT 1`,
		a.id, m.Digest[:], m.Conversation.ID, m.Key, m.Time.UnixMicro(), skew.Microseconds())
	return found, err
}
