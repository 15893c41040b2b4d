package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/eval"
	"hamr/internal/settings"
)

const measured = settings.Upstream | settings.Models | settings.Recall | settings.Trial

func evalCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "eval CASES", Short: "Measure recall on a file of cases",
		Long: "Store each history of a case file in a scratch store, ask its questions, and score what comes back.\n" +
			"Your own memory is not touched. docs/eval.md has the format of the file.",
		Example: "  hamr eval cases/sample.jsonl --baseline\n  hamr eval mine.jsonl.gz --embedder none --json",
	}
	flags := settings.Bind(c.Flags(), measured)
	baseline := c.Flags().Bool("baseline", false, "Score the plain method too: one vector a message, the top 5 at cosine 0.3")
	asJSON := c.Flags().Bool("json", false, "Print the figures as JSON")
	misses := c.Flags().Bool("verbose", false, "List each question whose block lacks evidence, or should not be there")
	first := c.Flags().Int("histories", 0, "Use only the first so many histories")
	cacheFile := c.Flags().String("cache", "", "A file that keeps vectors from one run to the next")
	// Not the setting, whose variable would lead a measurement to the database in use.
	database := c.Flags().String("database", "", "The URL of a PostgreSQL database in which to make the scratch store")
	c.RunE = func(c *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("eval needs one file of cases, as in: hamr eval cases/sample.jsonl")
		}
		if *first < 0 {
			return errors.New("--histories: want a whole number, 1 or more")
		}
		s, err := flags.Load(c.ErrOrStderr())
		if err != nil {
			return err
		}
		s.Database = *database
		if *baseline && s.Embedder == embed.None {
			return errors.New("--baseline needs an embedder, and --embedder is none")
		}
		histories, err := eval.Read(args[0])
		if err != nil {
			return err
		}
		if *first > 0 {
			histories = histories[:min(*first, len(histories))]
		}
		var report *eval.Report
		err = withCache(c.Context(), s, c.ErrOrStderr(), *cacheFile, func(e *engine.Engine) (err error) {
			show := progress(c.ErrOrStderr(), filepath.Base(args[0]), int64(eval.Steps(histories)))
			report, err = eval.Run(c.Context(), e, histories, *baseline, func(done int) { show(int64(done)) })
			return err
		})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(c.OutOrStdout(), report)
		case *misses:
			for _, miss := range report.Misses {
				fmt.Fprintln(c.OutOrStdout(), printable(miss))
			}
			fmt.Fprintln(c.OutOrStdout())
		}
		report.Print(c.OutOrStdout())
		return nil
	}
	return c
}

// withCache is withScratch with a cache of vectors, which a file keeps if one is named.
func withCache(ctx context.Context, s *settings.Settings, out io.Writer, file string, use func(*engine.Engine) error) error {
	cache, err := eval.OpenCache(file)
	if err != nil {
		return fmt.Errorf("--cache: %w", err)
	}
	err = withScratch(ctx, s, out, cache, use)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return errors.Join(err, cache.Save())
}
