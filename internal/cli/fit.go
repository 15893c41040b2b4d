package cli

import (
	"os"

	"github.com/spf13/cobra"

	"hamr/internal/engine"
	"hamr/internal/eval"
	"hamr/internal/fit"
	"hamr/internal/settings"
)

// fitCommand is for hamr's developers.
func fitCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "fit CASES...", Short: "Fit the weights of the ranker and the gate", Args: cobra.MinimumNArgs(1), Hidden: true,
		Example: "  go run ./cmd/hamr fit --timezone UTC --write internal/recall/fitted.go a.jsonl.gz b.jsonl.gz",
	}
	flags := settings.Bind(c.Flags(), measured)
	cacheFile := c.Flags().String("cache", "", "A file that keeps vectors from one run to the next")
	write := c.Flags().String("write", "", "The Go file to write the weights to")
	c.RunE = func(c *cobra.Command, files []string) error {
		s, err := flags.Load(c.ErrOrStderr())
		if err != nil {
			return err
		}
		var sets []fit.Set
		err = withCache(c.Context(), s, c.ErrOrStderr(), *cacheFile, func(e *engine.Engine) error {
			for _, file := range files {
				histories, err := eval.Read(file)
				if err != nil {
					return err
				}
				show := progress(c.ErrOrStderr(), file, int64(len(histories)))
				set, err := fit.Collect(c.Context(), e, file, histories, func(done int) { show(int64(done)) })
				if err != nil {
					return err
				}
				sets = append(sets, set)
			}
			return nil
		})
		if err != nil {
			return err
		}
		weights := fit.Report(c.OutOrStdout(), sets)
		if *write == "" {
			return nil
		}
		return os.WriteFile(*write, fit.Source(weights), 0o600)
	}
	return c
}
