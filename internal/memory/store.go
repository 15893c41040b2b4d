package memory

import (
	"context"
	"errors"
	"time"
)

// ErrNotFound means that the scope holds no such thing.
var ErrNotFound = errors.New("not found")

// Store keeps memories durably. It is safe for concurrent use, also by several
// processes. Every write is one transaction within one scope, and appends to
// that scope's change log. Reading an unknown scope finds nothing.
type Store interface {
	Directory
	Documents
	Feed
	Keys
	Members
	Notes
	Receipts
	Rules
	Transfer
	Violations
	Workload

	// Key returns the store's own random key, for Digest.Keyed.
	Key() []byte

	// Append stores the batch whole or not at all, and queues each new message
	// to be embedded and consolidated.
	Append(ctx context.Context, scope Scope, batch Batch) (Appended, error)

	// Revise stores the revision whole, and numbers its new memories in place. It
	// gives ErrConflict, and stores nothing, if what the revision rests on has changed.
	// A fact in the owner's words gets the keyed digest of those, unless it has one.
	Revise(ctx context.Context, scope Scope, revision *Revision) error

	// Scrub removes what revisions have erased from the store's files, and its own
	// backups with it, if any scope has a Scrubbing job. Those jobs then end.
	Scrub(ctx context.Context) error

	// Story reports whether the scope is a story.
	Story(ctx context.Context, scope Scope) (bool, error)

	// Due returns the scopes with a memory that has expired by now, or with a
	// message from before oldest, if that is not zero.
	Due(ctx context.Context, now, oldest time.Time) ([]Scope, error)

	// Backlog returns the scopes that have such work waiting, and are not held.
	Backlog(ctx context.Context, work Work) ([]Scope, error)

	// Jobs returns up to limit memories that wait for such work, first stored first.
	Jobs(ctx context.Context, scope Scope, work Work, limit int) ([]ID, error)

	// NextUnrefined returns a current episode or picked fact, of any scope, that
	// the memory model has neither refined nor given up: the newest of those that
	// it has tried least. If there is none, it gives ErrNotFound.
	NextUnrefined(ctx context.Context) (Scope, ID, error)

	// Unrefined counts a scope's current episodes and picked facts that are not refined.
	Unrefined(ctx context.Context, scope Scope) (map[Setback]int, error)

	// Follow calls visit, in the order of their ids, with every memory that
	// changed after the given position of the change log, and with its vectors
	// if the named embedder made them. It returns the new position. Position 0
	// visits everything, and again what changes meanwhile; one that has been
	// pruned, or that an erasure follows, gives ErrPruned.
	Follow(ctx context.Context, scope Scope, after int64, embedder string, visit func(Memory, Vectors)) (int64, error)

	// List returns memories, last stored first. Like Count, it passes over the Forgotten.
	List(ctx context.Context, scope Scope, filter Filter) ([]Memory, error)

	// Count returns the size of a scope.
	Count(ctx context.Context, scope Scope) (Counts, error)

	// Claim leases up to limit memories that wait to be embedded, all of one
	// scope, newest first. Nobody else gets them until the lease ends.
	Claim(ctx context.Context, now time.Time, lease time.Duration, limit int) (Scope, []Memory, error)

	// SaveVectors replaces these memories' vectors, ends their wait, and queues them
	// to be consolidated, unless an export brought them so. It passes over any that was
	// not claimed as it now reads.
	SaveVectors(ctx context.Context, scope Scope, embedder string, vectors map[ID]Vectors) error

	// Requeue queues every memory whose vectors another embedder made. It gives
	// ErrOtherEmbedder if it knows of a server that still makes those.
	Requeue(ctx context.Context, embedder string) error

	// Waiting counts the memories with ids from first to last that wait to be embedded.
	Waiting(ctx context.Context, scope Scope, first, last ID) (int, error)
}

// ErrOtherEmbedder keeps two servers from embedding each other's memories again and again.
var ErrOtherEmbedder = errors.New("another server on this data has another embedder; give both the same --embedder, or stop that one")

// ErrPruned tells a reader of the change log to start again from position 0.
var ErrPruned = errors.New("the change log no longer reaches back that far")

// Batch is what one transaction stores.
type Batch struct {
	Threads []Thread
	// Imported is set unless the messages were just typed. One is then skipped if
	// it repeats an erased one, in the same conversation or at about the same time.
	// A thread whose Parent is not Latest is then another program's record of a conversation,
	// and is merged with what is stored of it; or it holds that program's facts.
	Imported bool
	// Statuses change those of stored messages, unless they are Forgotten.
	Statuses map[ID]Status
	// Receipt, if set, is tied to the batch's last user message, if any. A
	// batch whose receipt is already stored is skipped, so that it can be retried.
	// If the turn may have been given something that was erased meanwhile, its
	// block is dropped, and its replies are stored as Forgotten.
	Receipt *Receipt
	// Violations and Feedback are of the receipt's turn, whose reply ends the first thread.
	// Hooks' words in them are dropped unless its message and reply are stored with their text.
	Violations []Violation
	Feedback   Feedback
}

// Thread is a run of messages, each the child of the one before. A message is
// skipped if its key is already in the conversation, or if it has no key and
// its parent already has a child with the same digest.
type Thread struct {
	// Conversation is found by id, else by key, else created.
	Conversation Conversation
	// Parent is the first message's parent: an id, zero for none, or Latest.
	Parent   ID
	Messages []Memory
}

// Latest is the parent that stands for the conversation's newest message.
const Latest ID = -1

// Appended is the result of Store.Append.
type Appended struct {
	Stored, Skipped int
	First, Last     ID // the range of ids that the messages have, stored or skipped
}

// Filter selects a page of memories.
type Filter struct {
	Kind   Kind // empty for all
	Before ID   // zero for the first page
	Limit  int
}

// Counts is the size of a scope.
type Counts struct {
	Kinds   map[Kind]int
	Waiting int // memories that wait to be embedded
}
