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
	Pending  int             `json:"pending" doc:"Messages that wait to be embedded"`
	Failures engine.Failures `json:"failures" doc:"For all users, since hamr started"`
}

func (a *api) status(ctx context.Context, _ *struct{}) (*body[status], error) {
	s, err := a.engine.Status(ctx, access.Scope(ctx))
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	out := status{
		Ready: s.Ready, Pending: s.Waiting, Failures: s.Failures, Advice: s.Advice, Bypassed: s.Bypassed,
		Messages: s.Kinds[memory.Message], Episodes: s.Kinds[memory.Episode], Facts: s.Kinds[memory.Fact],
	}
	if s.Embedder != nil {
		out.Notice = "recall is by keyword only, until the embedder is there: " + s.Embedder.Error()
	}
	return &body[status]{out}, nil
}
