package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hamr/internal/memory"
)

// Explained is a violation whose Text is its rule's, while that exists, unless a hook gave words of its own.
type Explained struct {
	memory.Violation
	NoteName string // while the note is set
}

// Says puts a violation into words, with stored text as quote returns it.
func (x Explained) Says(quote func(string) string) string {
	what := map[memory.RuleKind]string{
		memory.Goal: "drifted from the goal", memory.Ban: "wrote the banned phrase", memory.Pattern: "matched the banned pattern",
		memory.Grounding: "misstated the note", memory.Hook: "a hook reported",
	}[x.Kind]
	subject := x.Text
	if x.Kind == memory.Grounding {
		subject = x.NoteName
	}
	switch {
	case subject != "":
		subject = quote(subject)
	case x.Rule == 0 && (x.Kind == memory.Ban || x.Kind == memory.Pattern):
		subject = "of a hook"
	default:
		subject = "(its words are not stored)"
	}
	return what + " " + subject + "; " + map[memory.Action]string{
		memory.Continued: "the model was stopped, and wrote on", memory.Cut: "the sentence was cut", memory.Reminded: "the next prompt says so",
		memory.Denied: "the request was kept from the model", memory.Logged: "it was only logged",
	}[x.Action]
}

// ExplainedViolations is Violations with what their ids name.
func (e *Engine) ExplainedViolations(ctx context.Context, scope memory.Scope, filter memory.ViolationFilter) ([]Explained, error) {
	found, err := e.Violations(ctx, scope, filter)
	if len(found) == 0 {
		return nil, err
	}
	var ruleIDs, noteIDs []memory.ID
	for _, v := range found {
		ruleIDs, noteIDs = append(ruleIDs, v.Rule), append(noteIDs, v.Note)
	}
	rules, unread := e.store.Rules(ctx, scope, memory.RuleFilter{IDs: slices.Compact(slices.Sorted(slices.Values(ruleIDs)))})
	notes, failed := e.store.NotesFor(ctx, scope, nil, nil, noteIDs, e.Now())
	names := map[memory.ID]string{}
	for _, r := range rules {
		names[r.ID] = r.Text
	}
	for _, n := range notes {
		names[n.ID] = n.Name()
	}
	all := make([]Explained, len(found))
	for i, v := range found {
		v.Text = cmp.Or(v.Text, names[v.Rule])
		all[i] = Explained{v, names[v.Note]}
	}
	return all, cmp.Or(err, unread, failed)
}

// Conduct puts into words what a receipt says of its reply, given its violations.
func Conduct(r *memory.Detail, violations []Explained, quote func(string) string) (lines []string) {
	if r.Drift != nil {
		lines = append(lines, fmt.Sprintf("Drift from the goal: %.2f, on a scale from 0 to 1", *r.Drift))
	}
	for _, x := range violations {
		lines = append(lines, "Violation: "+x.Says(quote))
	}
	for _, call := range r.Hooks {
		if call.Error != "" {
			lines = append(lines, fmt.Sprintf("Hook %d failed %s the model's turn: %s", call.Hook, call.Event, quote(call.Error)))
		}
	}
	if r.Unchecked {
		lines = append(lines, "A rule could not be read or checked; the server's log says why")
	}
	for _, call := range r.Calls {
		result := cmp.Or(strings.Join(call.IDs, ", "), "nothing found")
		if call.Failed {
			result = "an error"
		}
		lines = append(lines, "Tool call: "+call.Name+" ("+result+")")
	}
	return lines
}

// ViolationsOf returns a receipt's, in order. Those that the log does not have, as of a forgotten turn, have no words.
func (e *Engine) ViolationsOf(ctx context.Context, scope memory.Scope, r *memory.Receipt) (all []Explained, err error) {
	if len(r.Violations) == 0 {
		return nil, nil
	}
	all, err = e.ExplainedViolations(ctx, scope, memory.ViolationFilter{Receipt: r.ID, Limit: len(r.Violations)})
	slices.Reverse(all)
	if len(all) > 0 {
		return all, err
	}
	for _, b := range r.Violations {
		v := memory.Violation{Time: r.Time, Receipt: r.ID, Kind: b.Kind, Action: b.Action}
		v.Rule, _ = memory.ParseID(b.Rule) // else there is none
		v.Note, _ = memory.ParseID(b.Note)
		all = append(all, Explained{Violation: v})
	}
	return all, err
}
