package sqlite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// scrubPatience is how long a reader may hold up the end of the write-ahead log.
const scrubPatience = 5 * time.Second

// Purge implements store.Database. secure_delete alone is not enough: when SQLite
// moves rows between pages it leaves copies in the unused parts of them. So the
// file is written anew, and the log that holds its old pages is cut to nothing.
func (s *Store) Purge(ctx context.Context) error {
	if err := s.removeBackups(); err != nil {
		return err
	}
	// A reader that stays would make a rewrite useless, so the cheap step is tried first.
	if err := s.truncateLog(ctx); err != nil {
		return err
	}
	err := s.alone(ctx, func() error {
		return patiently(ctx, func() error {
			_, err := s.writer.ExecContext(ctx, `VACUUM`)
			return err
		})
	})
	if err != nil {
		return err
	}
	return s.truncateLog(ctx)
}

func (s *Store) removeBackups() error {
	files, err := os.ReadDir(filepath.Dir(s.path))
	for _, f := range files {
		if strings.HasPrefix(f.Name(), FileName+".v") && strings.HasSuffix(f.Name(), ".backup") {
			if failed := os.Remove(filepath.Join(filepath.Dir(s.path), f.Name())); !errors.Is(failed, os.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

func (s *Store) truncateLog(ctx context.Context) error {
	for start := time.Now(); time.Since(start) < scrubPatience; time.Sleep(10 * time.Millisecond) {
		var busy, frames, moved int
		err := s.alone(ctx, func() error {
			return s.writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved)
		})
		if err != nil || busy == 0 {
			return err
		}
	}
	return errors.New("another program is reading the database")
}
