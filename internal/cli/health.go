package cli

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hamr/internal/settings"
)

func healthCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "health", Short: "Fail unless the server on this machine answers", Args: cobra.NoArgs,
		Long: "Ask /hamr/health of the server that \"hamr serve\" would start with these settings, and fail unless it answers.\n" +
			"It is for a container's health check: it needs no key, and does not open the store.",
		Example: "  hamr health\n  hamr health --listen 127.0.0.1:8000",
	}
	serving := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := settings.Bind(serving, settings.Server)
	c.Flags().AddFlag(serving.Lookup("listen"))
	c.Flags().AddFlag(serving.Lookup("tls-cert"))
	c.RunE = func(c *cobra.Command, _ []string) error {
		s, err := flags.Load(c.ErrOrStderr())
		if err != nil {
			return err
		}
		host, port, _ := net.SplitHostPort(s.Listen)
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
		defer cancel()
		r, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Scheme()+"://"+net.JoinHostPort(host, port)+"/hamr/health", nil)
		if err != nil {
			return err
		}
		// The certificate is for the server's public name, and nothing secret passes either way.
		reply, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(r)
		if err != nil {
			return fmt.Errorf("ask %s: %w", r.URL, err)
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", r.URL, reply.Status)
		}
		fmt.Fprintln(c.OutOrStdout(), "ok")
		return nil
	}
	return c
}
