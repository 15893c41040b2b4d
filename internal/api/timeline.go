package api

import (
	"context"
	"math"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Timeline is a page of conversations.
type Timeline struct {
	Conversations []overview `json:"conversations" nullable:"false" doc:"Last continued first"`
	Next          string     `json:"next" doc:"The cursor of the next page; empty on the last"`
	Total         int        `json:"total" doc:"The conversations of all pages"`
	Models        []string   `json:"models" nullable:"false" doc:"All of the scope's"`
}

type overview struct {
	ID       string    `json:"id" doc:"As sources name it"`
	Title    string    `json:"title" doc:"As it was imported, or else made from its words"`
	Start    time.Time `json:"start" doc:"Its first message's time"`
	End      time.Time `json:"end" doc:"Its last message's time"`
	Messages int       `json:"messages" doc:"How many it has"`
	Models   []string  `json:"models" nullable:"false" doc:"Those that it was held with"`
	Episodes []Memory  `json:"episodes" nullable:"false" doc:"Those that were made from it"`
}

// ShowTimeline returns a page in the API's shape.
func ShowTimeline(p engine.Page[*engine.Conversation], models []string, now time.Time) Timeline {
	return Timeline{each(p.Items, func(c *engine.Conversation) overview {
		episodes := each(c.Episodes, func(m memory.Memory) Memory { return Show(&m, now) })
		return overview{c.ID, c.Title, c.Start, c.End, c.Size, append([]string{}, c.Models...), episodes}
	}), p.Next, p.Total, append([]string{}, models...)}
}

type timelineInput struct {
	Period
	Paging
}

func (a *api) timeline(ctx context.Context, in *timelineInput) (*body[Timeline], error) {
	period, err := in.Parse(a.engine.Now().Location())
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	page, models, err := a.engine.Conversations(ctx, access.Scope(ctx), memory.Message, period, in.paging())
	return answer(ctx, a, ShowTimeline(page, models, a.engine.Now()), err)
}

// Documents are all of a scope's.
type Documents struct {
	Documents []listedDocument `json:"documents" nullable:"false" doc:"Newest first"`
}

type listedDocument struct {
	ID       string    `json:"id" doc:"It stands for a conversation, in searching, moving and forgetting"`
	Title    string    `json:"title" doc:"Its own, or else its first heading or its file's name"`
	Sections int       `json:"sections" doc:"How many it has"`
	Time     time.Time `json:"time" doc:"Its file's time, or else its import's"`
}

// ListDocuments returns them in the API's shape.
func ListDocuments(ctx context.Context, e *engine.Engine, scope memory.Scope) (Documents, error) {
	page, _, err := e.Conversations(ctx, scope, memory.Document, engine.Period{}, engine.Paging{Limit: math.MaxInt})
	return Documents{each(page.Items, func(c *engine.Conversation) listedDocument { return listedDocument{c.ID, c.Title, c.Size, c.End} })}, err
}

func (a *api) documents(ctx context.Context, _ *struct{}) (*body[Documents], error) {
	all, err := ListDocuments(ctx, a.engine, access.Scope(ctx))
	return answer(ctx, a, all, err)
}
