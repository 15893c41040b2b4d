package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"hamr/internal/memory"
)

// Cache holds the indexes of the scopes in use.
type Cache struct {
	store memory.Store
	zone  *time.Location
	ctx   context.Context // of the updates, which outlive the calls that start them
	stop  context.CancelFunc

	mu    sync.Mutex
	slots map[slotKey]*slot
}

type slotKey struct {
	scope    memory.Scope
	embedder string
}

type slot struct {
	used     time.Time     // guarded by Cache.mu
	progress atomic.Int64  // grows with each memory read, and is odd while one is being indexed
	turn     chan struct{} // held while updating; guards the rest
	index    *Index
}

// NewCache returns an empty cache over the store, for users in the given time zone.
func NewCache(store memory.Store, zone *time.Location) *Cache {
	ctx, stop := context.WithCancel(context.Background())
	return &Cache{store: store, zone: zone, ctx: ctx, stop: stop, slots: map[slotKey]*slot{}}
}

// Close abandons the updates under way.
func (c *Cache) Close() { c.stop() }

// Get returns the scope's index with the named embedder's vectors, holding all
// that was stored before the call. It gives up when ctx ends or the store has
// delivered nothing for as long as patience; the update then goes on, for the
// next caller.
func (c *Cache) Get(ctx context.Context, scope memory.Scope, embedder string, patience time.Duration) (*Index, error) {
	key := slotKey{scope, embedder}
	s := c.slot(key)
	type result struct {
		index *Index
		err   error
	}
	done := make(chan result, 1)
	tick := time.NewTicker(patience)
	defer tick.Stop()
	for turn, seen := s.turn, s.progress.Load(); ; {
		select {
		case turn <- struct{}{}:
			turn = nil
			go func() {
				err := c.update(key, s)
				done <- result{s.index, err}
				<-s.turn
			}()
		case r := <-done:
			return r.index, r.err
		case <-tick.C:
			last := seen
			if seen = s.progress.Load(); seen == last && seen%2 == 0 {
				return nil, fmt.Errorf("the database did not answer within %v", patience)
			}
		case <-ctx.Done():
			return nil, fmt.Errorf("load the index: %w", ctx.Err())
		}
	}
}

// Refresh starts to update the scope's index, if it is loaded and not being updated.
func (c *Cache) Refresh(scope memory.Scope, embedder string) {
	key := slotKey{scope, embedder}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.slots[key]; s != nil {
		select {
		case s.turn <- struct{}{}:
			go func() {
				_ = c.update(key, s) // the next Get meets the same error
				<-s.turn
			}()
		default:
		}
	}
}

func (c *Cache) slot(key slotKey) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.slots[key]
	if s == nil {
		s = &slot{turn: make(chan struct{}, 1), index: New(c.zone)}
		c.slots[key] = s
	}
	s.used = time.Now()
	return s
}

func (c *Cache) update(key slotKey, s *slot) (err error) {
	defer func() {
		// No request's goroutine is there to contain a panic, and it must not end other people's chats.
		if p := recover(); p != nil {
			s.index, err = New(c.zone), fmt.Errorf("update the index: %v", p)
		}
	}()
	first := s.index.Position() == 0
	if first {
		if err := c.begin(key, s); err != nil {
			return err
		}
	}
	position, err := c.store.Follow(c.ctx, key.scope, s.index.Position(), key.embedder, func(m memory.Memory, v memory.Vectors) {
		s.progress.Add(1)
		defer s.progress.Add(1)
		s.index.Put(m, v)
	})
	if first && err == nil { // a first reading is not told of a change that it has overtaken
		var story bool
		if story, err = c.store.Story(c.ctx, key.scope); err == nil && story != s.index.Story {
			err = memory.ErrPruned
		}
	}
	if errors.Is(err, memory.ErrPruned) {
		s.index = New(c.zone)
		return c.update(key, s)
	}
	if err == nil {
		s.index.position.Store(position)
	}
	return err
}

// begin gives the slot a new index, since a reading that broke off may have left in it what is erased by now.
func (c *Cache) begin(key slotKey, s *slot) (err error) {
	ix := New(c.zone)
	ix.Story, err = c.store.Story(c.ctx, key.scope)
	s.index = ix
	return err
}

// Evict drops the indexes that were last used before the given time.
func (c *Cache) Evict(before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.slots, func(_ slotKey, s *slot) bool { return s.used.Before(before) })
}

// Drop drops a scope's indexes.
func (c *Cache) Drop(scope memory.Scope) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.slots, func(key slotKey, _ *slot) bool { return key.scope == scope })
}
