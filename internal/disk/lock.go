package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Empty creates an empty, private file that belongs to the owner of its folder. It fails if there is one.
func Empty(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	Inherit(f, path)
	return f.Close()
}

// Lock is a lock between processes, which the system releases if its holder dies.
type Lock struct{ *flock.Flock }

const lockPoll = 10 * time.Millisecond

// NewLock returns the lock in a file, which it creates if it can.
func NewLock(path string) Lock {
	_ = Empty(path)
	return Lock{flock.New(path)}
}

// Take waits until the lock is this holder's alone.
func (l Lock) Take(ctx context.Context) error { return l.got(l.TryLockContext(ctx, lockPoll)) }

// Share waits until nobody has the lock alone.
func (l Lock) Share(ctx context.Context) error { return l.got(l.TryRLockContext(ctx, lockPoll)) }

// got lets a folder be read in which the lock's file cannot be created: nobody holds that lock.
func (l Lock) got(_ bool, err error) error {
	if _, missing := os.Lstat(l.Path()); errors.Is(missing, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Held reports whether anybody has the lock in a file. It creates none.
func Held(path string) (bool, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free && err == nil, err
}
