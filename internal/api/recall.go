package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

type query struct {
	Query   string        `json:"query" minLength:"1" doc:"What the user would type"`
	Time    time.Time     `json:"time,omitzero" doc:"Stands for now"`
	Limit   int           `json:"limit,omitempty" minimum:"1" default:"10" doc:"Results wanted, up to 1000; injected memories are always among them"`
	Kinds   []memory.Kind `json:"kinds,omitempty" enum:"message,episode,fact,topic,document" doc:"Only results of these kinds"`
	Budget  *int          `json:"budget,omitempty" minimum:"0" doc:"Tokens that the block may take"`
	Read    []string      `json:"read,omitempty" doc:"Shared spaces to read beside the scope, as X-Hamr-Read names them"`
	Explain bool          `json:"explain,omitempty" doc:"Add what a receipt would say"`
}

// Recalled is a ranking and its block.
type Recalled struct {
	Results     []Result       `json:"results" nullable:"false" doc:"Best first, whether or not they are relevant enough to inject"`
	Block       string         `json:"block" doc:"What a new chat would be given"`
	Explanation *memory.Detail `json:"explanation,omitempty" doc:"As in a receipt; its candidates are those results that have a score of their own, and not one from their messages"`
}

// Result is a ranked memory.
type Result struct {
	Memory
	Space    string  `json:"space,omitempty" doc:"The shared space that has it"`
	Score    float64 `json:"score" doc:"Higher is better. A fact, an episode or a topic ranks just below its best message"`
	Injected bool    `json:"injected" doc:"The block has its words"`
}

// Present returns a recall in the API's shape.
func Present(r recall.Result) Recalled {
	out := Recalled{Results: []Result{}, Block: r.Block}
	for _, c := range r.Candidates {
		out.Results = append(out.Results, Result{Show(&c.Memory, time.Now()), c.Space, c.Score, c.Verdict == memory.Injected})
	}
	return out
}

// Recall recalls, and returns that in the API's shape.
func Recall(ctx context.Context, e *engine.Engine, scope memory.Scope, explain bool, q engine.Query) (Recalled, error) {
	start := time.Now()
	result, err := e.Recall(ctx, scope, q)
	out := Present(result)
	if explain {
		var r memory.Receipt
		result.Candidates = slices.DeleteFunc(result.Candidates, func(c recall.Candidate) bool { return !c.Searchable() })
		result.Explain(&r)
		r.Outcome, r.Budget, r.Millis = memory.Complete, *cmp.Or(q.Budget, &e.Config.Recall.Budget), float64(time.Since(start).Microseconds())/1000
		out.Explanation = &r.Detail
	}
	return out, err
}

func (a *api) recall(ctx context.Context, in *body[query]) (*body[Recalled], error) {
	q := in.Body
	if strings.TrimSpace(q.Query) == "" {
		return nil, invalid(http.StatusUnprocessableEntity, "body.query", "has only white space")
	}
	if err := cmp.Or(checkSize("body.query", q.Query), checkTime("body.time", q.Time)); err != nil {
		return nil, err
	}
	if len(q.Read) > 0 {
		actor := engine.ActorOf(ctx)
		var err error
		if actor.Reads, err = memory.ParseReads(strings.Join(slices.Concat(actor.Reads, q.Read), ",")); err != nil {
			return nil, invalid(http.StatusUnprocessableEntity, "body.read", err.Error())
		}
		if ctx, _, err = a.engine.Enter(ctx, actor, access.Scope(ctx).Space); err != nil {
			return nil, a.problem(ctx, err)
		}
	}
	out, err := Recall(ctx, a.engine, access.Scope(ctx), q.Explain, engine.Query{
		Text: q.Query, Now: q.Time, Kinds: q.Kinds, Derived: true, Limit: min(q.Limit, maxPage), Budget: q.Budget,
	})
	return answer(ctx, a, out, err)
}
