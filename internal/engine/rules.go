package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/ban"
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

// CheckRule says why a rule cannot be used, to its author.
func CheckRule(r memory.Rule) error {
	if err := r.Check(); err != nil || r.Kind != memory.Ban && r.Kind != memory.Pattern {
		return err
	}
	return ban.Check(r)
}

// Rules returns those that a filter selects, oldest first.
func (e *Engine) Rules(ctx context.Context, scope memory.Scope, filter memory.RuleFilter) ([]memory.Rule, error) {
	return e.store.Rules(ctx, scope, filter)
}

// AddRule stores a rule exactly, secrets too, or returns the one that it repeats. The id and time are its to give.
func (e *Engine) AddRule(ctx context.Context, scope memory.Scope, r memory.Rule) (_ memory.Rule, added bool, err error) {
	r.ID, r.Time = 0, e.Now().UTC().Truncate(time.Microsecond)
	if r.Kind != memory.Pattern {
		r.Text = strings.TrimSpace(r.Text)
	}
	if err := CheckRule(r); err != nil {
		return memory.Rule{}, false, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	r.Conversation = e.Conversation(ctx, scope, r.Conversation)
	if err := e.governs(ctx, scope, r); err != nil {
		return memory.Rule{}, false, err
	}
	r, added, err = e.store.AddRule(ctx, scope, r)
	if errors.Is(err, memory.ErrTooManyRules) {
		err = fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return r, added, err
}

// Rule returns one by its id.
func (e *Engine) Rule(ctx context.Context, scope memory.Scope, id string) (memory.Rule, error) {
	parsed, _ := memory.ParseID(id) // else it is none
	found, err := e.store.Rules(ctx, scope, memory.RuleFilter{IDs: []memory.ID{parsed}})
	if len(found) == 0 {
		return memory.Rule{}, fmt.Errorf("rule %.40q of %s: %w", id, scope.Describe(), cmp.Or(err, memory.ErrNotFound))
	}
	return found[0], err
}

// DeleteRules removes rules, and the blocks that quote them.
func (e *Engine) DeleteRules(ctx context.Context, scope memory.Scope, ids ...memory.ID) error {
	if scope.Shared() {
		rules, err := e.store.Rules(ctx, scope, memory.RuleFilter{IDs: ids})
		if err = cmp.Or(err, e.governs(ctx, scope, rules...)); err != nil {
			return err
		}
	}
	return e.store.RemoveRules(ctx, scope, ids, memory.Deleting, e.Now())
}

// RestoreRules stores an export's rules, and says of each why it did not.
func (e *Engine) RestoreRules(ctx context.Context, scope memory.Scope, rules []memory.Rule) (refused []error, err error) {
	if denied := e.governs(ctx, scope, rules...); errors.Is(denied, memory.ErrForbidden) && !ActorOf(ctx).Admin {
		return slices.Repeat([]error{denied}, len(rules)), nil
	}
	if err := e.May(ctx, scope, memory.Write); err != nil {
		return nil, err
	}
	return e.store.AdoptRules(ctx, scope, rules, false)
}

// rulesOf returns the scope's rules and a chat's own, oldest first. A rule that the chat has set is its own.
func (e *Engine) rulesOf(ctx context.Context, t *Turn, conversations []string) ([]memory.Rule, error) {
	return e.store.Rules(ctx, t.scope, memory.RuleFilter{Conversations: append([]string{""}, conversations...), IDs: t.referred(syntax.Rule)})
}

// settleRules gives the conversation of a stored message the rules that its chat set before it had one.
// They then hold when the client drops hamr's answer, and are moved and forgotten with it.
// If it fails, the next turn tries again.
func (e *Engine) settleRules(ctx context.Context, t *Turn, message memory.ID) {
	filter := memory.RuleFilter{IDs: t.referred(syntax.Rule)}
	if len(filter.IDs) == 0 || message == 0 {
		return
	}
	rules, err := e.store.Rules(ctx, t.scope, filter)
	var adrift []memory.ID
	for _, r := range rules {
		if strings.HasPrefix(r.Conversation, memory.NewChatPrefix) {
			adrift = append(adrift, r.ID)
		}
	}
	var stored []memory.Memory
	if len(adrift) > 0 {
		stored, err = e.Memories(ctx, t.scope, message)
	}
	if len(stored) > 0 {
		err = e.store.RehomeRules(ctx, t.scope, adrift, nameOf(stored[0].Conversation))
	}
	if err != nil {
		e.Log.Warn("cannot tie a chat's rules to its conversation yet", "receipt", t.Receipt.ID, "err", err)
	}
}

// Rules returns those that hold in the conversation, oldest first.
func (c *Command) Rules(ctx context.Context) ([]memory.Rule, error) {
	return c.e.rulesOf(ctx, c.t, []string{c.Name()})
}

// RuleHolder returns the conversation's name, or one that stands in for it, given the rules that hold in it.
func (c *Command) RuleHolder(rules []memory.Rule) string {
	if c.Name() != "" {
		return c.Name()
	}
	for _, r := range rules {
		if strings.HasPrefix(r.Conversation, memory.NewChatPrefix) {
			return r.Conversation
		}
	}
	return memory.NewChatPrefix + c.t.Receipt.ID
}

// referred returns the ids of a kind that hamr's answers in the chat name.
func (t *Turn) referred(kind string) (ids []memory.ID) {
	for _, ref := range t.chat.Commands.Refs {
		if id := idIn(syntax.Ref(ref), kind); id != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}
