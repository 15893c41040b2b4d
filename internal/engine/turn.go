package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/govern"
	"hamr/internal/memory"
	"hamr/internal/pace"
)

// Turn is one chat request, from Begin to Finish.
type Turn struct {
	Receipt memory.Receipt
	// Blocks go before the user's messages at these positions.
	Blocks map[int]string
	// Bans are to be kept from the client; a hook's have the id 0. Bias is for the upstream's logit_bias.
	Bans []memory.Rule
	Bias map[string]float64
	// Refusal, if set, is the client's answer, and the upstream is not asked.
	Refusal *govern.Refusal
	governance
	skip      skip   // why Receipt.Skipped is set
	recap     string // stands in for the messages that Receipt.Fold leaves out
	scope     memory.Scope
	actor     Actor
	chat      memory.Chat
	history   []memory.Digest // of chat.Messages, before redaction
	secrets   []string        // in its last messages, which the reply may repeat
	reply     *memory.Memory
	prefilled *memory.Memory // the reply with the prefill before it
	off       bool           // a command has switched memory off in its conversation
	unchecked bool           // the model sees what was said while off, and the request does not show it
}

type receiptKey struct {
	scope memory.Scope
	id    string
}

// A turn waits for a silent database or embedder for recallPatience, and for an
// index that is loading for up to loadPatience.
const (
	recallPatience = slowdown * 250 * time.Millisecond
	loadPatience   = 10 * time.Second
)

// Skip opens a turn that gets no memory and leaves none, only a receipt that says why.
func (e *Engine) Skip(ctx context.Context, scope memory.Scope, why string) *Turn {
	t := e.newTurn(ctx, scope)
	t.skipped(skipAside, why)
	e.open.Store(t.key(), t.Receipt)
	return t
}

// Begin opens a turn and recalls for it; its own block is in its receipt. It cannot
// fail: if recall does, there are no blocks, and the receipt says why.
func (e *Engine) Begin(ctx context.Context, scope memory.Scope, chat memory.Chat) *Turn {
	defer e.timed("recall")()
	defer pace.Hurry()()
	start := time.Now()
	t := e.turnOf(ctx, scope, chat)
	// Earlier messages are only recognised by their digests, unless they are stored for a fold.
	t.secrets = e.redactAll(t.chat.Messages[max(0, chat.Newest()-secretsReach):])
	t.Receipt.Model = chat.Model
	t.skipped(skipWithheld, chat.Withheld)
	f := e.fillerOf(t)
	if chat.Withheld == "" || f.governorsNeedThread(ctx) {
		f.unthreaded = f.thread(ctx)
	}
	asking := time.Now()
	f.before(ctx)
	governing := time.Since(asking) // a hook's time is not recall's
	switch {
	case t.Refusal != nil:
	case chat.Withheld != "":
		f.giveContext()
	default:
		f.fillOrGoOn(ctx)
	}
	t.Receipt.Millis = float64((time.Since(start) - governing).Microseconds()) / 1000
	e.open.Store(t.key(), t.Receipt)
	return t
}

// fillOrGoOn fills a turn. If it cannot, the chat goes on without memory, and must still fit its window.
func (f *filler) fillOrGoOn(ctx context.Context) {
	e, t, err := f.Engine, f.Turn, f.unthreaded
	if err == nil {
		err = f.fill(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return
	}
	e.failures.recalls.Add(1)
	t.reset()
	if e.Down() != nil { // which is logged once
		t.skipped(skipDown, "recall failed: "+ErrDown.Error())
	} else {
		e.Log.Warn("forwarding a chat without memory", "receipt", t.Receipt.ID, "err", err)
		t.skipped(skipFailed, "recall failed: "+err.Error())
	}
	if (f.tooLong || t.crowded(0)) && t.nextFold() > 0 {
		t.foldAt(t.nextFold())
	}
	f.giveContext()
}

func (e *Engine) newTurn(ctx context.Context, scope memory.Scope) *Turn {
	t := &Turn{scope: scope, actor: ActorOf(ctx), Receipt: memory.Receipt{ID: strings.ToLower(rand.Text()[:16]), Time: e.Now()}}
	t.Receipt.Outcome, t.Receipt.Author = memory.Pending, authorIn(ctx, scope)
	return t
}

func (e *Engine) turnOf(ctx context.Context, scope memory.Scope, chat memory.Chat) *Turn {
	t := e.newTurn(ctx, scope)
	for _, m := range chat.Messages {
		t.history = append(t.history, e.digestOf(t.Receipt.Author, m.Role, m.Text))
	}
	t.chat, t.chat.Messages = chat, slices.Clone(chat.Messages)
	t.chat.Conversation = qualified(t.Receipt.Author, chat.Conversation)
	return t
}

func (t *Turn) key() receiptKey { return receiptKey{t.scope, t.Receipt.ID} }

// contain turns a panic into an error. It must be deferred.
func contain(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

// Receipt returns the receipt of a turn, finished or not.
func (e *Engine) Receipt(ctx context.Context, scope memory.Scope, id string) (memory.Receipt, error) {
	r, err := e.storedReceipt(ctx, scope, id)
	if err != nil {
		return r, err
	}
	if !sees(ctx, scope, r) {
		return memory.Receipt{}, memory.ErrNotFound
	}
	err = e.openerFor(cmp.Or(scope.User, r.Author)).receipt(ctx, &r)
	return r, err
}

func (e *Engine) storedReceipt(ctx context.Context, scope memory.Scope, id string) (memory.Receipt, error) {
	if r, open := e.open.Load(receiptKey{scope, id}); open {
		return e.unerased(ctx, scope, r.(memory.Receipt)), nil
	}
	return e.store.Receipt(ctx, scope, id)
}
