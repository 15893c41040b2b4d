package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

type query struct {
	Query  string        `json:"query" minLength:"1"`
	Time   time.Time     `json:"time,omitzero" doc:"Stands for now"`
	Limit  int           `json:"limit,omitempty" minimum:"1" default:"10" doc:"Results wanted, up to 1000; injected memories are always among them"`
	Kinds  []memory.Kind `json:"kinds,omitempty" enum:"message,episode,fact,topic,document"`
	Budget *int          `json:"budget,omitempty" minimum:"0" doc:"Tokens that the block may take"`
}

// Recalled is a ranking and its block.
type Recalled struct {
	Results []Result `json:"results" nullable:"false" doc:"Best first, whether or not they are relevant enough to inject"`
	Block   string   `json:"block" doc:"What a new chat would be given"`
}

// Result is a ranked memory.
type Result struct {
	Memory
	Score    float64 `json:"score"`
	Injected bool    `json:"injected"`
}

// Present returns a recall in the API's shape.
func Present(r recall.Result) Recalled {
	out := Recalled{Results: []Result{}, Block: r.Block}
	for _, c := range r.Candidates {
		out.Results = append(out.Results, Result{Show(&c.Memory, time.Now()), c.Score, c.Verdict == memory.Injected})
	}
	return out
}

func (a *api) recall(ctx context.Context, in *body[query]) (*body[Recalled], error) {
	q := in.Body
	if strings.TrimSpace(q.Query) == "" {
		return nil, invalid(http.StatusUnprocessableEntity, "body.query", "has only white space")
	}
	if err := cmp.Or(checkSize("body.query", q.Query), checkTime("body.time", q.Time)); err != nil {
		return nil, err
	}
	result, err := a.engine.Recall(ctx, access.Scope(ctx), engine.Query{
		Text: q.Query, Now: q.Time, Kinds: q.Kinds, Derived: true, Limit: min(q.Limit, maxPage), Budget: q.Budget,
	})
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return &body[Recalled]{Present(result)}, nil
}

type receiptInput struct {
	ID string `path:"id" doc:"From the X-Hamr-Receipt header of a chat's reply"`
}

type receipt struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Message string    `json:"message,omitempty" doc:"The id of the user's message, once it is stored"`
	Block   string    `json:"block" doc:"The exact text that went before the user's"`
	Recap   string    `json:"recap,omitempty" doc:"The text that stands in for folded messages, at the turn that folded them"`
	memory.Detail
}

func (a *api) receipt(ctx context.Context, in *receiptInput) (*body[receipt], error) {
	scope := access.Scope(ctx)
	r, err := a.engine.Receipt(ctx, scope, in.ID)
	if err != nil {
		return nil, a.problem(ctx, fmt.Errorf("receipt %s of user %q in space %q: %w", in.ID, scope.User, scope.Space, err))
	}
	out := receipt{ID: r.ID, Time: r.Time.UTC(), Detail: r.Detail}
	out.Recap, out.Block = r.Fold.Split(r.Block)
	if r.Message != 0 {
		out.Message = r.Message.String()
	}
	return &body[receipt]{out}, nil
}
