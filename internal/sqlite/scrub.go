package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"hamr/internal/disk"
)

// scrubPatience is how long a reader may hold up the end of the write-ahead log.
const scrubPatience = 5 * time.Second

// Purge implements store.Database. secure_delete alone is not enough: when SQLite
// moves rows between pages it leaves copies in the unused parts of them. So the
// file is written anew, and the log that holds its old pages is cut to nothing.
func (s *Store) Purge(ctx context.Context) error {
	if err := s.removeBackups(); err != nil {
		return disk.Explain(err)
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
	if disk.IsFault(err) {
		_ = s.truncateLog(ctx) // or what was written of the new file would keep the disk full
		return fmt.Errorf("%w (writing the database anew takes room for a copy there, and for one in TMPDIR)", err)
	}
	if err != nil {
		return err
	}
	return s.truncateLog(ctx)
}

// removeBackups removes the copies that migrations and restores have kept.
func (s *Store) removeBackups() error {
	paths, err := copies(s.Dir(), ".backup", replacedName)
	for _, path := range paths {
		if failed := os.Remove(path); !errors.Is(failed, os.ErrNotExist) {
			err = errors.Join(err, failed)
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
	return errors.New("a backup or another program is reading the database")
}
