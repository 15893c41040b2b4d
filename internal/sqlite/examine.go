package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"hamr/internal/store"
)

// Why Examine has no verdict, though nothing may be wrong.
var (
	ErrRestoring = errors.New("a restore is not finished")
	ErrUnindexed = errors.New("its write-ahead log has no index, as in a copy, and reading it would make one")
)

// IsDamage reports whether an error says that the database is damaged.
func IsDamage(err error) bool { return errors.Is(err, errDamaged) }

// Place says where the store is, in words that may be printed.
func (s *Store) Place() string { return s.Dir() }

// Size returns the bytes of the database in dir, with its write-ahead log.
func Size(dir string) (bytes int64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(filepath.Join(dir, FileName+suffix)); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

// Examine checks every table, index and foreign key of the database in dir,
// whoever else has it open. It creates and changes no file.
func Examine(ctx context.Context, dir string) (x store.Examination, err error) {
	x.Newest = len(migrations())
	if restored, _ := copies(dir, restoredName); len(restored) > 0 {
		return x, ErrRestoring
	}
	for path := filepath.Join(dir, FileName); !Absent(dir); {
		before, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return x, fmt.Errorf("%w: the file is missing, but its write-ahead log is there", errDamaged)
		case err != nil:
			return x, err
		case before.Size() == 0:
			return x, fmt.Errorf("%w: the file is empty", errDamaged)
		}
		// Even a reader makes a log and its index where there is none, unless it is told that the file cannot change.
		how := "immutable=1"
		log, noLog := os.Stat(path + "-wal")
		if _, noIndex := os.Stat(path + "-shm"); noLog == nil && noIndex == nil {
			how = "readonly_shm=1"
		} else if noLog == nil && log.Size() > 0 {
			return x, ErrUnindexed
		}
		err = examine(ctx, path, how, &x)
		if after, gone := os.Stat(path); err == nil || ctx.Err() != nil || gone == nil && after.ModTime().Equal(before.ModTime()) {
			return x, explain(err)
		}
		// It did change, so the fault may be of our reading.
	}
	return x, nil
}

func examine(ctx context.Context, path, how string, x *store.Examination) error {
	// Unlike connect's, this connection cannot fold the log into the file as it closes.
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&" + how}
	conn, err := sql.Open("sqlite", u.String())
	if err != nil {
		return err
	}
	db := &pool{DB: conn}
	defer db.Close()
	if x.Format, err = check(ctx, db, x.Newest, thorough); err != nil {
		return err
	}
	var orphans int
	err = patiently(ctx, func() error {
		return db.QueryRowContext(ctx, `SELECT count(*) FROM pragma_foreign_key_check`).Scan(&orphans)
	})
	if err != nil {
		return err
	}
	if orphans > 0 {
		return fmt.Errorf("%w: rows refer to others that are missing (%d)", errDamaged, orphans)
	}
	return x.Read(ctx, &Store{readers: db})
}
