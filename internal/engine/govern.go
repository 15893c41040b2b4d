package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hamr/internal/govern"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

const (
	// rulesPatience is longer than a recall's: a ban is to hold where that fails.
	rulesPatience = 4 * recallPatience
	// mostViolations of one turn are logged.
	mostViolations = 50
)

// governance is a turn's dealings with rules and hooks.
type governance struct {
	governors govern.All // none for a side task or a command
	asked     govern.Turn
	guidance  govern.Guidance
	record    govern.Record
	censored  []memory.Violation
	next      memory.Feedback
	sent      []memory.ID          // the stored messages that hooks were sent, whose words theirs may repeat
	bearing   map[memory.ID]string // the notes that bear on the chat, with their values as the request came
}

// Governed reports whether a rule or a hook wants to read the turn's reply.
func (t *Turn) Governed() bool {
	return len(t.Bans) > 0 || len(t.record.Hooks) > 0
}

// Censored tells a turn of the bans that its reply has met.
func (t *Turn) Censored(found []memory.Violation) { t.censored = found }

// governorsNeedThread reports whether rules or hooks need to know the conversation of a turn that gets no memory.
func (f *filler) governorsNeedThread(ctx context.Context) bool {
	if len(f.Hooks) > 0 || f.chat.Conversation != "" || len(f.history) < 2 {
		return len(f.Hooks) > 0
	}
	ctx, cancel := f.patient(ctx, rulesPatience)
	defer cancel()
	extent, _ := f.store.Extent(ctx, f.scope) // a store that fails now fails the reading of rules too, which reports it
	return extent.Rules > 0
}

// conversation returns the turn's, as sources name it.
func (f *filler) conversation() string {
	if f.chat.Conversation == "" && f.place.Conversation.ID != 0 {
		return nameOf(f.place.Conversation)
	}
	return f.chat.Conversation
}

// before asks the governors what the turn is to get.
func (f *filler) before(ctx context.Context) {
	defer f.timed("rules")()
	t, chat := f.Turn, &f.chat
	remembers := f.ix != nil && chat.Withheld == "" && !t.off
	t.asked = govern.Turn{
		Receipt: t.Receipt.ID, Scope: t.scope, Conversation: f.conversation(), Model: chat.Model,
		Unrecorded: chat.Unrecorded || chat.WarmUp || f.ix == nil,
	}
	if err := f.readRules(ctx, remembers); err != nil && ctx.Err() == nil {
		t.record.Errs = append(t.record.Errs, err)
	}
	if !remembers { // only bans hold
		t.asked.Rules = slices.DeleteFunc(t.asked.Rules, func(r memory.Rule) bool { return r.Kind != memory.Ban && r.Kind != memory.Pattern })
	}
	if len(f.Hooks) > 0 {
		f.showMessages()
	}
	if f.state.embedder == nil && slices.ContainsFunc(t.asked.Rules, func(r memory.Rule) bool { return r.Kind == memory.Goal }) && f.state.none() {
		f.Advise(t.scope, "drift from a goal is not measured, and brings no reminder, because --embedder is none")
	}
	t.governors = append(govern.All{govern.Goals{Embedder: f.state.embedder, Scale: f.state.scale}, govern.Bans{}, govern.Grounding{}, govern.Feedback{}}, f.Hooks...)
	t.guidance = t.governors.Before(ctx, &t.asked)
	t.Bans, t.Bias, t.Refusal = t.guidance.Bans, t.guidance.Bias, t.guidance.Refusal
	t.record.Add(t.guidance.Record)
	if t.Refusal != nil {
		t.skipped(skipHook, "a hook kept the request from the model")
	}
	f.report(t)
}

// readRules reads those of a turn and, if it gets memory, what the reply before it left.
func (f *filler) readRules(ctx context.Context, remembers bool) (err error) {
	defer contain(&err)
	ctx, cancel := f.patient(ctx, rulesPatience)
	defer cancel()
	asked := &f.asked
	if asked.Rules, err = f.rulesOf(ctx, f.Turn, []string{asked.Conversation}); err != nil {
		if known := f.locals.peek(f.scope).lastRules.Load(); known != nil {
			asked.Rules = slices.Clone(*known)
		}
		return fmt.Errorf("read the rules: %w", cmp.Or(f.Down(), err))
	}
	if shared := slices.DeleteFunc(slices.Clone(asked.Rules), func(r memory.Rule) bool { return r.Conversation != "" }); len(shared) > 0 {
		f.locals.of(f.scope).lastRules.Store(&shared)
	} else {
		f.locals.peek(f.scope).lastRules.Store(nil)
	}
	if !remembers {
		return nil
	}
	last := f.place.Parent
	if own := f.ix.Get(f.place.Users[f.chat.Newest()]); own != nil { // it was sent before
		last = own.Parent
	}
	if last == 0 || last == memory.Latest && f.chat.Conversation == "" {
		return nil
	}
	asked.Last, err = f.store.Feedback(ctx, f.scope, last, f.chat.Conversation)
	if len(asked.Last.Notes) > 0 {
		asked.Misstated, err = f.store.NotesFor(ctx, f.scope, nil, nil, asked.Last.Notes, f.Now())
	}
	if err != nil {
		return fmt.Errorf("read the feedback on the last reply: %w", err)
	}
	return nil
}

// showMessages gives hooks the turn's last messages, without their secrets.
func (f *filler) showMessages() {
	from := max(0, len(f.chat.Messages)-secretsReach)
	if len(f.history) > 0 { // then they are redacted already
		from = max(0, f.chat.Newest()-secretsReach)
		f.asked.Messages = f.chat.Messages[from:]
	} else {
		f.asked.Messages = slices.Clone(f.chat.Messages[from:])
		f.secrets = f.redactAll(f.asked.Messages)
	}
	f.asked.System = f.redact(f.chat.System)
	if f.ix != nil {
		f.sent = slices.DeleteFunc(f.ix.History(&f.chat, f.history, f.place).IDs[from:], func(id memory.ID) bool { return id == 0 })
	}
}

// after has the governors review a reply.
func (e *Engine) after(t *Turn, text string, partial bool) {
	defer e.timed("review")()
	ctx := context.Background() // the client may have left
	reply := govern.Reply{Text: text, Partial: partial, Censored: t.censored}
	var err error
	if reply.Notes, err = e.spokenOf(ctx, t, text); err != nil {
		t.record.Errs = append(t.record.Errs, fmt.Errorf("read the notes that a reply names: %w", err))
	}
	if len(e.Hooks) > 0 {
		reply.Redacted = e.Redact(t, text)
	}
	review := t.governors.After(ctx, &t.asked, reply)
	t.record.Add(review.Record)
	for i, v := range t.record.Violations {
		t.record.Violations[i].Text = e.Redact(t, v.Text)
	}
	for i, text := range review.Next.Texts {
		review.Next.Texts[i] = e.Redact(t, text)
	}
	t.Receipt.Drift, t.next = review.Drift, review.Next
	if len(review.Next.Texts) > 0 || slices.ContainsFunc(review.Violations, func(v memory.Violation) bool { return v.Text != "" }) {
		t.Receipt.Quoted, t.next.Sources = slices.Concat(t.Receipt.Quoted, t.sent), t.sent
	}
	e.report(t)
}

// spokenOf returns the notes whose keys a reply may have, if any is to be checked.
func (e *Engine) spokenOf(ctx context.Context, t *Turn, reply string) (notes []govern.Note, err error) {
	defer contain(&err)
	ruled := slices.ContainsFunc(t.asked.Rules, func(r memory.Rule) bool { return r.Kind == memory.Grounding })
	called := func(id memory.ID) bool {
		return slices.ContainsFunc(t.Receipt.Calls, func(c memory.ToolCall) bool { return slices.Contains(c.IDs, id.String()) })
	}
	if !ruled && len(t.bearing) == 0 && len(t.Receipt.Calls) == 0 {
		return nil, nil
	}
	ctx, cancel := e.patient(ctx, rulesPatience)
	defer cancel()
	words := slices.Compact(slices.Sorted(slices.Values(memory.NoteWords(lang.Clip(reply, noteReach)))))
	found, err := e.notesOf(ctx, t, []string{t.asked.Conversation}, words)
	for _, n := range found {
		if _, named := slices.BinarySearch(words, firstWord(n.Key)); named {
			was, bore := t.bearing[n.ID]
			notes = append(notes, govern.Note{Note: n.Note, Bears: bore || called(n.ID), Was: was})
		}
	}
	return notes, err
}

// report puts a turn's record on its receipt, and counts and logs the failures that are new.
func (e *Engine) report(t *Turn) {
	record, r := &t.record, &t.Receipt
	failed := 0
	for _, call := range record.Hooks[len(r.Hooks):] {
		if call.Error != "" {
			failed++
		}
	}
	e.failures.hooks.Add(int64(failed))
	e.failures.rules.Add(int64(len(record.Errs) - failed))
	for _, err := range record.Errs {
		if !errors.Is(err, ErrDown) { // which is logged once
			e.Log.Warn("a rule or a hook failed", "receipt", r.ID, "err", err)
		}
	}
	r.Unchecked = r.Unchecked || len(record.Errs) > failed
	record.Errs, record.Violations = nil, record.Violations[max(0, len(record.Violations)-mostViolations):]
	r.Hooks, r.Violations = slices.Clone(record.Hooks), nil
	for _, v := range record.Violations {
		r.Violations = append(r.Violations, v.Breach())
	}
}

// Pass is Skip for a request that rules and hooks still govern. Its chat is what could be read of it.
func (e *Engine) Pass(ctx context.Context, scope memory.Scope, chat memory.Chat, why string) *Turn {
	t := e.newTurn(ctx, scope)
	t.skipped(skipUnread, why)
	t.chat = memory.Chat{Model: chat.Model, Conversation: qualified(t.Receipt.Author, chat.Conversation), System: chat.System, Messages: chat.Messages, Commands: chat.Commands}
	e.fillerOf(t).before(ctx)
	t.Receipt.LeftOut = len(t.guidance.Context)
	e.open.Store(t.key(), t.Receipt)
	return t
}

// AddBans has a turn keep to the bans of another scope too.
func (e *Engine) AddBans(ctx context.Context, t *Turn, scope memory.Scope) {
	other := e.newTurn(ctx, scope)
	other.asked.Conversation = t.asked.Conversation
	if err := e.fillerOf(other).readRules(ctx, false); err != nil && ctx.Err() == nil {
		t.record.Errs = append(t.record.Errs, err)
	}
	t.Bans = slices.Concat(t.Bans, govern.Bans{}.Before(ctx, &other.asked).Bans)
}

// Violations returns a page of a scope's log, newest first.
func (e *Engine) Violations(ctx context.Context, scope memory.Scope, filter memory.ViolationFilter) ([]memory.Violation, error) {
	return e.store.Violations(ctx, scope, filter)
}
