package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// place holds backups: a folder, or a prefix in a bucket. The empty name
// stands for the place itself, which may turn out to be one file.
type place interface {
	address(name string) string
	// files returns the size of each file, by name.
	files(ctx context.Context) (map[string]int64, error)
	// put makes a file appear, whole and durable, unless write fails.
	put(ctx context.Context, name string, write func(io.Writer) error) error
	// get returns an error matching fs.ErrNotExist if there is no such file.
	get(ctx context.Context, name string) (io.ReadCloser, error)
	remove(ctx context.Context, name string) error
	// sweep removes, if it can, what a killed put has left of the names that it is told are ours.
	sweep(ctx context.Context, ours func(name string) bool)
}

func locate(address string, s3 S3) (place, error) {
	switch scheme, rest, isURL := strings.Cut(address, "://"); {
	case address == "":
		return nil, errors.New("name a folder or s3://BUCKET/PREFIX, or set --backup-to")
	case !isURL:
		return folder(address), nil
	case strings.EqualFold(scheme, "s3"):
		return newBucket(rest, s3)
	default: // the rest may hold a credential
		return nil, fmt.Errorf("%s:// is no place for backups; name a folder or s3://BUCKET/PREFIX, with the server's URL in --s3-endpoint", scheme)
	}
}

// File is a backup.
type File struct {
	Name      string
	Address   string    // its path or URL
	Time      time.Time // when it was begun
	Store     string    // tells the backups of one store from those of another
	Size      int64
	Encrypted bool
}

// ahead reports whether the backup is dated later than two sound clocks could differ.
func (f File) ahead(now time.Time) bool { return f.Time.Sub(now) > time.Hour }

const timeLayout = "20060102T150405.000Z"

var fileName = regexp.MustCompile(`^hamr-(\d{8}T\d{6}\.\d{3}Z)-([0-9a-f]{8})\.db\.zst(\.age)?$`)

func newFile(now time.Time, store string, encrypted bool) File {
	name := "hamr-" + now.UTC().Format(timeLayout) + "-" + store + ".db.zst"
	if encrypted {
		name += ".age"
	}
	f, _ := parseName(name)
	return f
}

func parseName(name string) (f File, ok bool) {
	m := fileName.FindStringSubmatch(name)
	if m == nil {
		return f, false
	}
	made, err := time.Parse(timeLayout, m[1])
	return File{Name: name, Time: made, Store: m[2], Encrypted: m[3] != ""}, err == nil
}

// list returns the backups in a place, newest first.
func list(ctx context.Context, p place) (backups []File, err error) {
	sizes, err := p.files(ctx)
	for name, size := range sizes {
		if f, ok := parseName(name); ok {
			f.Address, f.Size = p.address(name), size
			backups = append(backups, f)
		}
	}
	slices.SortFunc(backups, func(a, b File) int { return strings.Compare(b.Name, a.Name) })
	return backups, err
}
