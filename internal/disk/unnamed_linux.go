package disk

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// unnamed opens a file in dir that is gone with the process, unless link gives it a name.
func unnamed(dir string) (f *os.File, link func(path string) error, err error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, nil, err
	}
	f, err = os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	return f, func(path string) error {
		return os.NewSyscallError("linkat", unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", f.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW))
	}, err
}
