//go:build unix

package disk

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

var noRoom = []error{unix.ENOSPC, unix.EDQUOT, unix.EFBIG}

// Writable says why a file or a folder cannot be changed. It does not open it, since closing a file drops SQLite's locks on it.
func Writable(path string) error {
	if err := unix.Faccessat(unix.AT_FDCWD, path, unix.R_OK|unix.W_OK, unix.AT_EACCESS); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// Inherit gives a file that root has just created for path to the owner of
// that folder, whom one "sudo hamr" would otherwise lock out of their memory.
func Inherit(f *os.File, path string) {
	if info, err := os.Stat(filepath.Dir(path)); err == nil && os.Geteuid() == 0 {
		dir := info.Sys().(*syscall.Stat_t)
		_ = f.Chown(int(dir.Uid), int(dir.Gid)) // not every file system has owners
	}
}

// ownerOf names the account that a file belongs to.
func ownerOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "another account"
	}
	return nameOf(int(info.Sys().(*syscall.Stat_t).Uid))
}

// account names the one that this process runs as.
func account() string { return nameOf(os.Geteuid()) }

func nameOf(account int) string {
	if u, err := user.LookupId(strconv.Itoa(account)); err == nil {
		return u.Username
	}
	return strconv.Itoa(account)
}
