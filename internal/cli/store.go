package cli

import (
	"context"

	"hamr/internal/settings"
	"hamr/internal/sqlite"
)

// openStore opens the store that the settings name.
func openStore(ctx context.Context, s *settings.Settings) (*sqlite.Store, error) {
	return sqlite.Open(ctx, s.DataDir)
}
