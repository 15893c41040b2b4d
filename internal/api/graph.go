package api

import (
	"context"

	"hamr/internal/access"
	"hamr/internal/engine"
)

type entityList struct {
	Entities []listedEntity `json:"entities" nullable:"false" doc:"Those with the most facts first"`
}

type listedEntity struct {
	Name    string   `json:"name" doc:"Its name, or else an alias"`
	Type    string   `json:"type" doc:"In the ontology"`
	Aliases []string `json:"aliases,omitempty" doc:"What it is to the user or to another entity"`
	Facts   []string `json:"facts" doc:"The ids of the facts that name it. Entities that share one are neighbours"`
}

func (a *api) entities(ctx context.Context, _ *struct{}) (*body[entityList], error) {
	g, err := a.engine.Graph(ctx, access.Scope(ctx))
	out := entityList{[]listedEntity{}}
	for _, n := range g.Nodes {
		if n.Kind == "entity" {
			out.Entities = append(out.Entities, listedEntity{n.Name, n.Type, n.Aliases, idStrings(n.Memories)})
		}
	}
	return answer(ctx, a, out, err)
}

// Graph is a scope's entities and topics.
type Graph struct {
	Nodes []node `json:"nodes" nullable:"false" doc:"Entities first, those with the most facts first"`
	Edges []edge `json:"edges" nullable:"false" doc:"The links between nodes"`
}

type node struct {
	ID       string   `json:"id" doc:"As edges name it"`
	Kind     string   `json:"kind" enum:"self,entity,topic" doc:"self is the user"`
	Name     string   `json:"name" doc:"An entity's name or a topic's title"`
	Type     string   `json:"type" doc:"In the ontology, or topic"`
	Aliases  []string `json:"aliases" nullable:"false" doc:"What an entity is to the user or to another entity"`
	Memories []string `json:"memories" nullable:"false" doc:"The ids of the facts that name an entity, or of a topic's episodes"`
}

type edge struct {
	From     string   `json:"from" doc:"A node's id"`
	To       string   `json:"to" doc:"Another node's id"`
	Label    string   `json:"label" doc:"What the second is to the first: a relation or an attribute; empty from a topic"`
	Memories []string `json:"memories" nullable:"false" doc:"The ids of the facts that join them"`
}

// ShowGraph returns a graph in the API's shape.
func ShowGraph(g engine.Graph) Graph {
	return Graph{
		each(g.Nodes, func(n *engine.Node) node {
			return node{n.ID, n.Kind, n.Name, n.Type, append([]string{}, n.Aliases...), idStrings(n.Memories)}
		}),
		each(g.Edges, func(e *engine.Edge) edge { return edge{e.From, e.To, e.Label, idStrings(e.Memories)} }),
	}
}

func (a *api) graph(ctx context.Context, _ *struct{}) (*body[Graph], error) {
	g, err := a.engine.Graph(ctx, access.Scope(ctx))
	return answer(ctx, a, ShowGraph(g), err)
}
