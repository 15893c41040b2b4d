package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"hamr/internal/store"
)

// pool is some connections to the file, and the statements that they keep prepared.
// Preparing one of a turn's takes longer than running it.
type pool struct {
	*sql.DB
	prepared sync.Map // query → *sql.Stmt; the queries are the program's own, so they are few
}

// keep prepares a query for later transactions. It takes a connection, so the caller must hold none.
func (db *pool) keep(ctx context.Context, query string) {
	if stmt, err := db.PrepareContext(ctx, query); err == nil { // else they prepare it themselves
		if _, had := db.prepared.LoadOrStore(query, stmt); had {
			defer stmt.Close()
		}
	}
}

type tx struct {
	ctx        context.Context
	db         *pool
	sql        *sql.Tx
	statements map[string]*sql.Stmt // closed with it
	begun      bool                 // a row has been read
	unknown    []string             // the queries that db does not keep
}

// transact runs do in a transaction, and again if the file was locked.
func transact(ctx context.Context, db *pool, do func(*tx) error) error {
	return patiently(ctx, func() (err error) {
		// The transaction watches ctx. The driver would start a goroutine for each statement to do so too.
		t := &tx{ctx: context.WithoutCancel(ctx), db: db, statements: map[string]*sql.Stmt{}}
		if t.sql, err = db.BeginTx(ctx, nil); err != nil {
			return err
		}
		defer func() { _ = t.sql.Rollback() }()
		if err := do(t); err != nil {
			return errors.Join(ctx.Err(), err)
		}
		if err := t.sql.Commit(); err != nil {
			return err
		}
		for _, query := range t.unknown {
			db.keep(ctx, query)
		}
		return nil
	})
}

func (t *tx) prepare(query string) (stmt *sql.Stmt, err error) {
	if stmt = t.statements[query]; stmt != nil {
		return stmt, nil
	}
	if kept, ok := t.db.prepared.Load(query); ok {
		stmt = t.sql.StmtContext(t.ctx, kept.(*sql.Stmt))
	} else {
		stmt, err = t.sql.PrepareContext(t.ctx, query)
		t.unknown = append(t.unknown, query)
	}
	t.statements[query] = stmt
	return stmt, err
}

func (t *tx) Exec(query string, args ...any) error {
	stmt, err := t.prepare(query) //nolint:sqlclosecheck // closed with the transaction
	if err == nil {
		_, err = stmt.ExecContext(t.ctx, args...)
	}
	return err
}

func (t *tx) Each(scan func(store.Row) error, query string, args ...any) error {
	stmt, err := t.prepare(query) //nolint:sqlclosecheck // closed with the transaction
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(t.ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		t.begun = true
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
