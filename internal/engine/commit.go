package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"hamr/internal/disk"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/secrets"
)

const commitPatience = 2 * time.Second // for which the end of a reply is held back

// Finish has the reply reviewed, and stores the turn: its receipt and violations and, if
// the upstream accepted it, the message and the reply. It returns when they are on
// disk, or after two seconds with the turn queued to be tried again.
func (e *Engine) Finish(t *Turn, outcome memory.Outcome, reply string) {
	accepted := outcome.Stores()
	if t.governors != nil && (accepted || outcome == memory.Forwarded) {
		e.after(t, lang.Clip(reply, memory.MaxMessageBytes), outcome == memory.Partial)
	}
	if accepted && !t.off && (t.chat.Unrecorded || t.chat.WarmUp) {
		t.Receipt.Unstored = "the chat is temporary, read-only or without memory, or the request only warms the upstream's cache"
	}
	if accepted && (len(t.history) == 0 || t.Receipt.Unstored != "") {
		outcome = memory.Forwarded
	}
	t.Receipt.Outcome = outcome
	if strings.TrimSpace(reply) != "" {
		message := func(text string) *memory.Memory {
			m := memory.NewMessage(memory.Assistant, text, e.Now())
			m.Digest = e.digestOf(t.Receipt.Author, m.Role, text)
			m.Text, m.Model, m.Partial = e.redact(lang.Clip(text, memory.MaxMessageBytes), t.secrets...), t.chat.Model, outcome == memory.Partial
			return &m
		}
		t.reply = message(reply)
		if t.chat.Prefill {
			t.prefilled = message(t.chat.Messages[len(t.chat.Messages)-1].Text + reply)
		}
	}
	e.open.Store(t.key(), t.Receipt)
	e.metrics.count(t)
	e.keep(t)
}

var errSlow = errors.New("the database is busy or slow")

// keep stores a turn, after any of its scope that are queued, or leaves it in the queue.
func (e *Engine) keep(t *Turn) {
	defer e.timed("commit")()
	ctx, cancel := e.patient(context.Background(), commitPatience)
	defer cancel()
	behind, err := e.retries.holdsUp(t.scope), errSlow
	if !behind && ctx.Err() == nil {
		done := make(chan error, 1)
		go func() { done <- e.commit(ctx, t) }() // a stalled disk does not heed ctx
		select {
		case err = <-done:
		case <-ctx.Done():
		}
	}
	if err == nil {
		return
	}
	err = cmp.Or(e.Down(), err)
	queued := e.retries.add(t, err)
	if queued != nil && behind {
		e.retries.wake()
		select {
		case <-queued.stored:
			return
		case <-ctx.Done():
		}
	}
	e.failures.late.Add(1)
	if queued == nil {
		e.lose(t, err)
		return
	}
	e.Log.Warn("a turn is not stored yet, and will be tried again", "receipt", t.Receipt.ID, "err", err)
	if fault, is := errors.AsType[*disk.Fault](err); is { // it will not pass by itself
		e.Advise(t.scope, "turns have had to wait to be stored, and any that still wait are lost if hamr stops: "+fault.Words)
	}
}

func (e *Engine) lose(t *Turn, err error) {
	e.failures.lost.Add(1)
	e.open.Delete(t.key())
	e.Log.Error("a turn is lost", "receipt", t.Receipt.ID, "err", err)
}

// commit can be repeated, even while an earlier call is still under way.
func (e *Engine) commit(ctx context.Context, t *Turn) (err error) {
	defer contain(&err)
	own, key := *t, t.key()
	t = &own
	if t.Receipt.Position == 0 && !t.scope.Shared() { // the store may not have been there to say where its user's name leads
		if t.scope, err = e.Resolve(ctx, t.scope); err != nil {
			return err
		}
	}
	batch := memory.Batch{Receipt: &t.Receipt, Violations: t.record.Violations}
	if len(t.history) > 0 && !t.chat.WarmUp && !t.chat.ReadOnly {
		if err := e.compose(ctx, t, &batch); err != nil {
			return err
		}
	}
	if !t.Receipt.Outcome.Stores() || t.Receipt.Unstored != "" {
		dropContext(&t.Receipt)
	}
	appended, err := e.store.Append(ctx, t.scope, batch)
	if err != nil {
		return err
	}
	e.settleRules(ctx, t, appended.First)
	e.open.Delete(key)
	e.stored(t.scope)
	return nil
}

// compose puts into a batch what a turn leaves, besides its receipt.
func (e *Engine) compose(ctx context.Context, t *Turn, batch *memory.Batch) error {
	w, err := e.writerIn(context.WithValue(ctx, actorKey{}, t.actor), t.scope)
	if errors.Is(err, memory.ErrForbidden) { // perhaps only since the turn began
		t.chat.Unrecorded, t.Receipt.Unstored = true, "the user may not write in "+t.scope.Space
		if t.Receipt.Outcome.Stores() {
			t.Receipt.Outcome = memory.Forwarded
		}
	} else if err != nil {
		return err
	}
	ix, place, history, err := e.survey(ctx, t)
	if err != nil {
		return err
	}
	if e.marksOf(ix, t.Receipt.Author).off(t, place) { // there may have been no recall to find that out
		t.switchOff()
	}
	// However an unrecorded turn ended, the client may send it again as history.
	if t.chat.Unrecorded && len(history.Gaps) > 0 {
		if err := e.backfill(ctx, t); err != nil {
			return err
		}
		if ix, place, history, err = e.survey(ctx, t); err != nil {
			return err
		}
	}
	marks := e.marksOf(ix, t.Receipt.Author)
	if t.chat.Unrecorded || t.Receipt.Outcome.Stores() {
		t.unchecked = marks.outOfSight(&t.chat) || t.cameFromElsewhere(ix, history)
		t.enter(ix, place, history, batch)
		for _, thread := range batch.Threads {
			for i := range thread.Messages {
				w.sign(&thread.Messages[i])
			}
		}
	}
	if t.off {
		marks.saidOff(batch.Threads[0].Messages)
	}
	marks.moveOn(&t.chat, "")
	batch.Threads = append(batch.Threads, marks.threads(t)...)
	return nil
}

// enter puts the turn into a batch. Of the history, only the newest user
// messages, what follows them and a reply that the client rewrote can be new.
func (t *Turn) enter(ix *index.Index, place index.Place, history index.History, batch *memory.Batch) {
	if !t.chat.Unrecorded && t.heartbeat(place.Replies) {
		batch.Receipt.Outcome, batch.Receipt.Unstored = memory.Forwarded, "the same message has opened several chats that went no further, as a heartbeat does"
		return
	}
	thread := memory.Thread{Conversation: place.Conversation, Parent: place.Parent}
	for i := place.New; i < len(t.history); i++ {
		text := t.chat.Messages[i].Text
		if t.scope.Shared() && i < t.chat.Newest() && t.chat.Messages[i].Role == memory.User { // it may have been typed elsewhere
			text = ""
		}
		thread.Messages = append(thread.Messages, t.message(i, text, t.Receipt.Time))
	}
	// A prefill and its sequel are one reply. If hamr stored the first as a reply of
	// its own, the second is a continuation, or the next character's turn.
	if last := len(thread.Messages) - 1; t.reply != nil && t.chat.Prefill && last >= 0 {
		thread.Messages[last] = *t.prefilled
	} else if t.reply != nil {
		thread.Messages = append(thread.Messages, *t.reply)
	}
	t.hush(ix, thread.Messages, place.New, history, place.Textless)
	if t.reply != nil && !t.chat.Unrecorded && thread.Messages[len(thread.Messages)-1].Status == memory.Forgotten {
		batch.Receipt.Unstored = "the reply answers or repeats something that was forgotten, or not recorded"
	}
	batch.Threads, batch.Receipt.Message = []memory.Thread{thread}, place.Users[t.chat.Newest()]
	if t.reply != nil {
		batch.Feedback = t.next
	}
	if !t.chat.Unrecorded {
		batch.Statuses = place.Statuses
	}
}

// heartbeat reports whether a turn only repeats an opening message that got these replies.
func (t *Turn) heartbeat(replies []memory.Digest) bool {
	same := slices.DeleteFunc(slices.Clone(replies), func(d memory.Digest) bool { return t.reply == nil || d != t.reply.Digest })
	return len(same) >= 3 || len(replies) >= 30
}

// redact takes the secrets out of a text, unless the owner keeps them.
func (e *Engine) redact(text string, known ...string) string {
	if e.KeepSecrets {
		return text
	}
	return secrets.RedactAlso(text, known)
}
