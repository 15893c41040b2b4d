// Package govern has a say before each chat request and after its reply. The
// owner's rules and the operator's hooks do so through one interface, [Governor].
//
// The governors are [Goals], [Bans], [Grounding], which finds what a reply states of a
// note (statement.go) and compares the values (value.go), and [Hook] with its [Feedback].
package govern

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"hamr/internal/memory"
)

// Governor is a kind of rule, or a hook. Its methods are called beside those of
// the others, keep their own deadlines, and must not change the turn.
type Governor interface {
	// Before is called once, before the request goes to the upstream.
	Before(ctx context.Context, t *Turn) Guidance
	// After is called once the upstream has answered, and before the turn is stored.
	After(ctx context.Context, t *Turn, reply Reply) Review
}

// Turn is what governors know of a chat request.
type Turn struct {
	Receipt      string
	Scope        memory.Scope
	Conversation string // as sources name it; empty if it has no name yet
	Model        string
	System       string
	Messages     []memory.Said // the last few, as they would be stored
	Unrecorded   bool          // hamr keeps none of its words
	Rules        []memory.Rule // that hold for it
	// Last is what the reply before it left, and Misstated are those of its notes that are still set.
	Last      memory.Feedback
	Misstated []memory.Note
}

// rules returns those of some kinds.
func (t *Turn) rules(kinds ...memory.RuleKind) []memory.Rule {
	return slices.DeleteFunc(slices.Clone(t.Rules), func(r memory.Rule) bool { return !slices.Contains(kinds, r.Kind) })
}

// Reply is what the client got.
type Reply struct {
	Text     string
	Redacted string             // Text without its secrets
	Partial  bool               // it was cut off
	Censored []memory.Violation // the bans that it met on its way
	Notes    []Note             // that it could speak of
}

// Line is something to tell the model.
type Line struct {
	Text   string
	Quotes []memory.ID // the rules, notes and messages whose words it may have
}

// Guidance is what governors ask for before a request.
type Guidance struct {
	Goals    []Line // they stay in the model's sight, and no others do
	Context  []Line
	Feedback []Line // on the last reply
	Bans     []memory.Rule
	Bias     map[string]float64
	Refusal  *Refusal
	Record
}

// Refusal keeps a request from the model.
type Refusal struct {
	Status int // of HTTP; with 200, Text is given as the model's reply
	Text   string
}

// Review is what governors make of a reply.
type Review struct {
	Drift *float64
	Next  memory.Feedback
	Record
}

// Record is what a call leaves in the log and on the receipt.
type Record struct {
	Violations []memory.Violation
	Hooks      []memory.HookCall
	Errs       []error // for the operator; they hold no chat text
}

// Add appends another's.
func (r *Record) Add(more Record) {
	r.Violations, r.Hooks, r.Errs = append(r.Violations, more.Violations...), append(r.Hooks, more.Hooks...), append(r.Errs, more.Errs...)
}

// All is several governors as one. They are called at once, so the slowest sets the wait.
type All []Governor

// Before joins their guidance in their order. The first refusal counts, and the last bias of a token.
func (all All) Before(ctx context.Context, t *Turn) (sum Guidance) {
	for _, g := range each(all, &sum.Record, func(g Governor) Guidance { return g.Before(ctx, t) }) {
		sum.Goals, sum.Context, sum.Feedback = append(sum.Goals, g.Goals...), append(sum.Context, g.Context...), append(sum.Feedback, g.Feedback...)
		sum.Bans, sum.Refusal = append(sum.Bans, g.Bans...), cmp.Or(sum.Refusal, g.Refusal)
		if sum.Bias == nil {
			sum.Bias = g.Bias
		}
		maps.Copy(sum.Bias, g.Bias)
		sum.Add(g.Record)
	}
	return sum
}

// After joins their reviews in their order.
func (all All) After(ctx context.Context, t *Turn, reply Reply) (sum Review) {
	for _, r := range each(all, &sum.Record, func(g Governor) Review { return g.After(ctx, t, reply) }) {
		if r.Drift != nil {
			sum.Drift = r.Drift
		}
		if r.Next.Strayed > 0 {
			sum.Next.Strayed, sum.Next.Goal = r.Next.Strayed, r.Next.Goal
		}
		sum.Next.Notes, sum.Next.Texts = append(sum.Next.Notes, r.Next.Notes...), append(sum.Next.Texts, r.Next.Texts...)
		sum.Add(r.Record)
	}
	return sum
}

// each returns what a call gives for every governor. One that panics gives nothing, and leaves an error.
func each[T any](all All, record *Record, call func(Governor) T) []T {
	results := make([]T, len(all))
	var calls sync.WaitGroup
	var mu sync.Mutex
	for i, g := range all {
		calls.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					mu.Lock()
					defer mu.Unlock()
					record.Errs = append(record.Errs, fmt.Errorf("%T: panic: %v", g, p))
				}
			}()
			results[i] = call(g)
		})
	}
	calls.Wait()
	return results
}

// Bans hands a turn's phrases and patterns to the proxy, which keeps them from the client.
type Bans struct{}

// Before implements Governor.
func (Bans) Before(_ context.Context, t *Turn) Guidance {
	return Guidance{Bans: t.rules(memory.Ban, memory.Pattern)}
}

// After logs what the proxy caught, of hooks' bans too.
func (Bans) After(_ context.Context, _ *Turn, reply Reply) Review {
	return Review{Record: Record{Violations: reply.Censored}}
}
