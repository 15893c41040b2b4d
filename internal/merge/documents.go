package merge

import (
	"time"

	"hamr/internal/memory"
)

// section takes a section of a document, and reports whether it stored it. Of two documents with one name, the later stays.
func (r *Run) section(m memory.Record) bool {
	if have := r.shelf.Get(m.ID); have.Kind == memory.Document && have.Status == memory.Forgotten {
		return false
	}
	m.Conversation = r.shelf.Conversation(m.Conversation)
	if _, decided := r.editions[m.Conversation.ID]; !decided {
		r.editions[m.Conversation.ID] = r.prefers(&m.Memory)
	}
	if !r.editions[m.Conversation.ID] {
		return false
	}
	have := r.shelf.Get(m.ID)
	free := have.ID == 0
	if !free && have.Conversation.ID != m.Conversation.ID { // another has its id, so it has got a new one
		have = r.shelf.Like(&m.Memory, 0)
	}
	if have.Kind == memory.Document {
		r.update(have, &m.Memory, false)
		return false
	}
	r.add(&m, free)
	return true
}

// prefers reports whether to take the document that begins with a section, and removes an earlier edition of it.
func (r *Run) prefers(m *memory.Memory) bool {
	const span = time.Second // of the times of one edition's sections
	old := r.shelf.Newest(memory.Document, m.Conversation.ID)
	if old.ID == 0 {
		return true
	}
	if later := m.Time.Sub(old.Time); later < span {
		return later > -span && r.shelf.Get(m.ID).Conversation.ID == m.Conversation.ID
	}
	for ; old.ID != 0; old = r.shelf.Newest(memory.Document, m.Conversation.ID) {
		// It leaves no tombstone, since a section that has not changed comes with the same id.
		ids := []memory.ID{old.ID}
		r.shelf.Revise(&memory.Revision{Removed: ids, Erased: ids, Moved: true, Queued: []memory.Job{{Work: memory.Scrubbing}}})
	}
	return true
}
