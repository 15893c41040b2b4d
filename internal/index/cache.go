package index

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"hamr/internal/memory"
)

// Cache holds the indexes of the scopes in use.
type Cache struct {
	store memory.Store
	zone  *time.Location
	limit int64           // in bytes; 0 for none
	ctx   context.Context // of the updates, which outlive the calls that start them
	stop  context.CancelFunc

	mu    sync.Mutex
	slots map[slotKey]*slot
	order list.List // of the slots, the last used first
	large *slot     // the one that is kept though it is larger than the limit
	stats Stats
}

type slotKey struct {
	scope    memory.Scope
	embedder string
}

type slot struct {
	key slotKey

	// Guarded by Cache.mu.
	place  *list.Element
	used   time.Time
	wanted bool // by someone who is no borrower
	takers int
	size   int64 // as the cache counts it

	measured    atomic.Int64  // the size after the last update
	begun, done atomic.Int64  // steps of indexing
	turn        chan struct{} // held while updating; guards the rest
	index       *Index
}

// busy does a step of indexing, so that its time is not taken for the store's silence.
func (s *slot) busy(step func()) {
	s.begun.Add(1)
	defer s.done.Add(1)
	step()
}

// NewCache returns an empty cache over the store, for users in the given time zone.
// Its indexes may take limit bytes, or any if that is 0.
func NewCache(store memory.Store, zone *time.Location, limit int64) *Cache {
	ctx, stop := context.WithCancel(context.Background())
	return &Cache{store: store, zone: zone, limit: limit, ctx: ctx, stop: stop, slots: map[slotKey]*slot{}}
}

// Close abandons the updates under way.
func (c *Cache) Close() { c.stop() }

// Get returns the scope's index with the named embedder's vectors, holding all
// that was stored before the call. It gives up when ctx ends or the store has
// delivered nothing for as long as patience; the update then goes on, for the
// next caller.
func (c *Cache) Get(ctx context.Context, scope memory.Scope, embedder string, patience time.Duration) (*Index, error) {
	s := c.take(ctx, slotKey{scope, embedder})
	defer c.release(s)
	type result struct {
		index *Index
		err   error
	}
	done := make(chan result, 1)
	tick := time.NewTicker(patience)
	defer tick.Stop()
	for turn, seen := s.turn, s.done.Load(); ; {
		select {
		case turn <- struct{}{}:
			turn = nil
			c.mu.Lock()
			c.start(s, func(err error) { done <- result{s.index, err} })
			c.mu.Unlock()
		case r := <-done:
			return r.index, r.err
		case <-tick.C:
			last := seen
			seen = s.done.Load()
			if seen == last && seen == s.begun.Load() {
				return nil, fmt.Errorf("the database did not answer within %v", patience)
			}
		case <-ctx.Done():
			return nil, fmt.Errorf("load the index: %w", ctx.Err())
		}
	}
}

// Refresh starts to update the scope's index, if it is loaded and not being updated.
func (c *Cache) Refresh(scope memory.Scope, embedder string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.slots[slotKey{scope, embedder}]; s != nil {
		select {
		case s.turn <- struct{}{}:
			c.start(s, func(error) {}) // the next Get meets the same error
		default:
		}
	}
}

// start updates a slot, whose turn the caller has taken. The cache must be locked.
func (c *Cache) start(s *slot, done func(error)) {
	s.takers++
	go func() {
		err := c.update(s)
		s.measured.Store(s.index.Size())
		c.release(s)
		done(err)
		<-s.turn
	}()
}
