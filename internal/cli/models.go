package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/hub"
	"hamr/internal/settings"
)

// model is an embedder or a reranker that is not on disk.
type model struct {
	role, name string
	without    string                      // how recall goes meanwhile
	fetch      func(context.Context) error // gets it, and gives it to the engine
}

// remote reports whether the upstream runs it, so that there is nothing to download.
func (m model) remote() bool { return embed.IsRemote(m.name) }

// openModels gives the engine those of its models that are on disk, the
// embedder through use, and returns the others.
func openModels(ctx context.Context, s *settings.Settings, e *engine.Engine, use func(context.Context, embed.Embedder) error, out io.Writer) (missing []model, err error) {
	source := func(name string) (embed.Source, error) {
		client, err := hub.New(os.Getenv)
		if err == nil {
			client.Progress = downloadProgress(out)
		}
		return embed.Source{Name: name, Hub: client, Upstream: s.Upstream, UpstreamKey: s.UpstreamKey}, err
	}
	if s.Embedder != embed.None {
		from, err := source(s.Embedder)
		if err != nil {
			return nil, err
		}
		embedder, err := from.Open()
		if errors.Is(err, hub.ErrNotCached) {
			e.Lack(engine.ErrLoading)
			missing = append(missing, model{"embedder", s.Embedder, "by keyword only", func(ctx context.Context) error {
				embedder, err := from.Download(ctx)
				if err == nil {
					err = use(ctx, embedder)
				}
				if err != nil {
					e.Lack(err)
				}
				return err
			}})
		} else if err != nil {
			return nil, err
		} else if err := use(ctx, embedder); err != nil {
			return nil, err
		}
	}
	if s.Reranker == embed.None {
		return missing, nil
	}
	from, err := source(s.Reranker)
	if err != nil {
		return nil, err
	}
	give := func(reranker embed.Reranker, err error) error {
		if err == nil {
			e.UseReranker(reranker)
		}
		return err
	}
	if err := give(from.OpenReranker()); !errors.Is(err, hub.ErrNotCached) {
		return missing, err
	}
	fetch := func(ctx context.Context) error { return give(from.DownloadReranker(ctx)) }
	return append(missing, model{"reranker", s.Reranker, "without the reranker", fetch}), nil
}

// keepFetching gives the engine the model as soon as the network allows. It
// fails only if the model can never be used.
func (m model) keepFetching(ctx context.Context, log *slog.Logger) error {
	pause, longest := 15*time.Second, 10*time.Minute
	if m.remote() { // an upstream is often started a moment after hamr
		pause, longest = time.Second, 15*time.Second
	}
	for said := ""; ; pause = min(2*pause, longest) {
		switch err := m.fetch(ctx); {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			log.Info("the "+m.role+" is ready", m.role, m.name)
			return nil
		case errors.Is(err, embed.ErrUnsupported):
			return err
		case errors.Is(err, hub.ErrOffline):
			log.Warn("recall is "+m.without, "err", err)
			return nil
		case err.Error() != said:
			said = err.Error()
			log.Warn("recall is "+m.without+", until the "+m.role+" can be had; hamr keeps trying", "err", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}
