package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Forgetting is what forgetting took, or would take.
type Forgetting struct {
	Preview   bool                `json:"preview" doc:"Nothing was changed"`
	Counts    map[memory.Kind]int `json:"counts" doc:"The memories that go or lose words, by kind"`
	Memories  []Memory            `json:"memories" nullable:"false" doc:"The first 1000 of them, in a preview"`
	Left      map[string]string   `json:"left,omitempty" doc:"In a preview, what would stay of those messages that only lose some words, by id"`
	Selected  []string            `json:"selected,omitempty" doc:"In the preview of a query, the ids of the memories and parts of messages that match. Give them as ids to forget just what was shown"`
	Remaining *Remaining          `json:"remaining,omitempty" doc:"What stays, though it has names or numbers of what goes"`
	Pending   string              `json:"pending,omitempty" doc:"Why the words are still in the files, though hamr no longer has them"`
}

// Remaining warns of the user's other memories.
type Remaining struct {
	Count int      `json:"count" doc:"The user's messages, and explicit or edited facts"`
	Words []string `json:"words" nullable:"false" doc:"Forget one of these as a query to take the memories that have it"`
}

// ShowForgotten returns a result in the API's shape.
func ShowForgotten(f engine.Forgotten, s engine.Selection, preview bool) Forgetting {
	out := Forgetting{Preview: preview, Counts: map[memory.Kind]int{}, Memories: []Memory{}, Left: map[string]string{}}
	for i, m := range f.Memories {
		out.Counts[m.Kind]++
		if preview && i < maxPage {
			out.Memories = append(out.Memories, Show(&m, time.Now()))
			if left, partly := f.Left[m.ID]; partly {
				out.Left[m.ID.String()] = left
			}
		}
	}
	if preview && s.Query != "" {
		out.Selected = idStrings(f.Selected.IDs)
		for _, part := range f.Selected.Parts {
			out.Selected = append(out.Selected, part.String())
		}
	}
	if f.Remaining > 0 {
		out.Remaining = &Remaining{f.Remaining, f.Shared}
	}
	if f.Pending != nil {
		out.Pending = f.Pending.Error()
	}
	return out
}

func idStrings(ids []memory.ID) []string { return each(ids, memory.ID.String) }

type forgotten struct {
	Status int
	Body   Forgetting
}

func reply(f Forgetting) *forgotten {
	if f.Pending != "" {
		return &forgotten{http.StatusAccepted, f}
	}
	return &forgotten{http.StatusOK, f}
}

type deleteInput struct {
	Named
	Preview bool `query:"preview" doc:"Only say what would go"`
}

func (a *api) delete(ctx context.Context, in *deleteInput) (*forgotten, error) {
	var f engine.Forgotten
	err := in.with(ctx, func(scope memory.Scope, id memory.ID) (err error) {
		f, err = a.engine.Forget(ctx, scope, engine.Selection{IDs: []memory.ID{id}, Spares: spared(ctx)}, in.Preview)
		return err
	})
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return reply(ShowForgotten(f, engine.Selection{}, in.Preview)), nil
}

type selection struct {
	IDs          []string `json:"ids,omitempty" doc:"Of memories, notes or rules"`
	Conversation string   `json:"conversation,omitempty" maxLength:"1024" doc:"As sources name it"`
	Query        string   `json:"query,omitempty" maxLength:"2000" doc:"All that has every word of it, or is very close in meaning"`
	All          string   `json:"all,omitempty" enum:"space,user" doc:"This space, or every space of this user"`
	Preview      bool     `json:"preview,omitempty" doc:"Only say what would go"`
}

func (a *api) forget(ctx context.Context, in *body[selection]) (*forgotten, error) {
	b := in.Body
	s := engine.Selection{Conversation: b.Conversation, Query: strings.TrimSpace(b.Query), Space: b.All == "space", User: b.All == "user", Spares: spared(ctx)}
	for i, text := range b.IDs {
		if s.Add(text) != nil {
			return nil, invalid(http.StatusUnprocessableEntity, fmt.Sprintf("body.ids[%d]", i), "not an id")
		}
	}
	if !s.Valid() {
		return nil, invalid(http.StatusUnprocessableEntity, "body", "expected just one of ids, conversation, query and all, and not empty")
	}
	f, err := a.engine.Forget(ctx, access.Scope(ctx), s, b.Preview)
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return reply(ShowForgotten(f, s, b.Preview)), nil
}
