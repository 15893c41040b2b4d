package sqlite

import (
	"context"
	"database/sql"
	"io"
	"path/filepath"

	"hamr/internal/store"
)

// Dir returns the data directory.
func (s *Store) Dir() string { return filepath.Dir(s.path) }

// Snapshot is the function of that name for this store.
func (s *Store) Snapshot(ctx context.Context, w io.Writer) error {
	if err := s.Displaced(); err != nil {
		return err
	}
	return Snapshot(ctx, s.path, w)
}

// Snapshot writes a database file as it is at one moment, a page at a time,
// while others go on writing to it. It first checks it as a restore will.
// VACUUM INTO and SQLite's backup interface would both need a plain copy on disk.
func Snapshot(ctx context.Context, path string, w io.Writer) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	db, err := connect(path, "_pragma=query_only(ON)")
	if err != nil {
		return err
	}
	defer db.Close()
	return damaged(view(ctx, path, db, func(t *tx) error {
		if _, err := check(ctx, t.sql, len(migrations()), thorough); err != nil {
			return err
		}
		return t.Each(func(row store.Row) error {
			var page sql.RawBytes
			if err := row.Scan(&page); err != nil {
				return err
			}
			_, err := w.Write(page)
			return err
		}, `SELECT data FROM sqlite_dbpage ORDER BY pgno`)
	}))
}
