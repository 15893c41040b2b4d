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

// Memory is a memory as the API and the command line show it.
type Memory struct {
	ID      string        `json:"id"`
	Kind    memory.Kind   `json:"kind" doc:"message, episode, fact or topic; more may follow"`
	Text    string        `json:"text"`
	Time    time.Time     `json:"time"`
	Status  memory.Status `json:"status" doc:"current, outdated or abandoned; more may follow"`
	Sources []Source      `json:"sources" nullable:"false"`
	Role    memory.Role   `json:"role,omitempty"`
	Name    string        `json:"name,omitempty"`
	Model   string        `json:"model,omitempty"`
	Partial bool          `json:"partial,omitempty" doc:"A reply that was cut off"`
}

// Source names a message, by the caller's own ids if it gave any.
type Source struct {
	Conversation string `json:"conversation"`
	Message      string `json:"message"`
}

func present(m *memory.Memory) Memory {
	return Memory{
		ID: m.ID.String(), Kind: m.Kind, Text: m.Text, Time: m.Time, Status: m.Status,
		Sources: []Source{{cmp.Or(m.Conversation.Key, m.Conversation.ID.String()), cmp.Or(m.Key, m.ID.String())}},
		Role:    m.Role, Name: m.Name, Model: m.Model, Partial: m.Partial,
	}
}

type listInput struct {
	Kind   memory.Kind `query:"kind" enum:"message,episode,fact,topic"`
	Limit  int         `query:"limit" minimum:"1" default:"100" doc:"A page holds 1000 at most"`
	Cursor string      `query:"cursor" doc:"The next of the page before"`
}

type page struct {
	Memories []Memory `json:"memories" nullable:"false"`
	Next     string   `json:"next" doc:"The cursor of the next page; empty on the last"`
}

const maxPage = 1000

func (a *api) list(ctx context.Context, in *listInput) (*body[page], error) {
	limit := min(in.Limit, maxPage)
	filter := memory.Filter{Kind: in.Kind, Limit: limit + 1}
	var err error
	if in.Cursor != "" {
		if filter.Before, err = memory.ParseID(in.Cursor); err != nil {
			return nil, invalid(http.StatusUnprocessableEntity, "query.cursor", "not the next of an earlier page")
		}
	}
	found, err := a.engine.List(ctx, access.Scope(ctx), filter)
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	out := page{Memories: []Memory{}}
	if len(found) > limit {
		found, out.Next = found[:limit], found[limit-1].ID.String()
	}
	for _, m := range found {
		out.Memories = append(out.Memories, present(&m))
	}
	return &body[page]{out}, nil
}

type query struct {
	Query  string        `json:"query" minLength:"1"`
	Time   time.Time     `json:"time,omitzero" doc:"Stands for now"`
	Limit  int           `json:"limit,omitempty" minimum:"1" default:"10" doc:"Results wanted, up to 1000; injected memories are always among them"`
	Kinds  []memory.Kind `json:"kinds,omitempty" enum:"message,episode,fact,topic"`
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
		out.Results = append(out.Results, Result{present(&c.Memory), c.Score, c.Verdict == memory.Injected})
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
		Text: q.Query, Now: q.Time, Kinds: q.Kinds, Limit: min(q.Limit, maxPage), Budget: q.Budget,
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
