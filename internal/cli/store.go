package cli

import (
	"context"
	"io"

	"hamr/internal/memory"
	"hamr/internal/postgres"
	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

// database is an open store of either kind.
type database interface {
	memory.Store
	io.Closer
	Serve(context.Context) error
	Served(context.Context) (bool, error)
}

// openToServe is openStore for a server, which would lose every turn to a store that it may not write.
func openToServe(ctx context.Context, s *settings.Settings) (database, error) {
	store, err := openStore(ctx, s)
	if file, is := store.(*sqlite.Store); is && err == nil {
		if err := file.Writable(); err != nil {
			file.Close()
			return nil, err
		}
	}
	return store, err
}

// openStore opens the store that the settings name. Writes to it may fail.
func openStore(ctx context.Context, s *settings.Settings) (database, error) {
	if s.Database != "" {
		return postgres.Open(ctx, s.Database)
	}
	return sqlite.Open(ctx, s.DataDir)
}
