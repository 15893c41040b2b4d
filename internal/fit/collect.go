// Package fit learns the weights of the ranker and the gate from case files. [Collect] records
// what recall measured for each question; [Report] fits weights to that (fit.go) and says how
// they fare on a set that was left out; [Source] writes them as recall's fitted.go.
package fit

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"hamr/internal/engine"
	"hamr/internal/eval"
	"hamr/internal/recall"
)

// Set is what recall measured for the questions of one file.
type Set struct {
	Name      string
	questions []question
}

type question struct {
	category   string
	small      bool // asked of a part of its history
	wanted     int  // messages of evidence
	candidates []candidate
	evidence   recall.Evidence
}

type candidate struct {
	signals            recall.Signals // already times the candidate's trust and importance
	wanted, injectable bool
}

// Collect stores the histories and asks their questions.
func Collect(ctx context.Context, e *engine.Engine, file string, histories []eval.History, progress func(done int)) (Set, error) {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	set, random := Set{Name: name}, rand.New(rand.NewPCG(1, 1))
	for i, h := range histories {
		for n, part := range append([]eval.History{h}, smaller(h, random)...) {
			scope, err := eval.Store(ctx, e, &part, func() {})
			if err != nil {
				return set, err
			}
			for _, q := range part.Questions {
				result, err := e.Recall(ctx, scope, engine.Query{Text: q.Text, Now: q.Time, Limit: 100})
				if err != nil {
					return set, err
				}
				if result.Evidence != (recall.Evidence{}) { // else it was not ranked by these weights
					set.questions = append(set.questions, measured(q, n > 0, result))
				}
			}
			e.Unload(scope)
		}
		progress(i + 1)
	}
	return set, nil
}

func measured(q eval.Question, small bool, result recall.Result) question {
	m := question{category: q.Category, small: small, wanted: len(q.Evidence), evidence: result.Evidence}
	for _, c := range result.Candidates {
		if c.Signals == (recall.Signals{}) { // it was brought, and not ranked
			continue
		}
		for i := range c.Signals {
			c.Signals[i] *= float32(c.Trust() * c.Importance)
		}
		m.candidates = append(m.candidates, candidate{c.Signals, slices.Contains(q.Evidence, c.Key), c.Injectable()})
	}
	return m
}

// smaller shows the gate memories as small as a new user's. If a history has
// questions without evidence, each other question gets a part of it: its own
// conversations and a few more, with some of the former asked there too.
func smaller(h eval.History, random *rand.Rand) (parts []eval.History) {
	without := slices.DeleteFunc(slices.Clone(h.Questions), func(q eval.Question) bool { return len(q.Evidence) > 0 })
	for _, q := range h.Questions {
		if len(without) == 0 || len(q.Evidence) == 0 {
			continue
		}
		random.Shuffle(len(without), func(i, j int) { without[i], without[j] = without[j], without[i] })
		part := eval.History{Questions: append([]eval.Question{q}, without[:min(3, len(without))]...)}
		more := []int{0, 2, 8}[random.IntN(3)]
		for _, c := range h.Conversations {
			if slices.ContainsFunc(c.Messages, func(m eval.Message) bool { return slices.Contains(q.Evidence, m.ID) }) || random.IntN(len(h.Conversations)) < more {
				part.Conversations = append(part.Conversations, c)
			}
		}
		parts = append(parts, part)
	}
	return parts
}
