package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hamr/internal/store"
)

const (
	maxWaiting  = 500 // statements that are sent together
	replanEvery = 500 // statements, since a transaction that fills a table outgrows the plans that it began with
)

// tx keeps statements back until a query or the commit needs a round trip anyway.
type tx struct {
	*Store
	ctx     context.Context
	conn    *pgxpool.Conn // nil until something is sent
	waiting []*pgx.QueuedQuery
	count   int
	err     error // ends the transaction
}

// Read implements store.Database.
func (s *Store) Read(ctx context.Context, do func(store.Tx) error) error {
	t := &tx{Store: s, ctx: ctx}
	defer func() { go t.end() }() // the caller need not wait for that round trip, but Close does
	t.queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	return do(t)
}

// Write implements store.Database. Each statement sees what was committed before it, and so
// all that the last holder of a lock wrote. If the commit's answer is lost, the outcome is unknown.
func (s *Store) Write(ctx context.Context, do func(store.Tx) error) error {
	select {
	case s.writers <- struct{}{}:
		defer func() { <-s.writers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	t := &tx{Store: s, ctx: ctx}
	defer t.end()
	t.queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	t.queue(`SET LOCAL idle_in_transaction_session_timeout = '45s'`) // a replica whose machine died gives up its locks
	if err := do(t); err != nil {
		return err
	}
	if t.conn == nil { // the first step may be sent twice, which a commit must not be
		_ = t.send(nil)
	}
	t.queue(`COMMIT`)
	return t.send(nil)
}

// end rolls back what was not committed. The pool drops a connection on which that fails.
func (t *tx) end() {
	if t.conn == nil {
		return
	}
	defer t.conn.Release()
	if c := t.conn.Conn().PgConn(); !c.IsClosed() && c.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), 5*time.Second)
		defer cancel()
		_ = c.Exec(ctx, `ROLLBACK`).Close()
	}
}

func (t *tx) queue(sql string, args ...any) {
	t.waiting = append(t.waiting, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

func (t *tx) add(query string, args []any) {
	if t.err == nil {
		t.count++
		if t.count%replanEvery == 0 {
			t.queue(`DISCARD PLANS`)
		}
		var sql string
		sql, args, t.err = t.statement(query).bind(args)
		t.queue(sql, args...)
	}
}

func (t *tx) Exec(query string, args ...any) error {
	t.add(query, args)
	if len(t.waiting) >= maxWaiting {
		return t.send(nil)
	}
	return t.err
}

func (t *tx) Each(scan func(store.Row) error, query string, args ...any) error {
	t.add(query, args)
	return t.send(scan)
}

// send runs what waits, and gives scan the rows of the last. A connection that is
// found dead at the first step, as all are after a restart, is replaced.
func (t *tx) send(scan func(store.Row) error) error {
	if t.err != nil {
		return t.err
	}
	queries, first := t.waiting, t.conn == nil
	t.waiting = nil
	scanned := t.try(queries, scan)
	if first && !scanned && t.conn != nil && t.conn.Conn().IsClosed() && t.ctx.Err() == nil {
		t.conn.Release()
		t.pool.Reset()
		t.conn = nil
		t.try(queries, scan)
	}
	return t.err
}

func (t *tx) try(queries []*pgx.QueuedQuery, scan func(store.Row) error) (scanned bool) {
	if t.conn == nil {
		if t.conn, t.err = t.pool.Acquire(t.ctx); t.err != nil {
			if t.ctx.Err() == nil {
				t.err = explain(t.pool.Config(), t.err)
			}
			return false
		}
	}
	var batch pgx.Batch // pgx notes in it what the connection has prepared, so each try has its own
	var last *pgx.QueuedQuery
	for _, q := range queries {
		last = batch.Queue(q.SQL, q.Arguments...)
	}
	if scan != nil {
		last.Query(func(rows pgx.Rows) (err error) {
			for err == nil && rows.Next() {
				scanned, err = true, scan(row{rows})
			}
			return err
		})
	}
	t.err = t.conn.SendBatch(t.ctx, &batch).Close()
	return scanned
}
