package merge

import "hamr/internal/memory"

// section takes one of a document. Of two documents with one name, the later stays.
func (r *Run) section(m memory.Record) bool {
	m.Conversation = r.shelf.Conversation(m.Conversation)
	conversation := m.Conversation.ID
	have := r.shelf.Get(r.ours(m.ID))
	if have.Kind == memory.Document && have.Time.Equal(m.Time) {
		if have.Status != memory.Forgotten {
			r.editions[conversation] = true
			r.update(have, &m.Memory, false)
		}
		return false
	}
	if _, decided := r.editions[conversation]; !decided {
		old := r.shelf.Newest(memory.Document, conversation)
		r.editions[conversation] = old.ID == 0 || m.Time.After(old.Time)
		for ; old.ID != 0 && r.editions[conversation]; old = r.shelf.Newest(memory.Document, conversation) {
			ids := []memory.ID{old.ID}
			r.shelf.Revise(&memory.Revision{Removed: ids, Erased: ids, Queued: []memory.Job{{Work: memory.Scrubbing}}})
		}
	}
	if !r.editions[conversation] {
		return false
	}
	if m.Parent = r.ours(m.Parent); m.Parent != 0 && m.Parent != r.last[conversation] {
		m.Parent = 0
	}
	if m.Key != "" && r.shelf.Like(&m.Memory, 0).ID != 0 {
		return false
	}
	r.add(&m, have.ID == 0)
	r.last[conversation] = m.ID
	return m.Status != memory.Forgotten
}
