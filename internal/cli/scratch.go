package cli

import (
	"context"
	"io"
	"os"
	"sync"

	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/eval"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

// withScratch lends use an engine with its models, on a store that is removed
// afterwards. If there is a cache, the engine embeds through it.
func withScratch(ctx context.Context, s *settings.Settings, out io.Writer, cache *eval.Cache, use func(*engine.Engine) error) error {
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
	missing, err := openModels(ctx, s, e, func(ctx context.Context, embedder embed.Embedder) error {
		if cache != nil {
			cache.Embedder, embedder = embedder, cache
		}
		return e.Use(ctx, embedder)
	}, out)
	if err != nil {
		return err
	}
	for _, m := range missing {
		if err := m.fetch(ctx); err != nil {
			return err
		}
	}

	var background sync.WaitGroup
	ctx, stop := context.WithCancel(ctx)
	defer background.Wait()
	defer stop()
	background.Go(func() { e.Run(ctx) })
	return use(e)
}
