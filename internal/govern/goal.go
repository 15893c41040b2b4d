package govern

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"hamr/internal/embed"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

const (
	// strayDrift is the drift above which a reply has strayed. TestDrift has the measurement.
	strayDrift = 0.9
	// sustained is how many replies in a row must stray for a reminder.
	sustained = 2
	// A shorter reply, such as "You are welcome!", is about nothing.
	leastWords = 5
	// The end of a reply waits for its drift, so only so many of its passages are read, for at most so long.
	mostPassages  = 4
	driftPatience = 3 * time.Second
)

// Goals keeps a turn's goals before the model, and measures how far replies drift from them.
type Goals struct {
	Embedder embed.Embedder // nil if there is none, and nothing is measured
	Scale    index.Scale
}

// Before implements Governor.
func (Goals) Before(_ context.Context, t *Turn) (g Guidance) {
	goals := t.rules(memory.Goal)
	for _, goal := range goals {
		g.Goals = append(g.Goals, Line{goal.Text, []memory.ID{goal.ID}})
		if t.strayed(goals) >= sustained {
			g.Feedback = append(g.Feedback, Line{"Reminder: it strayed from the goal. Return to this: " + goal.Text, []memory.ID{goal.ID}})
		}
	}
	return g
}

// strayed counts the replies in a row that have strayed before this turn. A new goal starts the count again.
func (t *Turn) strayed(goals []memory.Rule) int {
	if t.Last.Goal != goals[len(goals)-1].ID {
		return 0
	}
	return t.Last.Strayed
}

// After implements Governor. A reply that cannot be measured neither strays nor returns.
func (g Goals) After(ctx context.Context, t *Turn, reply Reply) (r Review) {
	goals := t.rules(memory.Goal)
	if len(goals) == 0 {
		return r
	}
	ctx, cancel := context.WithTimeout(ctx, driftPatience)
	defer cancel()
	nearest, drift, err := g.drift(ctx, goals, reply.Text)
	r.Next.Goal = goals[len(goals)-1].ID
	switch {
	case err != nil:
		r.Errs = []error{fmt.Errorf("measure a reply's drift: %w", err)}
	case nearest == nil:
		r.Next.Strayed = min(t.strayed(goals), sustained-1) // or every "OK" would bring the reminder again
	case drift > strayDrift:
		r.Next.Strayed = t.strayed(goals) + 1
		if r.Next.Strayed >= sustained {
			r.Violations = []memory.Violation{{Kind: memory.Goal, Rule: nearest.ID, Action: memory.Reminded}}
		}
		fallthrough
	default:
		r.Drift = &drift
	}
	return r
}

// drift returns the goal that a reply is nearest to, if it can be measured, and one less their cosine.
func (g Goals) drift(ctx context.Context, goals []memory.Rule, reply string) (nearest *memory.Rule, drift float64, err error) {
	// To an English model, all text in another language is much alike.
	readable := func(text string) bool { return !g.Embedder.English() || lang.Detect(text) == lang.English }
	if g.Embedder == nil || len(slices.Collect(lang.Words(lang.Clip(reply, 400)))) < leastWords || !readable(reply) ||
		slices.ContainsFunc(goals, func(goal memory.Rule) bool { return !readable(goal.Text) }) {
		return nil, 0, nil
	}
	said, err := g.Embedder.Passage(ctx, sample(reply))
	if err != nil {
		return nil, 0, err
	}
	for i, goal := range goals {
		wanted, err := g.Embedder.Query(ctx, goal.Text)
		if err != nil {
			return nil, 0, err
		}
		if d := 1 - float64(g.Scale.Of(memory.Dot(wanted, said))); nearest == nil || d < drift {
			nearest, drift = &goals[i], d
		}
	}
	return nearest, math.Round(1000*min(max(drift, 0), 1)) / 1000, nil
}

// sample returns passages from all over a reply, its first and last among them.
func sample(reply string) string {
	spans := lang.Passages(reply)
	texts := make([]string, min(len(spans), mostPassages))
	for i := range texts {
		texts[i] = spans[i*(len(spans)-1)/max(len(texts)-1, 1)].In(reply)
	}
	return strings.Join(texts, " ")
}
