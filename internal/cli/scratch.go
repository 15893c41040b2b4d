package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"hamr/internal/engine"
	"hamr/internal/hub"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

// withScratch lends use an engine with its models, on a store that is removed afterwards.
func withScratch(ctx context.Context, s *settings.Settings, out io.Writer, use func(*engine.Engine) error) error {
	embedder, source, err := openEmbedder(s.Embedder)
	if errors.Is(err, hub.ErrNotCached) {
		source.Hub.Progress = downloadProgress(out)
		embedder, err = source.Download(ctx)
	}
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "hamr-scratch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := sqlite.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer store.Close()
	e := newEngine(store, s, out)
	e.SetEmbedder(embedder, nil)

	var background sync.WaitGroup
	ctx, stop := context.WithCancel(ctx)
	defer background.Wait()
	defer stop()
	background.Go(func() { e.Run(ctx) })
	return use(e)
}
