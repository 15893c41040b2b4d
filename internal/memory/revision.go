package memory

import (
	"errors"
	"slices"
)

// ErrConflict means that a revision must be worked out again.
var ErrConflict = errors.New("the memory changed meanwhile")

// Revision changes stored memories, and adds those that are not messages. It is
// worked out from an index, outside any transaction.
type Revision struct {
	// Position of the change log that it rests on. Another revision or a change of
	// status after that is a conflict, and so is a new message if Strict is set.
	Position int64
	Strict   bool

	// Put replaces memories or, where an id is negative, adds them. Others in the
	// list may refer to that id.
	Put []Memory
	// Removed are deleted, and leave tombstones. A message is put as Forgotten instead.
	Removed []ID
	// Moved is set if the removed are not forgotten, and may come back. They can
	// then be messages or tombstones too, and leave nothing.
	Moved bool
	// Erased are those, put or removed, that lose words. Their vectors go, and so
	// do the blocks that quote them; the scope's indexes are built anew.
	Erased []ID

	// Done jobs end, unless they were queued again after Position.
	Queued, Done []Job
	// Story, if set, marks or unmarks the scope, whose replies are then embedded again.
	Story *bool
}

// Empty reports whether there is nothing to store.
func (r *Revision) Empty() bool {
	return len(r.Put)+len(r.Removed)+len(r.Queued)+len(r.Done) == 0 && r.Story == nil
}

// Number gives the new memories their ids.
func (r *Revision) Number(next func() ID) {
	ids := map[ID]ID{}
	for _, m := range r.Put {
		if m.ID < 0 {
			ids[m.ID] = next()
		}
	}
	number := func(id *ID) {
		if *id < 0 {
			*id = ids[*id]
		}
	}
	for i := range r.Put {
		m := &r.Put[i]
		number(&m.ID)
		number(&m.Successor)
		number(&m.Topic)
		m.History = slices.Clone(m.History)
		for j := range m.History {
			number(&m.History[j].By)
		}
	}
	for i := range r.Queued {
		number(&r.Queued[i].Subject)
	}
}

// Job is work that waits to be done on a memory.
type Job struct {
	Work    Work
	Subject ID
}

// Work is a kind of job.
type Work string

// The kinds of job.
const (
	Embedding     Work = "embed"
	Consolidating Work = "consolidate"
	Scrubbing     Work = "scrub" // it has no subject
)
