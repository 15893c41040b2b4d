package index

import (
	"container/list"
	"context"
	"errors"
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
			if seen = s.done.Load(); seen == last && seen == s.begun.Load() {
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
		err := c.update(s.key, s)
		s.measured.Store(s.index.Size())
		c.release(s)
		done(err)
		<-s.turn
	}()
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
	position, err := c.follow(key, s)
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

// follow puts what has changed into the slot's index. In a first reading, one memory is
// fetched while the one before is analysed and the one before that is indexed.
func (c *Cache) follow(key slotKey, s *slot) (position int64, err error) {
	type row struct {
		*Entry
		vectors memory.Vectors
	}
	ix, after := s.index, s.index.Position()
	fetch := func(yield func(row)) (err error) {
		var entries slab[Entry]
		fetched := 0
		position, err = c.store.Follow(c.ctx, key.scope, after, key.embedder, func(m memory.Memory, v memory.Vectors) {
			if fetched++; after == 0 && fetched > slabsFrom {
				yield(row{&entries.keep([]Entry{{Memory: m}})[0], v})
			} else {
				yield(row{&Entry{Memory: m}, v})
			}
		})
		return err
	}
	analyse := func(yield func(row)) error {
		return ahead(fetch, func(r row) {
			s.busy(func() { ix.analyse(r.Entry) })
			yield(r)
		})
	}
	put := func(r row) { s.busy(func() { ix.put(r.Entry, r.vectors) }) }
	if after == 0 {
		err = ahead(analyse, put)
	} else {
		err = fetch(put)
	}
	return position, err
}

// ahead runs produce on a goroutine of its own, and has consume take what it yields.
func ahead[T any](produce func(yield func(T)) error, consume func(T)) (err error) {
	items := make(chan T, 1024)
	defer func() {
		for range items { // after a panic
		}
	}()
	go func() {
		defer close(items)
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("read the index: %v", p)
			}
		}()
		err = produce(func(item T) { items <- item })
	}()
	for item := range items {
		consume(item)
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
