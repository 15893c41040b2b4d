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

// openStore opens the store that the settings name.
func openStore(ctx context.Context, s *settings.Settings) (database, error) {
	if s.Database != "" {
		return postgres.Open(ctx, s.Database)
	}
	return sqlite.Open(ctx, s.DataDir)
}
