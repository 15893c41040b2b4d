package engine

import (
	"context"
	"regexp"
	"slices"

	"hamr/internal/memory"
)

// ruleTraces returns those of a scope's rules that are wanted, and not spared.
func (e *Engine) ruleTraces(ctx context.Context, scope memory.Scope, wanted func(*trace) bool, spares func(memory.Rule) bool) (found []trace, err error) {
	rules, err := e.rulesIn(ctx, scope, nil)
	for _, r := range rules {
		t := trace{value: r.Text, Memory: memory.Memory{
			ID: r.ID, Kind: memory.RulesKind, Text: string(r.Kind) + ": " + r.Text, Time: r.Time, Status: memory.Current,
			Importance: memory.DefaultImportance, Conversation: memory.Conversation{Key: r.Conversation},
		}}
		if wanted(&t) && (spares == nil || !spares(r)) {
			found = append(found, t)
		}
	}
	return found, err
}

var escapes = regexp.MustCompile(`\\[a-zA-Z]`)

// ruleWords returns the words by which a search finds a rule. In a pattern, an escape such as \b is no part of the next.
func ruleWords(text string) []string {
	return memory.NoteWords(text + " " + escapes.ReplaceAllString(text, " "))
}

func (e *Engine) removeRules(ctx context.Context, scope memory.Scope, ids []memory.ID, why memory.Removal) error {
	if len(ids) == 0 {
		return nil
	}
	defer e.eraseOpenBlocks(scope)
	return e.store.RemoveRules(ctx, scope, ids, why, e.Now())
}

// rulesIn returns those of some conversations; for nil, all.
func (e *Engine) rulesIn(ctx context.Context, scope memory.Scope, conversations []string) ([]memory.Rule, error) {
	named := slices.DeleteFunc(slices.Clone(conversations), func(name string) bool { return name == "" })
	return e.store.Rules(ctx, scope, memory.RuleFilter{All: conversations == nil, Conversations: named})
}

// moveRules reads them anew, since they may have changed while the memories moved.
func (e *Engine) moveRules(ctx context.Context, from, to memory.Scope, conversations []string, rename func(string) string) (moved int, err error) {
	rules, err := e.rulesIn(ctx, from, conversations)
	if err != nil {
		return 0, err
	}
	var ids []memory.ID
	for some := range slices.Chunk(rules, RestoreRecords) {
		for i := range some {
			some[i].Conversation = rename(some[i].Conversation)
		}
		if _, err := e.store.AdoptRules(ctx, to, some, true); err != nil {
			return 0, err
		}
		for _, r := range some {
			ids = append(ids, r.ID)
		}
	}
	return len(rules), e.removeRules(ctx, from, ids, memory.Moving)
}
