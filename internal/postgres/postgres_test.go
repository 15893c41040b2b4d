package postgres

import (
	"testing"

	"hamr/internal/memory"
	"hamr/internal/postgres/pgtest"
	"hamr/internal/storetest"
)

var ann = memory.Scope{User: "ann", Space: "main"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) memory.Store { return openAt(t, pgtest.URL(t)) })
}
