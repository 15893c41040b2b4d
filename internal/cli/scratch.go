package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"hamr/internal/embed"
	"hamr/internal/engine"
	"hamr/internal/eval"
	"hamr/internal/memory"
	"hamr/internal/postgres"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

// openScratch returns an empty store, in the settings' database if they name one, and a function that removes it.
func openScratch(ctx context.Context, s *settings.Settings) (memory.Store, func() error, error) {
	if s.Database != "" {
		return postgres.OpenScratch(ctx, s.Database)
	}
	dir, err := os.MkdirTemp("", "hamr-scratch-")
	if err != nil {
		return nil, nil, err
	}
	store, err := sqlite.Open(ctx, dir)
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	return store, func() error { return errors.Join(store.Close(), os.RemoveAll(dir)) }, nil
}

// withScratch lends use an engine with its models, on a store that is removed
// afterwards. If there is a cache, the engine embeds through it.
func withScratch(ctx context.Context, s *settings.Settings, out io.Writer, cache *eval.Cache, use func(*engine.Engine) error) (err error) {
	store, remove, err := openScratch(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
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

	background := newWorkers(ctx)
	defer background.stop()
	background.run(e.Run)
	return use(e)
}
