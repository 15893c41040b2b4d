package eval

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"hamr/internal/embed"
	"hamr/internal/memory"
)

// Cache is an embedder that embeds each passage once: histories often share
// conversations. Queries are never cached, so that their time is measured.
type Cache struct {
	embed.Embedder
	path string
	mu   sync.Mutex
	// Quantising is idempotent, so the store gets the same bytes as without the cache.
	vectors map[[16]byte]memory.Vectors
	added   bool
}

// OpenCache returns a cache that is kept in a file, or in none if the path is
// empty. Set its Embedder before use.
func OpenCache(path string) (*Cache, error) {
	c := &Cache{path: path, vectors: map[[16]byte]memory.Vectors{}}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		c.added = true
		return c, c.Save() // so that a mistaken path fails before the work
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := gob.NewDecoder(f).Decode(&c.vectors); err != nil {
		return nil, fmt.Errorf("%s is not a cache of vectors: %w", path, err)
	}
	return c, nil
}

func (c *Cache) key(text string) [16]byte {
	sum := sha256.Sum256([]byte(c.ID() + "\x00" + text))
	return [16]byte(sum[:])
}

// Bulk implements embed.Embedder.
func (c *Cache) Bulk(ctx context.Context, texts []string) ([][]float32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var missing []string
	for _, text := range texts {
		if _, cached := c.vectors[c.key(text)]; !cached {
			missing = append(missing, text)
		}
	}
	made, err := c.Embedder.Bulk(ctx, missing)
	if err != nil {
		return nil, err
	}
	for i, text := range missing {
		var v memory.Vectors
		v.Append(made[i])
		c.vectors[c.key(text)], c.added = v, true
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = c.vectors[c.key(text)].Row(0)
	}
	return vectors, nil
}

// Save writes the vectors to the file, if there are new ones.
func (c *Cache) Save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.added || c.path == "" {
		return nil
	}
	f, err := os.OpenFile(c.path+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(f).Encode(c.vectors), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), c.path)
}
