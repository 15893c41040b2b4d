package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	if r.ID, r.Time = 0, e.Now().UTC().Truncate(time.Microsecond); r.Kind != memory.Pattern {
		r.Text = strings.TrimSpace(r.Text)
	}
	if err := CheckRule(r); err != nil {
		return memory.Rule{}, false, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if r, added, err = e.store.AddRule(ctx, scope, r); errors.Is(err, memory.ErrTooManyRules) {
		err = fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return r, added, err
}

// Rule returns one by its id.
func (e *Engine) Rule(ctx context.Context, scope memory.Scope, id string) (memory.Rule, error) {
	parsed, _ := memory.ParseID(id) // else it is none
	found, err := e.store.Rules(ctx, scope, memory.RuleFilter{IDs: []memory.ID{parsed}})
	if len(found) == 0 {
		return memory.Rule{}, fmt.Errorf("rule %.40q of user %q in space %q: %w", id, scope.User, scope.Space, cmp.Or(err, memory.ErrNotFound))
	}
	return found[0], err
}

// DeleteRules removes rules, and the blocks that quote them.
func (e *Engine) DeleteRules(ctx context.Context, scope memory.Scope, ids ...memory.ID) error {
	return e.store.RemoveRules(ctx, scope, ids, memory.Deleting, e.Now())
}

// rulesOf returns the scope's rules and a chat's own, oldest first. A rule that the chat has set is its own.
func (e *Engine) rulesOf(ctx context.Context, t *Turn, conversations []string) ([]memory.Rule, error) {
	return e.store.Rules(ctx, t.scope, memory.RuleFilter{Conversations: append([]string{""}, conversations...), IDs: t.referred(syntax.Rule)})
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
