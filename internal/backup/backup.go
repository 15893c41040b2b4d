// Package backup copies a SQLite store to a folder or an S3 bucket, and back.
//
// A backup is the database file as one Zstandard frame, inside age if it is
// encrypted, so that those two programs can open it without hamr. Its name says
// when it was made, and of which store. The target's listing is thus the only
// state: retention, the schedule and a restore all go by it.
package backup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"hamr/internal/disk"
	"hamr/internal/sqlite"
)

// Options are the settings of backups.
type Options struct {
	Target  string // a folder, or s3://BUCKET/PREFIX
	S3      S3
	Secrets Secrets

	Keep   int           // how many backups stay; 0 for any number
	MaxAge time.Duration // at which they go; 0 for never

	Every          time.Duration
	RestoreOnStart bool
}

// Maker makes the backups of one store.
type Maker struct {
	Options
	store  *sqlite.Store
	id     string
	target place
}

// NewMaker checks the options, without reaching the target.
func NewMaker(store *sqlite.Store, o Options) (*Maker, error) {
	target, err := locate(o.Target, o.S3)
	if err == nil {
		_, err = o.Secrets.recipients()
	}
	// The key is made with the store, and is in every copy of it.
	id := sha256.Sum256(store.Key())
	return &Maker{o, store, fmt.Sprintf("%x", id[:4]), target}, err
}

// Made is the outcome of a backup. Its File is zero if none was made.
type Made struct {
	File
	Removed []File // by retention

	others   []File // newest first; the backups of other stores in the target
	ahead    int    // backups of this one that are dated after it
	remnants error  // why erasure is pending
}

// Warnings says what the owner should know about a backup that was made.
func (m Made) Warnings() (warnings []string) {
	if m.remnants != nil {
		warnings = append(warnings, fmt.Sprintf("erasure is pending (%v), so unused parts of this backup may hold text that was forgotten", m.remnants))
	}
	if len(m.others) > 0 {
		warnings = append(warnings, fmt.Sprintf("the target also has backups of another store (%d), which retention never removes; %s, and else give each store a place of its own", len(m.others), ifLost(m.others[0])))
	}
	if m.ahead > 0 {
		warnings = append(warnings, fmt.Sprintf("the target has backups that are dated after this one (%d); set the clock if it is wrong, and else remove them, since they are not the newest", m.ahead))
	}
	return warnings
}

// ifLost is the advice for an owner whose data directory is gone, so that hamr has started a new store in its place.
func ifLost(other File) string {
	return fmt.Sprintf("if that is your memory from before a loss, stop hamr and run \"hamr restore %s\"", other.Address)
}

// Make makes a backup, and then applies retention.
func (m *Maker) Make(ctx context.Context) (made Made, err error) {
	err = m.alone(ctx, func() (err error) {
		made, err = m.make(ctx)
		return err
	})
	return made, err
}

// alone runs do when no other process is backing this store up.
func (m *Maker) alone(ctx context.Context, do func() error) error {
	lock := disk.NewLock(filepath.Join(m.store.Dir(), "backup.lock"))
	defer lock.Close()
	err := lock.Take(ctx)
	if err == nil {
		err = do()
	}
	if err != nil {
		return fmt.Errorf("back up to %s: %w", m.target.address(""), disk.Explain(err))
	}
	return nil
}

func (m *Maker) make(ctx context.Context) (made Made, err error) {
	m.target.sweep(ctx, func(name string) bool {
		f, ok := parseName(name)
		return ok && f.Store == m.id
	})
	made.remnants = m.store.Scrub(ctx)
	recipients, err := m.Secrets.recipients()
	if err != nil {
		return made, err
	}
	f := newFile(time.Now(), m.id, len(recipients) > 0)
	err = m.target.put(ctx, f.Name, func(w io.Writer) error {
		return pack(counter{w, &f.Size}, recipients, func(w io.Writer) error { return m.store.Snapshot(ctx, w) })
	})
	if err != nil {
		return made, err
	}
	f.Address = m.target.address(f.Name)

	own, others, err := m.list(ctx)
	if err == nil && !slices.Contains(own, f) {
		err = errors.New("it is not listed there with its size")
	}
	if err != nil {
		return made, fmt.Errorf("look for %s after writing it: %w", f.Name, err)
	}
	made.File, made.others = f, others
	for _, old := range m.expired(own, f) {
		if err := m.target.remove(ctx, old.Name); err != nil {
			return made, fmt.Errorf("the new backup is safe, but %s could not be removed: %w", old.Name, err)
		}
		made.Removed = append(made.Removed, old)
	}
	for _, other := range own {
		if other.ahead(f.Time) && !slices.Contains(made.Removed, other) {
			made.ahead++
		}
	}
	return made, nil
}

// list returns the target's backups, newest first. Those of another store are
// kept apart: one that has started empty must not age them out.
func (m *Maker) list(ctx context.Context) (own, others []File, err error) {
	all, err := list(ctx, m.target)
	for _, f := range all {
		if f.Store == m.id {
			own = append(own, f)
		} else {
			others = append(others, f)
		}
	}
	return own, others, err
}

// expired returns the backups that retention removes once made is safe. Those that a
// wrong clock has dated after it count as the oldest, or they would never make room.
func (o Options) expired(newestFirst []File, made File) (old []File) {
	others := slices.DeleteFunc(slices.Clone(newestFirst), func(f File) bool { return f == made })
	if i := slices.IndexFunc(others, func(f File) bool { return !f.ahead(made.Time) }); i > 0 {
		others = slices.Concat(others[i:], others[:i])
	}
	for i, f := range others {
		if o.Keep > 0 && i+1 >= o.Keep || o.MaxAge > 0 && made.Time.Sub(f.Time) > o.MaxAge {
			old = append(old, f)
		}
	}
	return old
}

type counter struct {
	io.Writer
	total *int64
}

func (c counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	*c.total += int64(n)
	return n, err
}
