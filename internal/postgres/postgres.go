// Package postgres keeps the store in a schema of a PostgreSQL database, which replicas may share.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hamr/internal/store"
)

const (
	defaultConnections = 16
	connectPatience    = 10 * time.Second

	// hamr's advisory locks have one of these as their first key, and the schema as their second.
	migrating = 0x68616d72 // "hamr" in ASCII
	serving   = migrating + 1
	schemaKey = `(SELECT oid::int FROM pg_namespace WHERE nspname = current_schema())`

	// The queries are written for SQLite's way: one plan each, of nested loops over indexes.
	session = `SET client_encoding = UTF8; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
		SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off; SET jit = off; SET max_parallel_workers_per_gather = 0`
)

// Store is a memory.Store in PostgreSQL.
type Store struct {
	*store.Store
	pool       *pgxpool.Pool
	writers    chan struct{} // half of the pool, so that those who wait for a scope's lock leave room for readers
	tables     map[string]table
	statements sync.Map // by the store's SQL
	server     atomic.Bool
}

// Open connects to the database, and creates or migrates the tables in the first schema of its search path.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	return open(ctx, config, migrations())
}

func open(ctx context.Context, config *pgxpool.Config, scripts []string) (s *Store, err error) {
	s = &Store{writers: make(chan struct{}, config.MaxConns/2)}
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false } // a transaction's first step finds out
	config.AfterConnect = func(ctx context.Context, c *pgx.Conn) error {
		script := session
		if s.server.Load() {
			script += fmt.Sprintf(`; SELECT pg_advisory_lock_shared(%d, %s)`, serving, schemaKey)
		}
		_, err := c.Exec(ctx, script)
		return err
	}
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	if err = s.prepare(ctx, scripts); err == nil {
		s.Store, err = store.New(ctx, s)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("open %s: %w", name(config), explain(config, err))
	}
	return s, nil
}

// OpenScratch returns an empty store in a schema of its own, and a function that closes and removes it.
func OpenScratch(ctx context.Context, url string) (s *Store, remove func() error, err error) {
	config, err := parse(url)
	if err != nil {
		return nil, nil, err
	}
	schema := "hamr_scratch_" + strings.ToLower(rand.Text())
	run := func(ctx context.Context, command string) error {
		c, err := pgx.ConnectConfig(ctx, config.ConnConfig)
		if err == nil {
			defer c.Close(ctx)
			_, err = c.Exec(ctx, command)
		}
		return err
	}
	if err := run(ctx, `CREATE SCHEMA `+schema); code(err) == noPrivilege {
		return nil, nil, fmt.Errorf("make a scratch schema: %w; run: GRANT CREATE ON DATABASE %s TO %s", err, quote(database(config)), quote(config.ConnConfig.User))
	} else if err != nil {
		return nil, nil, fmt.Errorf("open %s: %w", name(config), explain(config, err))
	}
	drop := func() error { return run(context.WithoutCancel(ctx), `DROP SCHEMA `+schema+` CASCADE`) }
	own := config.Copy()
	own.ConnConfig.RuntimeParams["search_path"] = schema
	if s, err = open(ctx, own, migrations()); err != nil {
		return nil, nil, cmp.Or(err, drop())
	}
	return s, func() error { return cmp.Or(s.Close(), drop()) }, nil
}

// Close waits for running transactions and closes the connections.
func (s *Store) Close() error {
	s.pool.Close()
	return nil
}

// Purge implements store.Database. Dead rows are left to the server's vacuum.
func (*Store) Purge(context.Context) error { return nil }

// Serve lets other processes know, until Close, that a server uses the store.
// Each connection holds the lock, so it is there again after PostgreSQL restarts.
func (s *Store) Serve(ctx context.Context) error {
	s.server.Store(true)
	s.pool.Reset()
	return s.pool.Ping(ctx)
}

// Served reports whether any process has called Serve.
func (s *Store) Served(ctx context.Context) (served bool, err error) {
	err = s.Read(ctx, func(t store.Tx) error {
		return t.Each(func(row store.Row) error { return row.Scan(&served) }, `SELECT true FROM pg_locks WHERE locktype = 'advisory'
			AND classid::int = ? AND objid::int = `+schemaKey+` AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1`, serving)
	})
	return served, err
}
