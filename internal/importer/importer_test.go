package importer

import (
	"log/slog"
	"testing"
	"time"

	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/sqlite"
)

var home = memory.Scope{User: memory.DefaultUser, Space: memory.DefaultSpace}

func newEngine(t testing.TB) *engine.Engine {
	store, err := sqlite.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	e := engine.New(store, engine.Config{Now: func() time.Time { return now }, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() {
		e.Close()
		store.Close()
	})
	return e
}
