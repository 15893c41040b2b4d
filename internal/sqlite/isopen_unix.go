//go:build unix

package sqlite

import (
	"os"

	"golang.org/x/sys/unix"
)

// isOpen reports whether another process has a SQLite connection to the file: each holds
// a lock on it. Asking SQLite would not do, as it would write the log into a damaged file.
// Closing the file drops this process's own locks, so it must have no connection.
func isOpen(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	whole := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &whole) == nil && whole.Type != unix.F_UNLCK
}
