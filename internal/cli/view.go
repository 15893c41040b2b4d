package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/engine"
	"hamr/internal/settings"
)

// view is a command's use of memory, which ends in something to show.
type view struct {
	*engine.Engine
	*settings.Settings
	ctx  context.Context
	args []string
	out  io.Writer
	json bool
}

// viewing has a command run do. What that needs of memory may depend on its arguments.
func viewing(c *cobra.Command, n func(args []string) need, do func(view) error) *cobra.Command {
	flags := settings.Bind(c.Flags(), touching)
	asJSON := c.Flags().Bool("json", false, "Print JSON, as the API does")
	c.RunE = func(c *cobra.Command, args []string) error {
		if limit, err := c.Flags().GetInt("limit"); err == nil && limit < 1 {
			return errors.New("--limit: want a whole number, 1 or more")
		}
		return withMemory(c, flags, n(args), func(e *engine.Engine, s *settings.Settings) error {
			return do(view{e, s, c.Context(), args, c.OutOrStdout(), *asJSON})
		})
	}
	return c
}

func always(n need) func([]string) need { return func([]string) need { return n } }

// show prints a value as JSON, or else as plain does.
func (v view) show(value any, err error, plain func()) error {
	switch {
	case err != nil:
		return err
	case v.json:
		return printJSON(v.out, value)
	}
	plain()
	return nil
}

func (v view) say(format string, args ...any) { fmt.Fprintf(v.out, format+"\n", args...) }

// none says that a list is empty, and whose it is.
func (v view) none(things, hint string) {
	v.say("%s", strings.TrimSpace(fmt.Sprintf("No %s for %s. %s", things, v.Scope.Describe(), hint)))
}

// needs refuses all but one argument, and gives an example.
func needs(what string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) == 1 {
			return nil
		}
		example, _, _ := strings.Cut(strings.TrimSpace(c.Example), "\n")
		return fmt.Errorf("%s needs %s, as in: %s", c.Name(), what, example)
	}
}
