// Package hub downloads models from the Hugging Face hub.
//
// A file is taken from hamr's cache or from that of the hub's Python client,
// which is only ever read, and is downloaded if neither holds it intact. Files
// are hashed on every use: that takes about 0.1 s for 90 MB, and unlike a
// record of an earlier check it cannot go stale.
package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	// ErrNotCached means that a file of the model is missing or damaged.
	ErrNotCached = errors.New("not in the cache")
	// ErrOffline means that a download is needed and the environment forbids it.
	ErrOffline = errors.New("offline mode is on")
	// ErrNoModel means that the hub has no such model, or none that it shows us.
	ErrNoModel = errors.New("no such model")
)

// A Client finds and downloads models. It is safe for concurrent use, and any
// number of processes may share its cache.
type Client struct {
	// Progress, if not nil, is told how many bytes of a file are on disk as it
	// downloads, on the goroutine that called Fetch. done starts above zero
	// when a download resumes, and falls back when one has to start again.
	Progress func(path string, done, total int64)

	settings
}

// New returns a client configured by the hub's environment variables, such as
// HF_ENDPOINT and HF_HUB_OFFLINE. It creates no files and makes no requests.
func New(getenv func(string) string) (*Client, error) {
	s, err := readSettings(getenv)
	if err != nil {
		return nil, err
	}
	return &Client{settings: s}, nil
}

// Dir is where downloads go.
func (c *Client) Dir() string { return c.dir }

// Cached returns the files of m without using the network, or an error
// matching [ErrNotCached]. The result opens the paths in m.Files and no others.
func (c *Client) Cached(m Model) (fs.FS, error) {
	files := fileSet{}
	for _, f := range m.Files {
		name, ok := c.find(m, f)
		if !ok {
			return nil, fmt.Errorf("%s of %s is %w at %s", f.Path, m.Repo, ErrNotCached, c.dir)
		}
		files[f.Path] = name
	}
	return files, nil
}

// Fetch is like [Client.Cached], but downloads what is missing or damaged. In
// offline mode it returns an error matching [ErrOffline] instead. A download
// that is cut short, even by the death of the process, resumes on the next call.
func (c *Client) Fetch(ctx context.Context, m Model) (fs.FS, error) {
	files := fileSet{}
	for _, f := range m.Files {
		name, ok := c.find(m, f)
		if !ok {
			name = c.ownPath(m, f)
			if err := c.download(ctx, m, f, name); err != nil {
				return nil, fmt.Errorf("download %s of %s: %w", f.Path, m.Repo, err)
			}
		}
		files[f.Path] = name
	}
	return files, nil
}

// find returns the name of an intact copy of f in either cache.
func (c *Client) find(m Model, f File) (string, bool) {
	if name := c.ownPath(m, f); f.intactAt(name) {
		return name, true
	}
	repo := "models--" + strings.ReplaceAll(m.Repo, "/", "--")
	name := filepath.Join(c.hubCache, repo, "snapshots", m.Revision, f.Path)
	return name, f.intactAt(name)
}

func (c *Client) ownPath(m Model, f File) string {
	return filepath.Join(c.dir, m.Repo, m.Revision, f.Path)
}

// intactAt reports whether the named file is readable and has f's content.
func (f File) intactAt(name string) bool {
	if info, err := os.Stat(name); err != nil || info.Size() != f.Size {
		return false
	}
	r, err := os.Open(name)
	if err != nil {
		return false
	}
	defer r.Close()
	sum := sha256.New()
	if len(f.Hash) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", f.Size)
	}
	_, err = io.Copy(sum, r)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == f.Hash
}

// A fileSet maps the paths of a model to files on disk, which may be spread
// over both caches.
type fileSet map[string]string

func (s fileSet) Open(path string) (fs.File, error) {
	name, ok := s[path]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return os.Open(name)
}
