package api

import (
	"context"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

type status struct {
	Ready    bool            `json:"ready" doc:"The embedder is loaded, or is none"`
	Notice   string          `json:"notice,omitempty" doc:"Why it is not"`
	Advice   []string        `json:"advice,omitempty" doc:"What the owner could change for better recall"`
	Bypassed map[string]int  `json:"bypassed,omitempty" doc:"Requests for text that could get no memory since hamr started, by route"`
	Messages int             `json:"messages"`
	Episodes int             `json:"episodes"`
	Facts    int             `json:"facts"`
	Topics   int             `json:"topics"`
	Pending  int             `json:"pending" doc:"Messages that wait to be embedded"`
	Failures engine.Failures `json:"failures" doc:"For all users, since hamr started"`

	MemoryModel *engine.MemoryModel `json:"memory_model,omitempty" doc:"Absent without --memory-model"`
}

func (a *api) status(ctx context.Context, _ *struct{}) (*body[status], error) {
	s, err := a.engine.Status(ctx, access.Scope(ctx))
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	out := status{
		Ready: s.Ready, Pending: s.Waiting, Failures: s.Failures, Advice: s.Advice, Bypassed: s.Bypassed,
		Messages: s.Kinds[memory.Message], Episodes: s.Kinds[memory.Episode], Facts: s.Kinds[memory.Fact], Topics: s.Kinds[memory.Topic],
	}
	if out.MemoryModel, err = a.engine.MemoryModel(ctx, access.Scope(ctx)); err != nil {
		return nil, a.problem(ctx, err)
	}
	if s.Embedder != nil {
		out.Notice = "recall is by keyword only, until the embedder is there: " + s.Embedder.Error()
	}
	return &body[status]{out}, nil
}

func (a *api) consolidate(ctx context.Context, _ *struct{}) (*body[status], error) {
	if err := a.engine.Consolidate(ctx, access.Scope(ctx)); err != nil {
		return nil, a.problem(ctx, err)
	}
	return a.status(ctx, nil)
}

type space struct {
	Story bool `json:"story" doc:"Both speakers' words count alike"`
}

func (a *api) space(ctx context.Context, _ *struct{}) (*body[space], error) {
	story, err := a.engine.Story(ctx, access.Scope(ctx))
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return &body[space]{space{story}}, nil
}

func (a *api) mark(ctx context.Context, in *body[space]) (*body[space], error) {
	if err := a.engine.SetStory(ctx, access.Scope(ctx), in.Body.Story); err != nil {
		return nil, a.problem(ctx, err)
	}
	return in, nil
}
