package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"hamr/internal/disk"
	"hamr/internal/sqlite"
)

// Source is a backup to restore.
type Source struct {
	File // only its Address, if it was named as one file
	// Before is the next older backup in the same place, and Other the newest of another store, if there are such.
	Before, Other File

	place   place
	secrets Secrets
}

// ErrNone means that a place could be listed, and has no backup.
var ErrNone = errors.New("no backup of hamr's is there")

// Newest returns the newest backup in the target.
func Newest(ctx context.Context, o Options) (Source, error) {
	p, err := locate(o.Target, o.S3)
	if err != nil {
		return Source{}, err
	}
	s := Source{place: p, secrets: o.Secrets}
	backups, err := list(ctx, p)
	s.Address = p.address("")
	if err != nil || len(backups) == 0 {
		return s, s.failed(cmp.Or(err, ErrNone))
	}
	// Either this clock is behind or that one was ahead, and nothing tells which.
	if i := slices.IndexFunc(backups, func(f File) bool { return !f.ahead(time.Now()) }); i > 0 {
		return s, s.failed(fmt.Errorf("%s is dated in the future, so the newest may be %s; set the clock if it is wrong, and else name one, or remove the first", backups[0].Address, backups[i].Address))
	}
	s.File = backups[0]
	for i := len(backups) - 1; i > 0; i-- {
		s.Before = backups[i]
		if backups[i].Store != s.Store {
			s.Other = backups[i]
		}
	}
	return s, nil
}

// Find is Newest for a target that may also be one file.
func Find(ctx context.Context, o Options) (Source, error) {
	s, err := Newest(ctx, o)
	if !errors.Is(err, ErrNone) && !errors.Is(err, errNoFolder) {
		return s, err
	}
	file, missing := s.place.get(ctx, "")
	switch {
	case missing == nil:
		return s, file.Close()
	case errors.Is(missing, fs.ErrNotExist):
		return s, err
	default:
		return s, s.failed(missing)
	}
}

func (s Source) failed(err error) error {
	return fmt.Errorf("restore %s: %w", s.Address, disk.Explain(err))
}

// Restore verifies the backup, asks agree with the number of its messages, and only then makes it the store in
// dir. It returns the path of the database that it replaced, if there was one.
func (s Source) Restore(ctx context.Context, dir string, agree func(messages int) error) (kept string, err error) {
	r, err := sqlite.BeginRestore(dir)
	if err != nil {
		return "", s.failed(err)
	}
	defer r.Close()
	if err := r.Fill(ctx, func(w io.Writer) error { return s.copy(ctx, w) }); err != nil {
		err = fmt.Errorf("%w; nothing was changed", cmp.Or(ctx.Err(), disk.Explain(err)))
		if s.Before.Name != "" && ctx.Err() == nil && !disk.IsFault(err) {
			err = fmt.Errorf("%w. The backup before it is %s", err, s.Before.Address)
		}
		return "", s.failed(err)
	}
	if err := agree(r.Messages); err != nil {
		return "", err
	}
	kept, err = r.Commit()
	return kept, disk.Explain(err)
}

func (s Source) copy(ctx context.Context, w io.Writer) error {
	// A bare database, such as the one that a restore has kept, is whole only with its log.
	if _, local := s.place.(folder); local {
		if log, err := os.Stat(s.Address + "-wal"); err == nil && log.Size() > 0 {
			return sqlite.Snapshot(ctx, s.Address, w)
		}
	}
	file, err := s.place.get(ctx, s.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	return unpack(w, file, s.secrets)
}
