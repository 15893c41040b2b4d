package govern

import (
	"context"
	"slices"
	"strings"

	"hamr/internal/memory"
)

// mostMisstated bounds the corrections of one reply.
const mostMisstated = 8

// Note is one that a reply could speak of, with its value as the reply ends.
type Note struct {
	memory.Note
	Bears bool   // it is the chat's own, or the model was shown it
	Was   string // its value when the request came, if it bore on the chat then
}

// Grounding has a reply corrected that gives a note another value than the stored one.
type Grounding struct{}

// Before implements Governor. The right values follow among the block's notes.
func (Grounding) Before(_ context.Context, t *Turn) (g Guidance) {
	for _, n := range t.Misstated {
		g.Feedback = append(g.Feedback, Line{"Correction: it gave a wrong value for " + n.Name() + ". The right one is in the notes below.", []memory.ID{n.ID}})
	}
	return g
}

// After implements Governor.
func (Grounding) After(_ context.Context, t *Turn, reply Reply) (r Review) {
	if len(reply.Notes) == 0 {
		return r
	}
	text, rules := read(reply.Text, reply.Partial), t.rules(memory.Grounding)
	for _, n := range reply.Notes {
		v := memory.Violation{Kind: memory.Grounding, Note: n.ID, Action: memory.Reminded}
		if i := slices.IndexFunc(rules, func(rule memory.Rule) bool { return covers(rule, &n.Note) }); i >= 0 {
			v.Rule = rules[i].ID
		}
		if (n.Bears || v.Rule != 0) && len(r.Violations) < mostMisstated && text.misstates(&n.Note, rightValues(n, reply.Notes)) {
			r.Violations, r.Next.Notes = append(r.Violations, v), append(r.Next.Notes, n.ID)
		}
	}
	return r
}

// covers reports whether a rule asks for a note to be checked.
func covers(rule memory.Rule, n *memory.Note) bool {
	start := strings.ToLower(strings.TrimSuffix(rule.Text, "*"))
	return strings.HasPrefix(strings.ToLower(n.Name()), start) || strings.HasPrefix(strings.ToLower(n.Namespace+"/"+n.Key), start)
}

// rightValues returns those that a reply may give for a note's key. Replies do not say which namespace they mean.
func rightValues(n Note, all []Note) (values []string) {
	for _, other := range all {
		if !strings.EqualFold(other.Key, n.Key) {
			continue
		}
		values = append(values, other.Value)
		if other.Was != "" {
			values = append(values, other.Was)
		}
	}
	return values
}
