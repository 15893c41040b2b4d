package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
	"hamr/internal/secrets"
)

// backfill stores the part of a turn's history that hamr has not seen. Of an
// unrecorded chat, or in a shared space, it stores only nodes.
func (e *Engine) backfill(ctx context.Context, t *Turn) error {
	if _, _, history, err := e.survey(ctx, t); err != nil || len(history.Gaps) == 0 {
		return err
	}
	select {
	case e.backfilling <- struct{}{}: // a client's second try may come while the first is being stored
		defer func() { <-e.backfilling }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ix, place, history, err := e.survey(ctx, t)
	if err != nil {
		return err
	}
	conversation := place.Conversation
	for _, gap := range history.Gaps {
		thread := memory.Thread{Conversation: conversation, Parent: gap.Parent}
		for _, batch := range inBatches([]memory.Thread{{Messages: e.unseen(t, ix, history, gap)}}) {
			if parent := ix.Get(thread.Parent); parent != nil {
				thread.Conversation = parent.Conversation
			}
			thread.Messages = batch.Threads[0].Messages
			stored, err := e.store.Append(ctx, t.scope, memory.Batch{Threads: []memory.Thread{thread}})
			if err != nil {
				return err
			}
			e.stored(t.scope)
			if ix, err = e.indexes.Get(ctx, t.scope, e.embedder.Load().format(), storePatience); err != nil {
				return err
			}
			thread.Parent = stored.Last
		}
		if conversation.ID == 0 {
			conversation = ix.Get(thread.Parent).Conversation
		}
	}
	return nil
}

// survey finds a turn among the stored messages.
func (e *Engine) survey(ctx context.Context, t *Turn) (ix *index.Index, place index.Place, history index.History, err error) {
	if ix, err = e.indexes.Get(ctx, t.scope, e.embedder.Load().format(), storePatience); err == nil {
		place = ix.Place(&t.chat, t.history)
		history = ix.History(&t.chat, t.history, place)
		e.marksOf(ix, t.Receipt.Author).eraseOff(&t.chat, history)
	}
	return ix, place, history, err
}

// cameFromElsewhere reports whether a chat in a shared space has messages of the user's that were not typed there. They may be private.
func (t *Turn) cameFromElsewhere(ix *index.Index, history index.History) bool {
	for i, said := range t.chat.Messages[:t.chat.Newest()] {
		if m := ix.Get(history.IDs[i]); t.scope.Shared() && said.Role == memory.User && (m == nil || m.Status == memory.Forgotten && m.Erased.Equal(m.Time)) {
			return true
		}
	}
	return false
}

// unseen returns the messages of a gap, dated just before the one that follows it.
func (e *Engine) unseen(t *Turn, ix *index.Index, history index.History, gap index.Gap) (messages []memory.Memory) {
	from, until := max(0, gap.From-secretsReach), t.Receipt.Time
	said := slices.Clone(t.chat.Messages[from:gap.To])
	for i, m := range said {
		// What would not have been stored when it was new is not stored now.
		if t.chat.Unrecorded || t.scope.Shared() || len(m.Text) > memory.MaxMessageBytes || m.Role == memory.User && t.chat.Task(m.Text) {
			said[i].Text = ""
		}
	}
	e.redactAll(said)
	if next := ix.Get(history.IDs[gap.To]); next != nil && next.Time.Before(until) {
		until = next.Time
	}
	for i := gap.From; i < gap.To; i++ {
		messages = append(messages, t.message(i, said[i-from].Text, until.Add(time.Duration(i-gap.To)*time.Microsecond)))
	}
	before := ix.Get(history.IDs[max(0, gap.From-1)])
	t.hush(ix, messages, gap.From, history, before != nil && before.Status == memory.Forgotten)
	return messages
}

// message returns the request's message at a position, with a text that is redacted.
func (t *Turn) message(position int, text string, at time.Time) memory.Memory {
	m := memory.NewMessage(t.chat.Messages[position].Role, lang.Clip(text, memory.MaxMessageBytes), at)
	m.Model, m.Digest = t.chat.Model, t.history[position]
	return m
}

// hush marks as Forgotten those of a run of messages, from a position of the request on,
// whose words must not be stored: all of an unrecorded chat, what was erased before, and
// the replies that answer or repeat that. The message before them may be Forgotten.
func (t *Turn) hush(ix *index.Index, messages []memory.Memory, from int, history index.History, afterForgotten bool) {
	erased, typed := map[memory.Role][]string{}, map[string]bool{}
	note := func(position int, text string) {
		if m := ix.Get(history.IDs[position]); m != nil { // some of it may be left
			for piece := range strings.SplitSeq(m.Text, " … ") {
				text = strings.Replace(text, piece, "", 1)
			}
		}
		role := t.chat.Messages[position].Role
		erased[role] = append(erased[role], text)
	}
	spread := func(word string) recall.Spread {
		if typed[word] {
			return recall.Kept
		}
		widest := recall.Nowhere
		for _, id := range ix.Having(word) {
			if m := ix.Get(id); m != nil && m.Role == memory.User {
				return recall.Kept
			}
			widest = recall.Replied
		}
		return widest
	}
	for i, is := range history.Erased[:from] {
		if is {
			note(i, t.chat.Messages[i].Text)
		}
	}
	for i, m := range messages {
		was := from+i < len(history.Erased) && history.Erased[from+i]
		if was {
			note(from+i, m.Text)
		}
		afterForgotten = t.chat.Unrecorded || was || m.Text == "" ||
			m.Role == memory.Assistant && (afterForgotten || t.unchecked || len(erased) > 0 && recall.Betrays(erased[memory.User], erased[memory.Assistant], spread, m.Text))
		if afterForgotten {
			messages[i].Status = memory.Forgotten
		} else if m.Role == memory.User && len(erased) > 0 {
			for word := range lang.Words(m.Text) {
				typed[lang.Fold(word)] = true
			}
		}
	}
}

// secretsReach is for how many messages a secret is looked for, after the one that gave it away.
const secretsReach = 8

// redactAll takes the secrets out of messages, and their repetitions out of the later ones. It returns them.
func (e *Engine) redactAll(messages []memory.Said) (found []string) {
	for i, m := range messages {
		if messages[i].Text = e.redact(m.Text, found...); messages[i].Text != m.Text {
			found = append(found, secrets.In(m.Text)...)
		}
	}
	return found
}
