package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"hamr/internal/disk"
)

const (
	maxRetries = 5 // in a row without progress, as in huggingface_hub
	lockPoll   = 50 * time.Millisecond
)

// download puts an intact copy of f at name, unless another process does so
// first. The bytes gather in a second file, which is renamed once verified.
func (c *Client) download(ctx context.Context, m Model, f File, name string) (err error) {
	if err := c.checkOnline(); err != nil {
		return err
	}
	defer func() { err = adviseOnDisk(err) }()

	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	// The system releases the lock if we die. Its file is never removed, since
	// a waiting process may have it open.
	lock := flock.New(name + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()
	if f.intactAt(name) {
		return nil
	}

	// Bad bytes may be left from an earlier run, so a mismatch earns a second
	// download from nothing.
	part := &partial{File: f, name: name + ".incomplete", progress: c.Progress}
	for range 2 {
		if err := c.complete(ctx, m, part); err != nil {
			return err
		}
		if f.intactAt(part.name) {
			return os.Rename(part.name, name)
		}
		if err := os.Remove(part.name); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s sent a file whose hash is not %s; %s", c.endpoint.Host, f.Hash, checkMirror)
}

func (c *Client) checkOnline() error {
	if c.offline != "" {
		return fmt.Errorf("%w; unset %s to allow the download", ErrOffline, c.offline)
	}
	return nil
}

func adviseOnDisk(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%w; XDG_CACHE_HOME says where models go", disk.Explain(err))
	}
	return err
}

// complete brings part to its full size, retrying after transient failures.
func (c *Client) complete(ctx context.Context, m Model, part *partial) error {
	if err := part.open(); err != nil {
		return err
	}
	defer part.file.Close() // a write that fails this late is caught by the hash

	if part.done >= part.Size {
		return nil
	}
	furthest := part.done
	return c.retry(ctx, func() (progress bool, err error) {
		err = c.request(ctx, m, part)
		progress, furthest = part.done > furthest, max(furthest, part.done)
		return progress, err
	})
}

// retry repeats try while its failure is transient. A poor connection may drop
// any number of times, so long as it makes progress.
func (c *Client) retry(ctx context.Context, try func() (progress bool, err error)) error {
	for retries := 0; ; {
		progress, err := try()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if progress {
			retries = 0
		}
		if _, ok := errors.AsType[transientError](err); !ok || retries == maxRetries {
			return err
		}
		select {
		case <-time.After(c.backoff << min(retries, 3)):
			retries++
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A partial is the start of a File, on disk.
type partial struct {
	File
	name     string
	progress func(path string, done, total int64) // may be nil

	file *os.File
	done int64 // bytes in file
}

// open carries on from whatever is at p.name.
func (p *partial) open() (err error) {
	p.done = 0
	if info, err := os.Stat(p.name); err == nil {
		p.done = info.Size()
	}
	// Not O_APPEND, with which Windows refuses to truncate.
	p.file, err = os.OpenFile(p.name, os.O_WRONLY|os.O_CREATE, 0o600)
	return err
}

func (p *partial) append(b []byte) error {
	n, err := p.file.WriteAt(b, p.done)
	p.done += int64(n)
	if p.progress != nil {
		p.progress(p.Path, p.done, p.Size)
	}
	return err
}

func (p *partial) restart() error {
	p.done = 0
	return p.file.Truncate(0)
}
