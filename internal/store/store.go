// Package store is the memory.Store, written once for every Database.
//
// Its SQL is SQLite's, kept to what internal/postgres can translate. Conditions are
// booleans, never numbers, and no query is made while another's rows are being read.
package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"

	"hamr/internal/memory"
)

// Database is what a Store keeps its tables in.
type Database interface {
	// Read runs do on a snapshot.
	Read(ctx context.Context, do func(Tx) error) error
	// Write runs do in a transaction. Others may run beside it, unless they ask for the same lock.
	Write(ctx context.Context, do func(Tx) error) error
	// Purge removes what deleted rows have left behind, as far as the database can.
	Purge(ctx context.Context) error
}

// Tx is a transaction.
type Tx interface {
	// Exec may put the statement off, and its error with it, until the next query or the commit.
	Exec(query string, args ...any) error
	// Each calls scan for every row of the query.
	Each(scan func(Row) error, query string, args ...any) error
}

// Row is a row of a query's result.
type Row interface{ Scan(dest ...any) error }

// List is the argument of json_each.
type List[T memory.ID | string] []T

// Value returns the list as JSON.
func (l List[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(l)
	return string(text), err
}

func list(ids []memory.ID) List[memory.ID] { return ids }
func texts(all []string) List[string]      { return all }

// locking ends a query whose rows are to stay locked until the commit. SQLite has one writer at a time anyway.
const locking = ` /* FOR UPDATE */`

// Store is a memory.Store in a Database.
type Store struct {
	LogSize int64 // changes kept for each scope
	db      Database
	key     []byte
}

// New returns the store in a database that has the current schema.
func New(ctx context.Context, db Database) (*Store, error) {
	s := &Store{db: db, LogSize: 100_000}
	return s, s.view(ctx, func(t *tx) error { return t.each(into(&s.key), `SELECT key FROM secret`) })
}

// Key implements memory.Store.
func (s *Store) Key() []byte { return s.key }

type tx struct {
	sql  Tx
	lock string // locking, if it writes
}

func (t *tx) exec(query string, args ...any) error { return t.sql.Exec(query, args...) }

func (t *tx) each(scan func(Row) error, query string, args ...any) error {
	return t.sql.Each(scan, query, args...)
}

// view runs do on a snapshot of all scopes.
func (s *Store) view(ctx context.Context, do func(*tx) error) error {
	return s.db.Read(ctx, func(t Tx) error { return do(&tx{sql: t}) })
}

// read runs do on a snapshot of the scope, unless nothing was ever stored in it.
func (s *Store) read(ctx context.Context, name memory.Scope, do func(*tx, *scope) error) error {
	return s.view(ctx, within(name, do))
}

// within runs do on a scope if it exists, and locks it in a transaction that writes.
func within(name memory.Scope, do func(*tx, *scope) error) func(*tx) error {
	return func(t *tx) error {
		sc, err := t.findScope(name)
		if sc == nil {
			return err
		}
		return do(t, sc)
	}
}

// transact runs do in a write transaction, which must lock what it depends on.
func (s *Store) transact(ctx context.Context, do func(*tx) error) error {
	return s.db.Write(ctx, func(t Tx) error { return do(&tx{t, locking}) })
}

// write is for what belongs to no one scope. Such transactions run one at a time, so they are not for a turn's path.
func (s *Store) write(ctx context.Context, do func(*tx) error) error {
	return s.transact(ctx, func(t *tx) error {
		if err := t.each(into(new(bool)), `SELECT true FROM secret`+locking); err != nil {
			return err
		}
		return do(t)
	})
}

// into scans a row into dest, which a query without rows leaves as it was.
func into(dest ...any) func(Row) error {
	return func(rows Row) error { return rows.Scan(dest...) }
}

// onto appends each row, of one column, to dest.
func onto[T any](dest *[]T) func(Row) error {
	return func(rows Row) error {
		*dest = append(*dest, *new(T))
		return rows.Scan(&(*dest)[len(*dest)-1])
	}
}
