package harness

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver that DB opens

	"hamr/internal/postgres/pgtest"
)

// storeVariable, set to postgres, gives every home a schema of its own in the server that scripts/postgres starts.
const storeVariable = "TEST_STORE"

// OnPostgres keeps memory in PostgreSQL, or skips the test if there is no server.
func (h *Home) OnPostgres() *Home {
	if h.Database != "" {
		return h
	}
	if os.Getenv(storeVariable) != "" && os.Getenv(pgtest.Variable) == "" {
		h.t.Fatalf("%s is set, but there is no server: run this under scripts/postgres", storeVariable)
	}
	h.Database = pgtest.URL(h.t)
	return h.With("HAMR_DATABASE=" + h.Database)
}

// OnSQLite is for tests of the data directory's files, which a run on PostgreSQL skips.
func (h *Home) OnSQLite() *Home {
	if h.Database != "" {
		h.t.Skip("it is about SQLite's files")
	}
	return h
}

// WithoutPostgres keeps memory in the data directory, whatever the run's store is.
func (h *Home) WithoutPostgres() *Home {
	h.Database = ""
	h.Env = slices.DeleteFunc(h.Env, func(v string) bool { return strings.HasPrefix(v, "HAMR_DATABASE=") })
	return h
}

// DB returns one connection to the home's database.
func (h *Home) DB() *sql.DB {
	h.t.Helper()
	driver, source := "sqlite", filepath.Join(h.DataDir, "hamr.db")+"?_pragma=busy_timeout(60000)"
	if h.Database != "" {
		driver, source = "pgx", h.Database
	}
	db, err := sql.Open(driver, source)
	Must(h.t, err)
	db.SetMaxOpenConns(1)
	h.t.Cleanup(func() { db.Close() })
	return db
}

// Holds returns those of the words that the store has in any case: anywhere in SQLite's files, or in PostgreSQL's rows.
func (h *Home) Holds(words ...string) (found []string) {
	h.t.Helper()
	if h.Database == "" {
		return OnDisk(h.t, h.DataDir, words...)
	}
	script := pgtest.Exec(h.t, h.Database, `SELECT 'SET bytea_output = escape' || string_agg('; SELECT * FROM ' || tablename, '')
		FROM pg_tables WHERE schemaname = current_schema()`)[0]
	rows := strings.ToLower(strings.Join(pgtest.Exec(h.t, h.Database, script), "\n"))
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(rows, strings.ToLower(word)) })
}

// Erased fails if the store has any of the words.
func (h *Home) Erased(words ...string) {
	h.t.Helper()
	if found := h.Holds(words...); len(found) > 0 {
		h.t.Errorf("still stored: %q", found)
	}
}
