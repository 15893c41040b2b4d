package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hamr/internal/disk"
)

type folder string

var errNoFolder = errors.New("it is a file, not a folder")

func (d folder) address(name string) string { return filepath.Join(string(d), name) }

func (d folder) files(context.Context) (map[string]int64, error) {
	if info, err := os.Stat(string(d)); err != nil || !info.IsDir() {
		return nil, cmp.Or(err, errNoFolder)
	}
	entries, err := os.ReadDir(string(d))
	sizes := map[string]int64{}
	for _, entry := range entries {
		if info, err := os.Stat(d.address(entry.Name())); err != nil {
			sizes[entry.Name()] = 0 // a restore then names the cause, rather than take an older one
		} else if !info.IsDir() {
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, err
}

func (d folder) put(_ context.Context, name string, write func(io.Writer) error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return disk.Create(d.address(name), write)
}

func (d folder) get(_ context.Context, name string) (io.ReadCloser, error) {
	if info, err := os.Stat(d.address(name)); err == nil && info.IsDir() {
		return nil, fs.ErrNotExist
	}
	return os.Open(d.address(name))
}

func (d folder) remove(_ context.Context, name string) error {
	if err := os.Remove(d.address(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d folder) sweep(ctx context.Context, ours func(string) bool) {
	sizes, _ := d.files(ctx)
	for name := range sizes {
		if whole, partial := strings.CutSuffix(name, disk.Partial); partial && ours(whole) {
			_ = d.remove(ctx, name)
		}
	}
}
