package index

import (
	"errors"
	"fmt"

	"hamr/internal/memory"
)

// update brings a slot's index up to date with the change log, or reads it anew where the log cannot.
func (c *Cache) update(s *slot) (err error) {
	defer func() {
		// No request's goroutine is there to contain a panic, and it must not end other people's chats.
		if p := recover(); p != nil {
			s.index, err = newIndex(c.zone), fmt.Errorf("update the index: %v", p)
		}
	}()
	first := s.index.Position() == 0
	if first {
		if err := c.begin(s); err != nil {
			return err
		}
	}
	position, err := c.follow(s)
	if first && err == nil { // a first reading is not told of a change that it has overtaken
		var story bool
		story, err = c.store.Story(c.ctx, s.key.scope)
		if err == nil && story != s.index.Story {
			err = memory.ErrPruned
		}
	}
	if errors.Is(err, memory.ErrPruned) {
		s.index = newIndex(c.zone)
		return c.update(s)
	}
	if err == nil {
		s.index.position.Store(position)
	}
	return err
}

// begin gives the slot a new index, since a reading that broke off may have left in it what is erased by now.
func (c *Cache) begin(s *slot) (err error) {
	ix := newIndex(c.zone)
	ix.Story, err = c.store.Story(c.ctx, s.key.scope)
	s.index = ix
	return err
}

// follow puts what has changed into the slot's index. In a first reading, one memory is
// fetched while the one before is analysed and the one before that is indexed.
func (c *Cache) follow(s *slot) (position int64, err error) {
	type row struct {
		*Entry
		vectors memory.Vectors
	}
	ix, after := s.index, s.index.Position()
	fetch := func(yield func(row)) (err error) {
		var entries slab[Entry]
		fetched := 0
		position, err = c.store.Follow(c.ctx, s.key.scope, after, s.key.embedder, func(m memory.Memory, v memory.Vectors) {
			fetched++
			if after == 0 && fetched > slabsFrom {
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
