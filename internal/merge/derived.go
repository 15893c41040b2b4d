package merge

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// derived takes a fact, an episode or a topic. What cannot be taken is made again from its messages.
func (r *Run) derived(m memory.Record) (stored bool, err error) {
	theirs, given := m.ID, len(m.Sources)
	ids := m.Origins()[1:]
	for i, id := range ids {
		ids[i] = r.ours(id)
	}
	err = r.source(&m.Memory)
	intact := err == nil && len(m.Sources) == given
	same := r.shelf.Get(r.ours(m.ID))
	free := same.ID == 0
	if same.Kind != m.Kind || m.Own && given == 0 && !same.Time.Equal(m.Time) { // another has its id
		same = memory.Memory{}
	}
	have, sole := r.counterpart(&m.Memory, same)
	switch {
	case err != nil || same.Status == memory.Forgotten || have.Status == memory.Forgotten || have.ID != 0 && theirs == 0:
	case have.ID != 0:
		r.noteFact(&have)
		r.alias(theirs, have.ID)
		r.arrive(theirs, have)
		if r.update(have, &m.Memory, intact && sole) && intact {
			return false, nil
		}
	case !intact:
	case m.Kind == memory.Fact && r.recast && !m.Marked():
	case m.Kind == memory.Topic && (r.spoiled[theirs] || len(r.awaited[theirs]) == 0):
	default:
		next := *link(&m.Memory)
		*link(&m.Memory) = r.linked(&m.Memory)
		r.add(&m, free)
		if next != 0 && *link(&m.Memory) == 0 && next != theirs {
			r.awaited[next] = append(r.awaited[next], m.ID)
		}
		r.noteFact(&m.Memory)
		r.arrive(theirs, m.Memory)
		return true, nil
	}
	r.shelf.Unsettle(ids...)
	if m.Topic != 0 {
		r.spoiled[m.Topic] = true
	}
	return false, err
}

// noteFact remembers that a fact which was picked from messages came in this run.
func (r *Run) noteFact(m *memory.Memory) {
	if m.Kind == memory.Fact && len(m.Sources) > 0 {
		r.facts[m.ID] = true
	}
}

// source leaves a record those of its sources that are here in the same words.
func (r *Run) source(m *memory.Memory) error {
	given, seen := m.Sources, map[memory.ID]bool{}
	m.Sources = nil
	for i, s := range given {
		said := r.shelf.Get(r.ours(s.Message))
		if i == 0 && m.Kind == memory.Episode {
			m.Conversation = said.Conversation
		}
		switch {
		case said.Kind != memory.Message:
			return fmt.Errorf("its source %s is no message that came before it", s.Message)
		case seen[said.ID]:
			return fmt.Errorf("it has the source %s twice", s.Message)
		case m.Kind == memory.Episode && said.Conversation.ID != m.Conversation.ID:
			return errors.New("its sources are of several conversations")
		case said.Status == memory.Forgotten || r.altered[said.ID]:
			continue
		case !areWords(s.Spans, said.Text):
			return fmt.Errorf("its spans are not words of the message %s, in their order", s.Message)
		}
		m.Sources, seen[said.ID] = append(m.Sources, said.AsSource(s.Spans...)), true
	}
	return nil
}

// areWords reports whether spans are parts of a text, in their order, and begin with something to quote.
func areWords(spans []lang.Span, text string) bool {
	var end int32
	for _, s := range spans {
		if s.Start < end || s.End <= s.Start || int(s.End) > len(text) || !utf8.ValidString(s.In(text)) {
			return false
		}
		end = s.End
	}
	return len(spans) == 0 || len(lang.Passages(lang.Clip(text[spans[0].Start:], 1000))) > 0
}

// counterpart returns what the scope has for a record, given the memory with its id, and whether it has no other.
func (r *Run) counterpart(m *memory.Memory, same memory.Memory) (have memory.Memory, sole bool) {
	switch {
	case m.Kind == memory.Topic || m.Kind == memory.Fact && same.ID != 0 && (same.Text == m.Text || len(m.Sources) == 0):
		return same, true
	case m.Own && len(m.Sources) == 0:
		return r.sameWords(*m), true
	}
	made := slices.DeleteFunc(r.shelf.MadeFrom(m.Kind, m.Sources), func(made memory.Memory) bool {
		return m.Kind == memory.Fact && !slices.ContainsFunc(m.Sources, func(s memory.Source) bool { return made.Quotes(s.Message, s.Spans[0]) })
	})
	if i := slices.IndexFunc(made, func(made memory.Memory) bool { return made.ID == same.ID }); i >= 0 {
		return made[i], len(made) == 1
	}
	// One sentence may state several facts, and those that came in this run are not this one.
	made = slices.DeleteFunc(made, func(made memory.Memory) bool { return r.facts[made.ID] })
	if len(made) == 0 {
		return memory.Memory{}, true
	}
	return made[0], len(made) == 1
}

// sameWords returns the scope's copy of an explicit fact: one with its words and its time or, if both hold, any time.
func (r *Run) sameWords(m memory.Memory) memory.Memory {
	if m.Digest == (memory.Digest{}) { // format 3 gave it none
		return memory.Memory{}
	}
	if have := r.shelf.Like(&m, 0); have.ID != 0 || !r.merging || m.Status != memory.Current {
		return have
	}
	m.Time = time.Time{}
	if have := r.shelf.Like(&m, 0); have.Status == memory.Current && have.Agent == m.Agent {
		return have
	}
	return memory.Memory{}
}

// link returns the field by which a memory names one that may come after it.
func link(m *memory.Memory) *memory.ID {
	if m.Kind == memory.Fact {
		return &m.Successor
	}
	return &m.Topic
}

// fits reports whether one memory can have another as its successor or its topic.
func fits(from, to *memory.Memory) bool {
	return to.Status != memory.Forgotten && from.ID != to.ID &&
		(from.Kind == memory.Fact && to.Kind == memory.Fact || from.Kind == memory.Episode && to.Kind == memory.Topic)
}

// linked returns the id here of a record's successor or topic, or 0 if that is not here.
func (r *Run) linked(m *memory.Memory) memory.ID {
	if id := *link(m); id != 0 {
		if to := r.shelf.Get(r.ours(id)); fits(m, &to) {
			return to.ID
		}
	}
	return 0
}

// arrive completes the links that have waited for a memory.
func (r *Run) arrive(theirs memory.ID, to memory.Memory) {
	for _, id := range r.awaited[theirs] {
		if from := r.shelf.Get(id); fits(&from, &to) && from.Status != memory.Forgotten && *link(&from) == 0 {
			*link(&from) = to.ID
			r.shelf.Revise(&memory.Revision{Put: []memory.Memory{from}})
		}
	}
	delete(r.awaited, theirs)
}
