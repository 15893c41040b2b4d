package sqlite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hamr/internal/disk"
	"hamr/internal/memory"
)

// servingLock is shared by the servers on a data directory, for as long as they run.
const servingLock = "serve.lock"

// Serve lets other processes know, until Close, that a server uses the store.
func (s *Store) Serve(ctx context.Context) error {
	return s.share(ctx, filepath.Join(s.Dir(), servingLock))
}

// Served reports whether any process has called Serve.
func (s *Store) Served(context.Context) (bool, error) {
	return disk.Held(filepath.Join(s.Dir(), servingLock))
}

// IsServed is Served for a store that is not open.
func IsServed(dir string) bool {
	held, _ := disk.Held(filepath.Join(dir, servingLock))
	return held
}

// share holds a lock beside others until Close.
func (s *Store) share(ctx context.Context, path string) error {
	if _, had := s.locks[path]; !had {
		s.locks[path] = disk.NewLock(path)
	}
	return s.locks[path].Share(ctx)
}

// Requeue implements memory.Store. It refuses a server whose embedder is not that of the others:
// a memory has the vectors of just one, so each server would find only some by meaning.
func (s *Store) Requeue(ctx context.Context, embedder string) error {
	if _, serving := s.locks[filepath.Join(s.Dir(), servingLock)]; !serving {
		return s.Store.Requeue(ctx, embedder)
	}
	const prefix = "embedder-"
	id := sha256.Sum256([]byte(embedder))
	own := fmt.Sprintf("%s%x.lock", prefix, id[:4])
	// Of two that start at once, the second must see the lock of the first.
	first := disk.NewLock(filepath.Join(s.Dir(), openingLock))
	defer first.Close()
	if err := first.Take(ctx); err != nil {
		return disk.Explain(err)
	}
	files, _ := os.ReadDir(s.Dir())
	for _, f := range files {
		if !strings.HasPrefix(f.Name(), prefix) || f.Name() == own {
			continue
		}
		if held, _ := disk.Held(filepath.Join(s.Dir(), f.Name())); held {
			return memory.ErrOtherEmbedder
		}
	}
	if err := s.share(ctx, filepath.Join(s.Dir(), own)); err != nil {
		return disk.Explain(err)
	}
	first.Close()
	return s.Store.Requeue(ctx, embedder)
}
