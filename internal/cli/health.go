package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hamr/internal/api"
	"hamr/internal/settings"
)

func healthCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "health", Short: "Fail unless the server on this machine answers", Args: cobra.NoArgs,
		Long: "Ask /hamr/health of the server that \"hamr serve\" would start with these settings, and fail unless it answers.\n" +
			"It is for a container's health check: it needs no key, and does not open the store.",
		Example: "  hamr health\n  hamr health --listen 127.0.0.1:8000",
	}
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := settings.Bind(all, settings.Server)
	c.Flags().AddFlag(all.Lookup("listen"))
	c.Flags().AddFlag(all.Lookup("tls-cert"))
	c.RunE = func(c *cobra.Command, _ []string) error {
		s, err := flags.Load(c.ErrOrStderr())
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
		defer cancel()
		if err := api.Local(s.Scheme(), s.Listen).Health(ctx); err != nil {
			return err
		}
		fmt.Fprintln(c.OutOrStdout(), "ok")
		return nil
	}
	return c
}
