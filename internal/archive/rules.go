package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/merge"
)

var everyRule = memory.RuleFilter{All: true}

func ruleLine(scope memory.Scope, r *memory.Rule) line {
	return line{
		Kind: memory.RulesKind, User: scope.User, Space: scope.Space, Memory: id(r.ID), Conversation: r.Conversation, Time: r.Time,
		Rule: r.Kind, Text: &r.Text, Chat: r.Chat,
	}
}

// isRule reports whether a line is a rule, and not the tombstone of one.
func (l *line) isRule() bool { return l.Kind == memory.RulesKind && l.Status != memory.Forgotten }

func (l *line) rule() memory.Rule {
	return memory.Rule{ID: memory.ID(l.Memory), Kind: l.Rule, Text: *l.Text, Conversation: l.Conversation, Chat: l.Chat, Time: l.Time}
}

// checkRule also takes a line that no export wrote, which has no id and no time.
func (l *line) checkRule(now time.Time) error {
	switch {
	case l.Rule == "" || l.Text == nil:
		return errors.New("it needs rule, which is goal, ban, pattern or grounding, and text")
	case l.Memory > merge.MaxID:
		return errors.New("its memory id is too large")
	case l.Time.IsZero() || l.Time.After(now): // or it would outlast its deletion
		l.Time = now
	}
	return cmp.Or(engine.CheckRule(l.rule()), l.checkTimes())
}

func (x *restorer) commitRules(ctx context.Context) error {
	if len(x.rules) == 0 {
		return nil
	}
	var rules []memory.Rule
	for i := range x.rules {
		rules = append(rules, x.rules[i].rule())
	}
	refused, err := x.e.RestoreRules(ctx, x.scope, rules)
	if err != nil {
		return err
	}
	step := Step{Scope: x.scope, Stored: map[memory.Kind]int{}}
	for i, why := range refused {
		switch {
		case why == nil:
			step.Stored[memory.RulesKind]++
		case errors.Is(why, memory.ErrKnownRule):
			step.Skipped++
		default:
			x.problem(x.rules[i].number, why)
		}
	}
	x.rules, x.bytes = nil, 0
	x.each(step)
	return nil
}

func (m *markdown) rules(ctx context.Context, scope memory.Scope) error {
	rules, err := m.e.Rules(ctx, scope, everyRule)
	if len(rules) > 0 {
		m.block("## Rules\n")
	}
	for _, r := range rules {
		marks := m.format(r.Time, time.DateOnly)
		if r.Conversation != "" {
			marks += ", conversation " + inline(r.Conversation)
		}
		fmt.Fprintf(m.w, "- %s: %s *(%s)*\n", r.Kind, inline(r.Text), marks)
	}
	return err
}
