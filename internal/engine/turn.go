package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Turn is one chat request, from Begin to Finish.
type Turn struct {
	Receipt memory.Receipt
	scope   memory.Scope
	chat    memory.Chat
	history []memory.Digest // of chat.Messages
	reply   *memory.Memory
}

type receiptKey struct {
	scope memory.Scope
	id    string
}

// A turn waits for a silent database or embedder for recallPatience, and for an
// index that is loading for up to loadPatience.
const (
	recallPatience = 250 * time.Millisecond
	loadPatience   = 10 * time.Second
)

// receiptCandidates is how many of the best memories a receipt lists, besides those injected.
const receiptCandidates = 10

// Skip opens a turn that gets no memory and leaves none, only a receipt that says why.
func (e *Engine) Skip(scope memory.Scope, why string) *Turn {
	t := e.newTurn(scope)
	t.Receipt.Skipped = why
	e.open.Store(t.key(), t.Receipt)
	return t
}

// Begin opens a turn and recalls for it; the block is in its receipt. It cannot
// fail: if recall does, the block is empty and the receipt says why.
func (e *Engine) Begin(ctx context.Context, scope memory.Scope, chat memory.Chat) *Turn {
	t := e.newTurn(scope)
	t.chat, t.Receipt.Model = chat, chat.Model
	start := time.Now()
	if err := e.recallFor(ctx, t); err != nil && ctx.Err() == nil {
		e.failures.recalls.Add(1)
		e.Log.Warn("forwarding a chat without memory", "receipt", t.Receipt.ID, "err", err)
		t.Receipt.Skipped = "recall failed: " + err.Error()
	}
	t.Receipt.Millis = float64(time.Since(start).Microseconds()) / 1000
	e.open.Store(t.key(), t.Receipt)
	return t
}

func (e *Engine) newTurn(scope memory.Scope) *Turn {
	t := &Turn{scope: scope, Receipt: memory.Receipt{ID: strings.ToLower(rand.Text()[:16]), Time: e.Now()}}
	t.Receipt.Outcome = memory.Pending
	return t
}

func (t *Turn) key() receiptKey { return receiptKey{t.scope, t.Receipt.ID} }

// contain turns a panic into an error. It must be deferred.
func contain(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

func (e *Engine) recallFor(ctx context.Context, t *Turn) (err error) {
	defer contain(&err)
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	r := recall.Request{
		Query: recall.Understand(t.chat.Messages[:t.chat.Newest()+1], t.Receipt.Time),
		Now:   t.Receipt.Time, Limit: receiptCandidates, Options: e.Config.Recall,
		Visible: map[memory.Digest]bool{},
	}
	for _, m := range t.chat.Messages {
		digest := memory.DigestOf(m.Role, m.Text)
		t.history, r.Visible[digest] = append(t.history, digest), true
	}
	result, err := e.recall(ctx, t.scope, r, recallPatience)
	result.Explain(&t.Receipt)
	return err
}

// Receipt returns the receipt of a turn, finished or not.
func (e *Engine) Receipt(ctx context.Context, scope memory.Scope, id string) (memory.Receipt, error) {
	if r, open := e.open.Load(receiptKey{scope, id}); open {
		return r.(memory.Receipt), nil
	}
	return e.store.Receipt(ctx, scope, id)
}
