package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

const (
	commitPatience = 2 * time.Second // for which the end of a reply is held back
	retryPause     = time.Second
	maxRetries     = 1000 // turns waiting for the store
)

// Finish stores the turn: its receipt and, if the upstream accepted it, the
// message and the reply. It returns when they are on disk, or after two seconds
// with the turn queued to be tried again.
func (e *Engine) Finish(t *Turn, outcome memory.Outcome, reply string) {
	accepted := outcome == memory.Complete || outcome == memory.Partial
	if accepted && (len(t.history) == 0 || t.chat.Unrecorded) {
		outcome = memory.Forwarded
	}
	if t.Receipt.Outcome = outcome; strings.TrimSpace(reply) != "" {
		m := memory.NewMessage(memory.Assistant, reply, e.Now())
		m.Text, m.Model, m.Partial = lang.Clip(reply, memory.MaxMessageBytes), t.chat.Model, outcome == memory.Partial
		t.reply = &m
	}
	e.open.Store(t.key(), t.Receipt)

	ctx, cancel := context.WithTimeout(context.Background(), commitPatience)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- e.commit(ctx, t) }() // a stalled disk does not heed ctx
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = errors.New("the database is busy or slow")
	}
	if err == nil {
		return
	}
	e.failures.late.Add(1)
	select {
	case e.retries <- t:
		e.Log.Warn("a turn is not stored yet, and will be tried again", "receipt", t.Receipt.ID, "err", err)
	default:
		e.lose(t, err)
	}
}

func (e *Engine) lose(t *Turn, err error) {
	e.failures.lost.Add(1)
	e.open.Delete(t.key())
	e.Log.Error("a turn is lost", "receipt", t.Receipt.ID, "err", err)
}

// runRetries stores queued turns in order. At the end each gets one more try.
func (e *Engine) runRetries(ctx context.Context) {
	var t *Turn
	for ctx.Err() == nil {
		switch {
		case t == nil:
			select {
			case t = <-e.retries:
			case <-ctx.Done():
			}
		case e.commit(ctx, t) == nil:
			t = nil
		default:
			// To the back, so that one turn that can never be stored does not hold up the rest.
			select {
			case e.retries <- t:
				t = nil
			default:
			}
			sleep(ctx, retryPause, nil)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*commitPatience)
	defer cancel()
	for ; t != nil || len(e.retries) > 0; t = nil {
		if t == nil {
			t = <-e.retries
		}
		if err := e.commit(ctx, t); err != nil {
			e.lose(t, err)
		}
	}
}

// commit can be repeated, even while an earlier call is still under way.
func (e *Engine) commit(ctx context.Context, t *Turn) (err error) {
	defer contain(&err)
	receipt := t.Receipt
	batch := memory.Batch{Receipt: &receipt}
	if receipt.Outcome == memory.Complete || receipt.Outcome == memory.Partial {
		ix, err := e.indexes.Get(ctx, t.scope, e.embedder.Load().format(), storePatience)
		if err != nil {
			return err
		}
		batch.Threads = []memory.Thread{t.thread(ix)}
	}
	if _, err := e.store.Append(ctx, t.scope, batch); err != nil {
		return err
	}
	e.open.Delete(t.key())
	e.stored(t.scope)
	return nil
}

// thread places the turn in its conversation. Only the newest user message and
// what follows it are stored; the store skips those that it has.
func (t *Turn) thread(ix *index.Index) memory.Thread {
	typed := t.chat.Newest()
	thread := memory.Thread{Conversation: memory.Conversation{Key: t.chat.Conversation}}
	for _, said := range t.chat.Messages[typed:] {
		m := memory.NewMessage(said.Role, said.Text, t.Receipt.Time)
		m.Model = t.chat.Model
		thread.Messages = append(thread.Messages, m)
	}
	if t.reply != nil {
		thread.Messages = append(thread.Messages, *t.reply)
	}

	// A round of tool calls resends a message that is stored, and so does a
	// client that names its conversation and regenerates.
	if t.chat.Resumed || t.chat.Conversation != "" {
		if found := ix.Locate(t.history[:typed+1], t.chat.Conversation); len(found) > 0 && (typed > 0 || t.chat.Resumed || found[0].Parent == 0) {
			thread.Conversation, thread.Parent = found[0].Conversation, found[0].Parent
			return thread
		}
	}
	// The client may have changed the last reply, or kept less of a stopped one than we did.
	for end := typed; end > max(0, typed-2); end-- {
		found := ix.Locate(t.history[:end], t.chat.Conversation)
		if len(found) == 1 || len(found) > 1 && t.chat.Conversation != "" {
			thread.Conversation, thread.Parent = found[0].Conversation, found[0].ID
			return thread
		}
	}
	thread.Parent = memory.Latest
	return thread
}
