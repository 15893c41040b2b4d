package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

func graphCommand() *cobra.Command {
	return visiting(&cobra.Command{
		Use: "graph [NAME]", Short: "List entities and topics, or show one with its neighbours",
		Example: "  hamr graph\n  hamr graph my sister",
	}, existing, func(v visit) error {
		g, err := v.Graph(v.ctx, v.Scope)
		if err != nil {
			return err
		}
		names := map[string]string{}
		for _, n := range g.Nodes {
			names[n.ID] = n.Name
		}
		chosen := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *engine.Node) bool { return n.Kind == "self" })
		var memories []memory.Memory
		if name := strings.TrimPrefix(lang.Fold(strings.Join(v.args, " ")), "my "); name != "" {
			g, chosen = g.Around(name)
			for _, n := range chosen {
				found, err := v.Memories(v.ctx, v.Scope, n.Memories...)
				memories = append(memories, found...)
				if err != nil {
					return err
				}
			}
		}
		return v.show(api.ShowGraph(g), nil, func() {
			for _, n := range chosen {
				v.say("%s (%s): %s", printable(n.Name), printable(strings.Join(append([]string{n.Type}, n.Aliases...), ", ")),
					memory.Count(len(n.Memories), map[string]string{"entity": "fact", "topic": "episode"}[n.Kind]))
			}
			for i := 0; i < len(g.Edges) && len(v.args) > 0; i++ {
				v.say("  %s", printable(strings.TrimSuffix(names[g.Edges[i].From]+" → "+names[g.Edges[i].To]+": "+g.Edges[i].Label, ": ")))
			}
			for _, m := range memories {
				v.say("  %s", line(&m, m.Text, v.Zone))
			}
			v.rest("such entities or topics", len(chosen), len(chosen))
		})
	})
}
