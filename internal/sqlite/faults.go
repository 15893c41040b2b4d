package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"hamr/internal/disk"
)

// ofDisk reports whether SQLite blames the place where the file is, and not what is in it.
func ofDisk(err error) bool {
	c := code(err)
	return c == sqlite3.SQLITE_FULL || c == sqlite3.SQLITE_IOERR || c == sqlite3.SQLITE_READONLY || c == sqlite3.SQLITE_CANTOPEN
}

// plainly replaces such a complaint about the file at path with its cause and its fix.
func plainly(path string, err error) error {
	if !ofDisk(err) {
		return err
	}
	if cause := writable(path); cause != nil {
		return cause
	}
	dir := filepath.Dir(path)
	switch e, _ := errors.AsType[*sqlite.Error](err); {
	case e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_SHMSIZE:
		return disk.Full(dir)
	case code(e) == sqlite3.SQLITE_READONLY:
		return &disk.Fault{Words: path + " was read-only when hamr opened it; start hamr again"}
	default:
		return &disk.Fault{Words: fmt.Sprintf("the system refused to read or write in %s (SQLite's code %d); see whether the disk is full or failing, or a quota or a limit is reached", dir, e.Code())}
	}
}

// writable says what keeps this account from changing the database at path.
func writable(path string) error {
	for _, name := range []string{filepath.Dir(path), path, path + "-wal", path + "-shm"} {
		if err := disk.Writable(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return disk.Explain(err)
		}
	}
	return nil
}

// Writable says why the store can only be read, if that is for more than a lack of room.
func (s *Store) Writable() error { return writable(s.path) }

// view runs do on a snapshot of the file at path. Even a reader needs files beside it, which a full or
// read-only disk refuses. If no log is there, the file is whole by itself, and is then read without them.
func view(ctx context.Context, path string, db *pool, do func(*tx) error) error {
	begun := false
	err := transact(ctx, db, func(t *tx) error {
		defer func() { begun = t.begun }()
		return do(t)
	})
	if !ofDisk(err) || begun {
		return plainly(path, err)
	}
	before, missing := os.Stat(path)
	if missing != nil || hasLog(path) {
		return plainly(path, err)
	}
	if db, err = connect(path, "immutable=1"); err != nil {
		return err
	}
	defer db.Close()
	err = transact(ctx, db, do)
	// No lock has kept others out.
	if after, missing := os.Stat(path); missing != nil || !after.ModTime().Equal(before.ModTime()) {
		return fmt.Errorf("another process changed %s while it was read; try again", path)
	}
	return plainly(path, err)
}

// hasLog reports whether the write-ahead log of the database at path has anything in it.
func hasLog(path string) bool {
	log, err := os.Stat(path + "-wal")
	return err == nil && log.Size() > 0
}

// Displaced fails once the file has left its path.
func (s *Store) Displaced() error {
	if s.file == nil { // it did not come from Open
		return nil
	}
	now, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, s.file) {
		return &disk.Fault{Words: s.path + " was deleted, moved or replaced while hamr had it open; move it back, or start hamr again"}
	}
	return nil
}

// usable fails once the file is deleted, to which SQLite would go on writing, or another is
// at its path, which new connections would read. One whose folder was only moved still keeps turns.
func (s *Store) usable() error {
	err := s.Displaced()
	if err != nil && Absent(s.Dir()) {
		if moved, missing := s.folder.Stat(FileName); missing == nil && os.SameFile(moved, s.file) {
			return nil
		}
	}
	return err
}

// lastWrite returns the time at which the database at path was last changed, or zero.
func lastWrite(path string) time.Time {
	if hasLog(path) {
		path += "-wal"
	}
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// LastWrite returns what the clock said when the store was last changed before Open. It is zero for a new store.
func (s *Store) LastWrite() time.Time { return s.written }
