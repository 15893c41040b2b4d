// Package merge puts memories that were made elsewhere into a scope, for a restore or a move.
// It works within the store's transaction, without an index. It keeps their ids, recognises
// what the scope has or has forgotten, and stores no reference that leads nowhere.
//
// A [Run] takes one record at a time, by its kind: messages.go, documents.go, and derived.go
// for facts, episodes and topics. Where the scope has a copy, update.go says what that gains.
package merge

import (
	"slices"
	"time"

	"hamr/internal/memory"
)

// Run takes the records of one scope, best in the order memory.ToRestore, over any number
// of transactions. It keeps some bytes for each that cannot be settled at once, and no text.
type Run struct {
	// Trusted records come from this store, whose forgetting has already dealt with them.
	Trusted bool
	// Outlived are the scope's messages that came as Forgotten, in a trusted run.
	Outlived []memory.ID

	shelf   memory.Shelf
	now     time.Time
	whole   bool      // Begin was called: facts and episodes will follow their messages
	export  memory.ID // the first id that came, which the same export has each time
	merging bool      // the scope has facts of its own
	recast  bool      // only one of the two scopes is a story

	ids      map[memory.ID]memory.ID   // ours, where it is not the record's
	altered  map[memory.ID]bool        // messages whose words here are not the record's
	last     map[memory.ID]memory.ID   // by conversation: the message that came last
	branches map[memory.ID][]branch    // by conversation
	editions map[memory.ID]bool        // by conversation: whether that document is taken
	awaited  map[memory.ID][]memory.ID // by a successor or a topic that has yet to come: those that name it
	facts    map[memory.ID]bool        // those that came, and were picked from messages
	spoiled  map[memory.ID]bool        // topics that have lost an episode on the way
}

// New returns a run that has taken nothing.
func New() *Run {
	return &Run{
		ids: map[memory.ID]memory.ID{}, altered: map[memory.ID]bool{}, last: map[memory.ID]memory.ID{}, branches: map[memory.ID][]branch{},
		editions: map[memory.ID]bool{}, awaited: map[memory.ID][]memory.ID{}, facts: map[memory.ID]bool{}, spoiled: map[memory.ID]bool{},
	}
}

// lease is how long consolidation waits for a run that has fallen silent.
const lease = 30 * time.Second

// On gives the run its next transaction.
func (r *Run) On(shelf memory.Shelf, now time.Time) {
	r.shelf, r.now = shelf, now
	if r.whole {
		shelf.Hold(lease)
	}
}

// Begin announces a whole export of a scope, which may be a story. An empty scope takes that mark.
func (r *Run) Begin(story bool) {
	r.whole, r.export, r.merging = true, 0, r.shelf.Newest(memory.Fact, 0).ID != 0
	r.shelf.Hold(lease)
	if story && !r.merging && r.shelf.Newest(memory.Message, 0).ID == 0 {
		r.shelf.Revise(&memory.Revision{Story: &story})
	}
	r.recast = story != r.shelf.Story()
}

// End lets consolidation go on. If all of the export has come, that has only to do what was left to do there.
func (r *Run) End(complete bool) {
	if complete {
		r.shelf.Settle(r.export)
		for _, ids := range r.awaited {
			for _, id := range ids {
				r.shelf.Revise(&memory.Revision{Queued: consolidating(id)})
			}
		}
	}
	r.whole, r.export, r.recast = false, 0, false
	clear(r.awaited)
	r.shelf.Hold(0)
}

// Take stores a record unless the scope has it, and reports whether it did. A record
// without an id is new to hamr, and its time may be zero for now. The error says why
// one does not fit the messages that it names.
func (r *Run) Take(record memory.Record) (stored bool, err error) {
	if r.whole && r.export == 0 {
		r.export = record.ID
	}
	if r.recast {
		record.Waits = []memory.Work{memory.Embedding, memory.Consolidating}
	} else if record.Kind == memory.Fact && r.merging {
		record.Waits = append(record.Waits, memory.Consolidating)
	}
	switch {
	case record.Status == memory.Forgotten && record.Conversation == memory.Conversation{}:
		if r.shelf.Get(record.ID).ID == 0 {
			r.shelf.Add(&record, 0)
		}
		return false, nil
	case record.Kind == memory.Message:
		return r.message(record), nil
	case record.Kind == memory.Document:
		return r.section(record), nil
	}
	return r.derived(record)
}

// ours returns the id that a record's has here.
func (r *Run) ours(id memory.ID) memory.ID {
	if ours, differs := r.ids[id]; differs {
		return ours
	}
	return id
}

// alias notes that a record's memory has another id here.
func (r *Run) alias(theirs, ours memory.ID) {
	if theirs != 0 && theirs != ours {
		r.ids[theirs] = ours
	}
}

// MaxID bounds the ids that are kept, so that a scope's counter can pass them.
const MaxID = 1 << 53

// add stores a record under its own id, if that is free and comes after its parent's.
func (r *Run) add(record *memory.Record, free bool) {
	theirs := record.ID
	if theirs != 0 && (!free || theirs <= record.Parent || theirs > MaxID) {
		record.ID = 0
		if record.Key == "" && record.Kind == memory.Message {
			record.Key = theirs.String() // sources go on naming it so
		}
	}
	if record.Time.IsZero() {
		record.Time = r.now
	}
	record.History = r.history(record.History)
	r.shelf.Add(record, r.export)
	r.alias(theirs, record.ID)
}

// history returns a record's events with the ids that they have here.
func (r *Run) history(events []memory.Event) []memory.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].By = r.ours(events[i].By)
	}
	return events
}

func consolidating(id memory.ID) []memory.Job {
	return []memory.Job{{Work: memory.Consolidating, Subject: id}}
}
