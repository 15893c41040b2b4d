package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/heap"
	"hamr/internal/refine"
	"hamr/internal/server"
	"hamr/internal/settings"
	"hamr/internal/upstream"
)

func serveCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "serve", Short: "Give memory to every chat that passes through", Args: cobra.NoArgs,
		Example: "  hamr serve\n  hamr serve --upstream http://127.0.0.1:8080    # llama.cpp",
	}
	flags := settings.Bind(c.Flags(), settings.Serving)
	c.RunE = func(c *cobra.Command, _ []string) error {
		return logging(c, flags.Load, func(s *settings.Settings, out io.Writer) error { return serve(c.Context(), s, out) })
	}
	return c
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; if hamr or another program has that port (\"hamr doctor\" says which), stop it, or choose another address with --listen", err)
	}
	return listener, nil
}

func serve(ctx context.Context, s *settings.Settings, out io.Writer) error {
	listener, err := listen(s.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := restoreOnStart(ctx, s, loggerOn(out)); err != nil {
		return err
	}
	store, err := openStore(ctx, s)
	if err != nil {
		return err
	}
	defer store.Close()
	e := newEngine(store, s, out)
	if s.TLSCert+s.TLSKey != "" {
		certificate, err := server.LoadCertificate(s.TLSCert, s.TLSKey, e.Log)
		if err != nil {
			return err
		}
		listener, s.Guard.Hosts = tls.NewListener(listener, certificate.Config()), append(s.Guard.Hosts, certificate.Hosts()...)
	}
	if err := store.Serve(ctx); err != nil {
		e.Log.Warn("\"hamr mcp\" will not know that a server is running", "err", err)
	}
	makeBackups, err := backupSchedule(store, s, e)
	if err != nil {
		return err
	}
	missing, err := openModels(ctx, s, e, e.Adopt, out)
	if err != nil {
		return err
	}

	// The background outlives the requests, since their turns may need it.
	background := newWorkers(context.WithoutCancel(ctx))
	defer background.stop()
	background.run(heap.Trim)
	background.run(e.Run)
	background.run(makeBackups)

	up := upstream.New(s.Upstream, s.UpstreamKey)
	if s.Refine.Model != refine.None {
		background.run(refine.New(e, up, s.Refine, s.Chats.Cloud).Run)
	}
	handler := server.New(e, up, s.Guard, s.Chats, s.Agents, version())
	life := &server.Lifecycle{Next: handler}
	web := &http.Server{
		Handler:           life,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(e.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1+len(missing))
	go func() { failed <- web.Serve(listener) }()
	defer shutDown(ctx, web, life, e, s.Shutdown)

	probe := up.Probe(ctx)
	if errors.Is(probe, upstream.ErrLoop) {
		return probe
	}
	banner(out, s, listener.Addr().(*net.TCPAddr).AddrPort(), up, probe, missing)
	for _, m := range missing {
		background.run(func(ctx context.Context) {
			if err := m.keepFetching(ctx, e.Log); err != nil {
				failed <- err
			}
		})
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}
