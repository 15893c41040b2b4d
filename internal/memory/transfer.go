package memory

import (
	"context"
	"time"
)

// Transfer is the part of a Store that takes memories out and puts them in as they are, without an index.
type Transfer interface {
	// Walk visits a scope's memories, as they all stood at one moment. It holds up Scrub until it returns.
	Walk(ctx context.Context, scope Scope, order Order, visit func(Record) error) error

	// Shelve calls do once, in a write transaction.
	Shelve(ctx context.Context, scope Scope, do func(Shelf)) error
}

// Order is one in which to walk.
type Order int

// The orders.
const (
	// ToRestore is messages, documents, facts, episodes and topics, each by id, and then
	// tombstones: what was removed, as Forgotten with only an id and a time.
	ToRestore Order = iota
	// ToRead is facts by attribute, then conversations by date, each with its episodes
	// before its messages, and then documents. It passes over the Forgotten.
	ToRead
)

// Record is a memory with the work that it still needs.
type Record struct {
	Memory
	Waits []Work
}

// Shelf is a scope within a write transaction. If one of its calls fails, the later ones
// do nothing, and Shelve returns the error. A memory that is not found has the id 0.
type Shelf interface {
	// Story reports whether the scope is a story.
	Story() bool

	// Get returns a memory or a tombstone.
	Get(id ID) Memory

	// Like returns the first memory after an id that is m by another id: in its conversation,
	// the one with its key or, if it has none, with its digest; of facts, one with its digest,
	// or the tombstone of one. A time and a parent must be the same too, unless they are
	// zero and Latest.
	Like(m *Memory, after ID) Memory

	// Twin reports whether an erased message had the digest of this one, at about its time.
	Twin(m *Memory) bool

	// Newest returns the last memory of a kind, in a conversation or, for 0, in any.
	Newest(kind Kind, conversation ID) Memory

	// MadeFrom returns the facts or the episodes that have any of these sources.
	MadeFrom(kind Kind, sources []Source) []Memory

	// Conversation finds one by its key or, if it has none, by its id. It creates one that is missing.
	Conversation(c Conversation) Conversation

	// Add stores a new memory, under a new id if it has none, and queues it to be embedded and
	// consolidated. Of that work, what it does not wait for is only on behalf of the given export,
	// if that is not 0. One that is Forgotten outside any conversation becomes a tombstone.
	Add(r *Record, export ID)

	// Revise is Store.Revise, without conflicts.
	Revise(r *Revision)

	// Hold keeps the scope out of the backlog of consolidation for a while; 0 ends that.
	Hold(d time.Duration)

	// Settle drops the consolidation that was queued on behalf of an export, since
	// that has brought what it would make.
	Settle(export ID)

	// Unsettle exempts memories from Settle.
	Unsettle(ids ...ID)
}
