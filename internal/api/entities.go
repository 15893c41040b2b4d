package api

import (
	"context"

	"hamr/internal/access"
)

type graph struct {
	Entities []node `json:"entities" nullable:"false" doc:"Those with the most facts first"`
}

type node struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Aliases []string `json:"aliases,omitempty" doc:"What it is to the user or to another entity"`
	Facts   []string `json:"facts" doc:"The ids of the facts that name it. Entities that share one are neighbours"`
}

func (a *api) entities(ctx context.Context, _ *struct{}) (*body[graph], error) {
	all, err := a.engine.Entities(ctx, access.Scope(ctx))
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	out := graph{[]node{}}
	for _, e := range all {
		out.Entities = append(out.Entities, node{e.Name, e.Type, e.Aliases, idStrings(e.Facts)})
	}
	return &body[graph]{out}, nil
}
