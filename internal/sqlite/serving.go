package sqlite

import (
	"context"
	"path/filepath"

	"github.com/gofrs/flock"
)

// servingLock is shared by the servers on a data directory, for as long as they run.
func (s *Store) servingLock() *flock.Flock {
	return flock.New(filepath.Join(filepath.Dir(s.path), "serve.lock"))
}

// Serve lets other processes know, until Close, that a server uses the store.
func (s *Store) Serve(context.Context) error {
	s.serving = s.servingLock()
	return s.serving.RLock()
}

// Served reports whether any process has called Serve.
func (s *Store) Served(context.Context) (bool, error) {
	lock := s.servingLock()
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && err == nil, err
}
