// Package sqlite is the default memory.Store: one file, which several
// processes may share.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"hamr/internal/disk"
	"hamr/internal/store"
)

// FileName is the database's name in the data directory.
const FileName = "hamr.db"

// Store is a memory.Store in a SQLite file.
type Store struct {
	*store.Store
	path    string
	file    fs.FileInfo // that was opened
	folder  *os.Root    // that it was in, wherever that is now
	written time.Time
	locks   map[string]disk.Lock // by path; held until Close
	readers *pool
	writer  *pool         // one connection
	turn    chan struct{} // held while writing; unlike database/sql's pool, it serves waiters in order
}

// Open opens the database in dir, creating or migrating it as needed. It
// refuses a file that is damaged, newer than this program, or not hamr's, and
// leaves such a file as it is.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, written: lastWrite(path), turn: make(chan struct{}, 1)}
	if err := s.open(ctx, migrations()); err != nil {
		s.Close()
		return nil, fmt.Errorf("open %s: %w", path, explain(plainly(path, err)))
	}
	return s, nil
}

// connect returns a pool on the file. SQLite's own wait for a lock ignores
// contexts, so it is kept short, and write does the waiting.
func connect(path string, options ...string) (*pool, error) {
	options = append(options, "mode=rw", "_pragma=busy_timeout(200)")
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: strings.Join(options, "&")}
	db, err := sql.Open("sqlite", u.String())
	if err != nil {
		return nil, err
	}
	return &pool{DB: db}, nil
}

func connectWriter(path string) (*pool, error) {
	db, err := connect(path, "_txlock=immediate", "_pragma=synchronous(FULL)", "_pragma=secure_delete(ON)", "_pragma=foreign_keys(ON)")
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// Close waits for running queries and closes the file.
func (s *Store) Close() error {
	var errs []error
	for _, db := range []*pool{s.readers, s.writer} {
		if db == nil {
			continue
		}
		errs = append(errs, db.Close())
		// A cancelled transaction gives its connection back a moment later. Only the last to close folds the log into the file.
		for start := time.Now(); db.Stats().OpenConnections > 0 && time.Since(start) < time.Second; {
			time.Sleep(time.Millisecond)
		}
	}
	if s.folder != nil {
		errs = append(errs, s.folder.Close())
	}
	for _, lock := range s.locks {
		errs = append(errs, lock.Close())
	}
	return errors.Join(errs...)
}

func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// lockWait is how long a call waits for another process to release the file.
const lockWait = 30 * time.Second

// patiently repeats do while another process holds the lock that it needs.
func patiently(ctx context.Context, do func() error) error {
	for start := time.Now(); ; {
		err := do()
		if code(err) != sqlite3.SQLITE_BUSY || time.Since(start) > lockWait {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(rand.N(5 * time.Millisecond)):
		}
	}
}

// Read implements store.Database.
func (s *Store) Read(ctx context.Context, do func(store.Tx) error) error {
	if err := s.usable(); err != nil {
		return err
	}
	err := view(ctx, s.path, s.readers, func(t *tx) error { return do(t) })
	if disk.IsFault(err) { // a new connection does not find a file that was moved
		return cmp.Or(s.Displaced(), err)
	}
	return err
}

// Write implements store.Database.
func (s *Store) Write(ctx context.Context, do func(store.Tx) error) error {
	return s.alone(ctx, func() error { return transact(ctx, s.writer, func(t *tx) error { return do(t) }) })
}

// alone runs do when it is its turn to use the writer.
func (s *Store) alone(ctx context.Context, do func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		if err := s.usable(); err != nil {
			return err
		}
		return plainly(s.path, do())
	case <-ctx.Done():
		return ctx.Err()
	}
}
