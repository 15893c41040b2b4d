package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// NeighboursInput is what Neighbours takes.
type NeighboursInput struct {
	Name string `json:"name" jsonschema:"A name, such as Odile, or what it is to the user, such as sister"`
}

// Neighbours returns an entity's links, and the facts that name it, newest first.
func (a Agent) Neighbours(ctx context.Context, in NeighboursInput) (Reply, error) {
	g, err := a.Engine.Graph(ctx, a.Scope)
	if err != nil {
		return Reply{}, err
	}
	name := lang.Fold(strings.TrimSpace(in.Name))
	for _, whose := range []string{"my ", "the user's ", "user's "} {
		name = strings.TrimPrefix(name, whose)
	}
	names, known := map[string]string{}, []string{}
	for _, n := range g.Nodes {
		names[n.ID] = oneLine(n.Name, 80)
		if n.Kind == "self" {
			names[n.ID] = "the user"
		} else if n.Kind == "entity" && len(known) < maxResults {
			known = append(known, names[n.ID])
		}
	}
	around, named := g.Around(name)
	if len(named) == 0 {
		return Reply{Message: fmt.Sprintf("Nothing is known by the name %.80q. Try recall. Known names: %s.", in.Name, cmp.Or(strings.Join(known, ", "), "none"))}, nil
	}
	var lines []string
	var ids []memory.ID
	for _, n := range named[:min(5, len(named))] {
		lines, ids = append(lines, fmt.Sprintf("%s (%s)", names[n.ID], n.Type)), append(ids, n.Memories...)
	}
	for _, edge := range around.Edges[:min(maxResults/2, len(around.Edges))] {
		line := strings.TrimSuffix(names[edge.From]+" → "+names[edge.To]+": "+oneLine(edge.Label, 80), ": ")
		// The first fact gave it its label.
		if first, err := a.Engine.Get(ctx, a.Scope, edge.Memories[0]); err == nil && first.Agent {
			line += " (says an agent)"
		}
		lines = append(lines, line)
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	ids = slices.Compact(ids)
	facts, err := a.Engine.Memories(ctx, a.Scope, ids[:min(maxResults, len(ids))]...)
	r := Reply{Message: strings.Join(lines, "\n")}
	for _, m := range facts {
		if m.Status == memory.Outdated {
			m.Text = "(no longer true) " + m.Text
		}
		a.add(&r, &m, m.Text)
	}
	if len(r.Memories) < len(ids) || len(around.Edges) > maxResults/2 {
		r.Message += "\nThere is more than fits here; recall finds the rest."
	}
	return r, err
}
