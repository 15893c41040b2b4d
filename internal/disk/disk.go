// Package disk writes files so that a crash leaves them whole or absent, locks
// them between processes, and says what to do when the system refuses one.
package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Partial ends the name of a file that Create is writing, where a file cannot be without a name.
const Partial = ".partial"

// Create makes a private file appear at path, whole and durable, unless write
// fails. On most of Linux's file systems a kill leaves nothing; elsewhere it
// leaves path+Partial.
func Create(path string, write func(io.Writer) error) error {
	f, link, err := unnamed(filepath.Dir(path))
	if err != nil {
		if f, err = os.OpenFile(path+Partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
		defer os.Remove(f.Name())
		link = func(path string) error {
			if err := f.Close(); err != nil {
				return err
			}
			return os.Rename(f.Name(), path)
		}
	}
	defer f.Close()
	if err := write(f); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	if err := link(path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in a folder durable, where the system has a way.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}
