package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/engine"
	"hamr/internal/mcp"
	"hamr/internal/settings"
)

func mcpCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "mcp", Short: "Give an agent memory and notes, by MCP on standard input and output", Args: cobra.NoArgs,
		Long: "Give an agent memory and notes, by the Model Context Protocol on standard input and output.\n" +
			"The agent's host starts it. It works whether or not a server is running, and ends when its input does.",
		Example: "  claude mcp add hamr -- hamr mcp\n  codex mcp add hamr -- hamr mcp --space work",
	}
	flags := settings.Bind(c.Flags(), touching|settings.Agents)
	c.RunE = func(c *cobra.Command, _ []string) error {
		return withStore(c, flags, adding, func(store database, e *engine.Engine, s *settings.Settings) error {
			// Not Adopt: a host's stray setting must not have all memory embedded again.
			missing, err := openModels(c.Context(), s, e, e.Use, c.ErrOrStderr())
			if err != nil {
				return err
			}
			ctx, background := c.Context(), newWorkers(c.Context())
			defer background.stop()
			background.run(func(ctx context.Context) { standIn(ctx, e, store) })
			for _, m := range missing {
				background.run(func(ctx context.Context) {
					if err := m.keepFetching(ctx, e.Log); err != nil {
						e.Log.Error("recall is "+m.without, "err", err)
					}
				})
			}
			return mcp.Stdio(ctx, mcp.Agent{Engine: e, Scope: s.Scope, Actor: engine.ActorOf(ctx), Options: s.Agents}, version(), c.InOrStdin(), c.OutOrStdout())
		})
	}
	return c
}

// standIn does the background work whenever no server does, until ctx ends.
// A server's embedder and ontology may differ, and they are the ones that count.
func standIn(ctx context.Context, e *engine.Engine, store database) {
	await := func(served bool) {
		for ctx.Err() == nil {
			if now, _ := store.Served(ctx); now == served { // without an answer, none is known of
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}
	for await(false); ctx.Err() == nil; await(false) {
		alone, stop := context.WithCancel(ctx)
		go func() {
			await(true)
			stop()
		}()
		e.StandIn(alone)
	}
}
