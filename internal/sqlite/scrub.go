package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hamr/internal/memory"
)

// scrubPatience is how long a reader may hold up the end of the write-ahead log.
const scrubPatience = 5 * time.Second

// Scrub implements memory.Store. secure_delete alone is not enough: when SQLite
// moves rows between pages it leaves copies in the unused parts of them. So the
// file is written anew, and the log that holds its old pages is cut to nothing.
func (s *Store) Scrub(ctx context.Context) error {
	var jobs [][2]int64 // scope, and when it was queued
	err := transact(ctx, s.readers, func(t *tx) error {
		return t.each(func(rows *sql.Rows) error {
			jobs = append(jobs, [2]int64{})
			return rows.Scan(&jobs[len(jobs)-1][0], &jobs[len(jobs)-1][1])
		}, `SELECT scope, queued FROM jobs WHERE kind = ?`, memory.Scrubbing)
	})
	if err != nil || len(jobs) == 0 {
		return err
	}
	if err := s.removeBackups(); err != nil {
		return err
	}
	// A reader that stays would make a rewrite useless, so the cheap step is tried first.
	if err := s.truncateLog(ctx); err != nil {
		return err
	}
	err = s.alone(ctx, func() error {
		return patiently(ctx, func() error {
			_, err := s.writer.ExecContext(ctx, `VACUUM`)
			return err
		})
	})
	if err == nil {
		err = s.truncateLog(ctx)
	}
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) (err error) {
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = t.exec(`DELETE FROM jobs WHERE scope = ? AND kind = ? AND queued = ?`, jobs[i][0], memory.Scrubbing, jobs[i][1])
		}
		return err
	})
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
