// Package pgtest gives tests a place in the PostgreSQL server that scripts/postgres starts.
package pgtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Variable holds the URL of a superuser's database. Tests that need one skip without it.
const Variable = "TEST_POSTGRES"

// Name returns a new name for a schema, a database or a role.
func Name() string { return "test_" + strings.ToLower(rand.Text()[:12]) }

// Server returns the server's URL.
func Server(t testing.TB) *url.URL {
	t.Helper()
	if os.Getenv(Variable) == "" {
		t.Skip("needs PostgreSQL: run it under scripts/postgres")
	}
	u, err := url.Parse(os.Getenv(Variable))
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// URL returns that of an empty schema, which lasts as long as the test. Its connections bear its name.
func URL(t testing.TB) string {
	t.Helper()
	u, schema := Server(t), Name()
	server, query := u.String(), u.Query()
	Exec(t, server, `CREATE SCHEMA `+schema)
	t.Cleanup(func() { Exec(t, server, `DROP SCHEMA `+schema+` CASCADE`) })
	query.Set("search_path", schema)
	query.Set("application_name", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

// Exec runs statements, and returns their rows as text.
func Exec(t testing.TB, url, script string) (rows []string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	c, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close(ctx)
	results, err := c.PgConn().Exec(ctx, script).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		for _, row := range result.Rows {
			rows = append(rows, string(bytes.Join(row, []byte(" "))))
		}
	}
	return rows
}

// Disconnect ends every connection to a schema that URL made, as a restart of the server would.
func Disconnect(t testing.TB, url string) {
	t.Helper()
	if Exec(t, url, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE application_name = current_setting('application_name') AND pid != pg_backend_pid()`) == nil {
		t.Fatal("nothing was connected")
	}
}
