package merge

import (
	"cmp"
	"time"

	"hamr/internal/memory"
)

// branch is a message that is abandoned here and not in the record, or the other way round.
type branch struct {
	id     memory.ID
	status memory.Status
}

// message takes a message, and reports whether it stored one with a text.
func (r *Run) message(m memory.Record) bool {
	m.Conversation = r.shelf.Conversation(m.Conversation)
	conversation := m.Conversation.ID
	have, free := r.find(&m.Memory)
	if have.ID != 0 {
		r.alias(m.ID, have.ID)
		r.last[conversation] = have.ID
		r.meet(have, &m.Memory)
		return false
	}
	if !r.Trusted && m.Status != memory.Forgotten && !m.Time.IsZero() && r.shelf.Twin(&m.Memory) {
		m.Forget(m.Time)
	}
	r.rebranch(&m.Memory)
	if m.Parent == memory.Latest {
		m.Parent = r.shelf.Newest(memory.Message, conversation).ID
	}
	theirs := m.ID
	r.add(&m, free)
	if r.altered[theirs] {
		r.altered[m.ID] = true
	}
	r.last[conversation] = m.ID
	return m.Status != memory.Forgotten
}

// Alter says that the words of a message that is yet to be taken have changed, so that spans of them do not hold.
func (r *Run) Alter(message memory.ID) { r.altered[message] = true }

// find returns the scope's copy of a message, and whether its id is free. It gives the message its parent here.
func (r *Run) find(m *memory.Memory) (have memory.Memory, free bool) {
	last := r.last[m.Conversation.ID]
	if m.ID == 0 { // a second run meets the lines of the first in their order
		m.Parent = memory.Latest
		return r.shelf.Like(m, last), false
	}
	same := r.shelf.Get(m.ID)
	if same.Kind == memory.Message && same.Conversation.ID == m.Conversation.ID && same.Time.Equal(m.Time) && same.Role == m.Role {
		return same, false
	}
	m.Parent = r.ours(m.Parent)
	if m.Parent != 0 && m.Parent != last {
		if parent := r.shelf.Get(m.Parent); parent.Kind != memory.Message || parent.Conversation.ID != m.Conversation.ID {
			m.Parent = last // its line was damaged
		}
	}
	probe := *m
	probe.Key = cmp.Or(m.Key, m.ID.String())
	have = r.shelf.Like(&probe, 0)
	if have.ID == 0 && m.Key == "" {
		probe.Key, probe.Time = "", time.Time{}
		have = r.shelf.Like(&probe, m.Parent)
	}
	if have.Kind != memory.Message {
		have = memory.Memory{}
	}
	return have, same.ID == 0
}

// meet takes what a record adds to the scope's copy of it.
func (r *Run) meet(have memory.Memory, m *memory.Memory) {
	switch {
	case m.ID == 0 || m.Moved:
		return
	case have.Moved && r.Trusted: // it comes back
		back := *m
		back.ID, back.Conversation, back.Parent, back.Key, back.History = have.ID, have.Conversation, have.Parent, have.Key, r.history(m.History)
		r.shelf.Revise(&memory.Revision{Put: []memory.Memory{back}, Erased: []memory.ID{have.ID}}) // indexes read it anew
		return
	case have.Status == memory.Forgotten:
		return
	case m.Status == memory.Forgotten && r.Trusted:
		r.Outlived = append(r.Outlived, have.ID)
	case m.Status != memory.Forgotten && have.Recallable() != m.Recallable():
		r.branches[have.Conversation.ID] = append(r.branches[have.Conversation.ID], branch{have.ID, m.Status})
	}
	if have.Text != m.Text || r.altered[m.ID] {
		r.altered[have.ID] = true
	}
	r.update(have, m, false)
}

// rebranch takes the records' word for which branches hold, once they have a later message than the scope.
func (r *Run) rebranch(m *memory.Memory) {
	branches := r.branches[m.Conversation.ID]
	if len(branches) == 0 || m.Time.Before(r.shelf.Newest(memory.Message, m.Conversation.ID).Time) {
		return
	}
	delete(r.branches, m.Conversation.ID)
	for _, b := range branches {
		if have := r.shelf.Get(b.id); have.ID != 0 && have.Status != memory.Forgotten {
			have.Status = b.status
			r.shelf.Revise(&memory.Revision{Put: []memory.Memory{have}, Queued: consolidating(b.id)})
		}
	}
}
