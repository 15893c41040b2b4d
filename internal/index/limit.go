package index

import (
	"context"
	"time"

	"hamr/internal/memory"
)

// What follows keeps a Cache within its limit.

// Stats describes a cache. Hits and misses leave out the uses of borrowers.
type Stats struct{ Scopes, Bytes, Hits, Misses, Evictions int64 }

// Stats returns its state now.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Scopes = int64(len(c.slots))
	return stats
}

type borrowing struct{}

// Borrow keeps a scope's index until it is given back. What is done with the returned context
// does not count as a use: an index that no one else wants is then the first to go.
func (c *Cache) Borrow(ctx context.Context, scope memory.Scope, embedder string) (_ context.Context, giveBack func()) {
	ctx = context.WithValue(ctx, borrowing{}, true)
	s := c.take(ctx, slotKey{scope, embedder})
	return ctx, func() { c.release(s) }
}

// InUse reports whether the cache has a scope's index for someone who is no borrower.
func (c *Cache) InUse(scope memory.Scope, embedder string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.slots[slotKey{scope, embedder}]
	return s != nil && s.wanted
}

// take returns a slot, which stays in the cache until it is released.
func (c *Cache) take(ctx context.Context, key slotKey) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, hit := c.slots[key]
	if !hit {
		s = &slot{key: key, turn: make(chan struct{}, 1), index: newIndex(c.zone)}
		c.slots[key], s.place = s, c.order.PushBack(s)
	}
	s.takers, s.used = s.takers+1, time.Now()
	if ctx.Value(borrowing{}) != nil {
		return s
	}
	s.wanted = true
	if hit {
		c.stats.Hits++
	} else {
		c.stats.Misses++
	}
	c.order.MoveToFront(s.place)
	return s
}

// release drops the least recently used indexes that are over the limit. Two sorts stand beside
// the limit, so that they do not push all others out: those that only a borrower has, and
// the last used of those that are larger than the limit on their own.
func (c *Cache) release(s *slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.takers--
	if c.slots[s.key] != s {
		return
	}
	size := s.measured.Load()
	c.stats.Bytes, s.size = c.stats.Bytes+size-s.size, size
	if c.limit == 0 {
		return
	}
	if s.size > c.limit && s.wanted && (c.large == nil || !c.large.used.After(s.used)) {
		if c.large != nil && c.large != s {
			c.order.MoveToBack(c.large.place)
		}
		c.large = s
	}
	excess := c.stats.Bytes - c.limit
	if c.large != nil {
		excess -= c.large.size
	}
	for place := c.order.Back(); place != nil && excess > 0; {
		old := place.Value.(*slot)
		place = place.Prev()
		switch {
		case old == c.large:
		case old.takers == 0:
			excess -= old.size
			c.remove(old)
			c.stats.Evictions++
		case !old.wanted || old.size > c.limit:
			excess -= old.size
		}
	}
}

func (c *Cache) remove(s *slot) {
	delete(c.slots, s.key)
	c.order.Remove(s.place)
	c.stats.Bytes -= s.size
	if c.large == s {
		c.large = nil
	}
}

func (c *Cache) removeIf(gone func(*slot) bool) (removed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.slots {
		if gone(s) {
			c.remove(s)
			removed = true
		}
	}
	return removed
}

// Evict drops the indexes that were last used before the given time, save the very last: its
// user is the likeliest to come back, and would wait for it to load. It reports whether any went.
func (c *Cache) Evict(before time.Time) bool {
	return c.removeIf(func(s *slot) bool {
		return s.takers == 0 && s.used.Before(before) && (!s.wanted || s.place != c.order.Front())
	})
}

// Drop drops a scope's indexes.
func (c *Cache) Drop(scope memory.Scope) {
	c.removeIf(func(s *slot) bool { return s.key.scope == scope })
}
