package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

func searchCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "search QUERY", Short: "Show what hamr would recall for a question",
		Long:    "Show the memories that best match a query. A star marks those that a new chat would be given.\nIt works whether or not a server is running.",
		Example: "  hamr search where do I work\n  hamr search --explain plan dinner for me\n  hamr search --user alice --json \"my dog\"",
		Args: func(_ *cobra.Command, words []string) error {
			if strings.TrimSpace(strings.Join(words, " ")) == "" {
				return errors.New("search needs a query, as in: hamr search where do I work")
			}
			return nil
		},
	}
	limit := c.Flags().Int("limit", 10, "How many results to show")
	explain := c.Flags().Bool("explain", false, "Show the block, the parts of each score, and why a memory was left out")
	return visiting(c, recalling, func(v visit) error {
		query := engine.Query{Text: strings.Join(v.args, " "), Limit: *limit, Derived: true}
		if *explain || v.json {
			r, err := api.Recall(v.ctx, v.Engine, v.Scope, *explain, query)
			return v.show(r, err, func() {
				memories := map[string]api.Memory{}
				for _, result := range r.Results {
					memories[result.ID] = result.Memory
				}
				v.explain(api.Receipt{Block: r.Block, Detail: *r.Explanation, Memories: memories})
			})
		}
		result, err := v.Engine.Recall(v.ctx, v.Scope, query)
		if err == nil && len(result.Candidates) == 0 {
			fmt.Fprintf(v.stderr, "Nothing found for %s of %s.\n", v.Scope.Describe(), v.Place())
		}
		for _, found := range result.Candidates[:min(*limit, len(result.Candidates))] {
			mark := ' '
			if found.Verdict == memory.Injected {
				mark = '*'
			}
			text := line(&found.Memory, found.Excerpt(), v.Zone)
			if found.Beside {
				text += "  (in " + printable(found.Space) + ")"
			}
			v.say("%c %.2f  %s", mark, found.Score, text)
		}
		return err
	})
}
