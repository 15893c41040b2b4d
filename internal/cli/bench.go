package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/bench"
	"hamr/internal/engine"
	"hamr/internal/settings"
	"hamr/internal/upstream"
)

func benchCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "bench", Short: "Measure whether memory helps your model", Args: cobra.NoArgs,
		Long: "Ask your model about an invented person's past, with and without memory, and score its replies.\n" +
			"Then count how often it contradicts a long story and a support case of several days: its coherence.\n" +
			"Your own memory is not touched. If the upstream needs a key, put it in " + bench.KeyVariable + ".",
		Example: "  hamr bench --model llama3.2\n  hamr bench --upstream http://127.0.0.1:8080 --only time,changes --verbose",
	}
	flags := settings.Bind(c.Flags(), measured)
	var runner bench.Runner
	c.Flags().StringVar(&runner.Name, "model", "", "The model to ask; by default, the upstream's only one")
	c.Flags().IntVar(&runner.MaxTokens, "max-tokens", 80, "The longest reply; a model that thinks needs far more")
	c.Flags().BoolVar(&runner.MemoryOnly, "memory-only", false, "Skip the runs without memory")
	only := c.Flags().StringSlice("only", nil, "Run only these cases or categories: "+strings.Join(bench.Categories, ", ")+", "+bench.CoherenceName)
	verbose := c.Flags().Bool("verbose", false, "Show each failed case or probe, with its block and reply")
	asJSON := c.Flags().Bool("json", false, "Print the report as JSON, with every block and reply")
	c.RunE = func(c *cobra.Command, _ []string) error {
		if runner.MaxTokens < 1 {
			return errors.New("--max-tokens: want a whole number, 1 or more")
		}
		// A mistake in the names is reported before anything slow begins.
		if err := bench.Load(time.Now()).Keep(*only); err != nil {
			return fmt.Errorf("--only: %w", err)
		}
		s, err := flags.Load(c.ErrOrStderr())
		if err != nil {
			return err
		}
		ctx, out := c.Context(), c.OutOrStdout()
		runner.Upstream, runner.Key, runner.Progress = upstream.New(s.Upstream, s.UpstreamKey), s.UpstreamKey, c.ErrOrStderr()
		var report *bench.Report
		if err = runner.Choose(ctx); err == nil {
			err = withScratch(ctx, s, c.ErrOrStderr(), nil, func(e *engine.Engine) (err error) {
				suite := bench.Load(e.Now()) // in the user's zone
				if err = suite.Keep(*only); err == nil {
					report, err = runner.Run(ctx, e, suite)
				}
				return err
			})
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return errors.New("interrupted")
		case err != nil:
			return err
		case *asJSON:
			return printJSON(out, report)
		case *verbose:
			report.PrintFailures(out, printable)
		}
		report.Print(out)
		return nil
	}
	return c
}
