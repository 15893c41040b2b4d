package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Fault is a failure that the owner of the machine can mend, in words that say how.
type Fault struct {
	Words string
	Cause error // may be nil
}

func (f *Fault) Error() string { return f.Words }
func (f *Fault) Unwrap() error { return f.Cause }

// IsFault reports whether err has a Fault in it.
func IsFault(err error) bool { return errors.As(err, new(*Fault)) }

// Full is the fault of a disk without room, for those who do not hear of it from the system.
func Full(dir string) error {
	return &Fault{Words: fmt.Sprintf("the disk that holds %s is full; free some space there", dir)}
}

// Explain adds the fix to an error of a full disk, a read-only one, or a file that
// is out of reach. Others, and those that have their fix, stay as they are.
func Explain(err error) error {
	failed, named := errors.AsType[*fs.PathError](err)
	var fix string
	switch {
	case IsFault(err):
		return err
	case slices.ContainsFunc(noRoom, func(errno error) bool { return errors.Is(err, errno) }):
		fix = "the disk is full: free some space there, or choose a place on another"
	case errors.Is(err, syscall.EROFS):
		fix = "mount it for writing, or choose another place"
	case named && errors.Is(err, fs.ErrPermission):
		fix = reach(failed.Path)
	default:
		return err
	}
	return &Fault{fmt.Sprintf("%v; %s", err, fix), err}
}

// reach says how to get at a path. What is in the way is the path itself, or the deepest folder above it that can be seen.
func reach(path string) string {
	for _, err := os.Stat(path); err != nil && filepath.Dir(path) != path; _, err = os.Stat(path) {
		path = filepath.Dir(path)
	}
	owner, self := ownerOf(path), account()
	whose := fmt.Sprintf("%s belongs to %s, and hamr runs as %s: ", path, owner, self)
	switch {
	case owner == self:
		return fmt.Sprintf("the permissions of %s are in the way: let its owner read and write it", path)
	case owner == "root" && ownerOf(filepath.Dir(path)) == self: // never one of the system's folders
		return whose + fmt.Sprintf("if \"sudo hamr\" made it, take it back with: sudo chown -R %s %q", self, path)
	default:
		return whose + "run hamr as an account that may use it, or choose another place"
	}
}
