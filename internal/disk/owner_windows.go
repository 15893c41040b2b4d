package disk

import (
	"os"

	"golang.org/x/sys/windows"
)

var noRoom = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL}

// Writable says why a file cannot be changed, as far as its attributes tell. Those of a folder mean nothing.
func Writable(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && info.Mode()&0o200 == 0 {
		return &Fault{Words: path + " is read-only; clear that in its properties"}
	}
	return err
}

// Inherit has nothing to do, since a new file takes its folder's permissions.
func Inherit(*os.File, string) {}

// Access goes by lists here, so no owner is named.
func ownerOf(string) string { return "" }
func account() string       { return "" }
