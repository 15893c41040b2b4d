//go:build linux || darwin || freebsd

package disk

import "golang.org/x/sys/unix"

func free(dir string) (int64, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	return int64(fs.Bavail) * int64(fs.Bsize), err //nolint:unconvert // the types differ between systems
}

func writable(path string) error { return unix.Access(path, unix.W_OK) }
