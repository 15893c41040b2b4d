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
	"hamr/internal/memory"
	"hamr/internal/settings"
)

// model is an embedder or a reranker that the engine does not have yet.
type model struct {
	role, name string
	why        error                       // it is missing
	without    string                      // how recall goes meanwhile
	fetch      func(context.Context) error // gets it, and gives it to the engine
}

// remote reports whether the upstream runs it, so that there is nothing to download.
func (m model) remote() bool { return embed.IsRemote(m.name) }

// adopter gives an engine its embedder, as Engine.Use and Engine.Adopt do.
type adopter func(context.Context, embed.Embedder) error

// openModels gives the engine those of its models that can be had at once, and returns the others.
func openModels(ctx context.Context, s *settings.Settings, e *engine.Engine, use adopter, out io.Writer) (missing []model, err error) {
	if s.Embedder == embed.None && s.Reranker == embed.None {
		return nil, nil
	}
	client, err := hub.New(os.Getenv)
	if err != nil {
		return nil, err
	}
	client.Progress = downloadProgress(out)
	source := func(name string) embed.Source {
		return embed.Source{Name: name, Hub: client, Upstream: s.Upstream, UpstreamKey: s.UpstreamKey}
	}
	for _, m := range []model{openEmbedder(ctx, source(s.Embedder), e, use), openReranker(source(s.Reranker), e)} {
		if errors.Is(m.why, hub.ErrNotCached) || errors.Is(m.why, memory.ErrOtherEmbedder) {
			missing = append(missing, m)
		} else if m.why != nil {
			return nil, m.why
		}
	}
	return missing, nil
}

func openEmbedder(ctx context.Context, from embed.Source, e *engine.Engine, use adopter) model {
	m := model{role: "embedder", name: from.Name, without: "by keyword only"}
	if m.name == embed.None {
		return m
	}
	embedder, err := from.Open()
	opened := err == nil
	if opened {
		err = use(ctx, embedder)
	}
	if err != nil {
		e.Lack(engine.ErrLoading)
	}
	m.why, m.fetch = err, func(ctx context.Context) (err error) {
		if !opened {
			embedder, err = from.Download(ctx)
		}
		if err == nil {
			err = use(ctx, embedder)
		}
		if err != nil {
			e.Lack(err)
		}
		return err
	}
	return m
}

func openReranker(from embed.Source, e *engine.Engine) model {
	give := func(reranker embed.Reranker, err error) error {
		if err == nil {
			e.UseReranker(reranker)
		}
		return err
	}
	m := model{role: "reranker", name: from.Name, without: "without the reranker"}
	if m.name != embed.None {
		m.why = give(from.OpenReranker())
		m.fetch = func(ctx context.Context) error { return give(from.DownloadReranker(ctx)) }
	}
	return m
}

// keepFetching gives the engine the model as soon as the network allows. It
// fails only if the model can never be used.
func (m model) keepFetching(ctx context.Context, log *slog.Logger) error {
	pause, longest := 15*time.Second, 10*time.Minute
	if m.remote() || errors.Is(m.why, memory.ErrOtherEmbedder) { // the upstream may start, or the other server stop, at any moment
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
