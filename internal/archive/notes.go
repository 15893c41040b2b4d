package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hamr/internal/memory"
	"hamr/internal/merge"
)

var everyNote = memory.NoteFilter{Everywhere: true}

func noteLine(scope memory.Scope, n *memory.Note) line {
	return line{
		Kind: memory.NoteKind, User: scope.User, Space: scope.Space, Memory: id(n.ID), Conversation: n.Conversation, Time: n.Time, Expires: n.Expires,
		Namespace: n.Namespace, NoteKey: n.Key, Value: n.Raw(), Agent: n.Agent, Chat: n.Chat, Author: n.Author,
	}
}

// isNote reports whether a line is a note, and not the tombstone of one.
func (l *line) isNote() bool { return l.Kind == memory.NoteKind && l.Status != memory.Forgotten }

func (l *line) note() memory.Note {
	n := memory.Note{
		ID: memory.ID(l.Memory), Namespace: cmp.Or(l.Namespace, memory.DefaultNamespace), Key: l.NoteKey, Conversation: l.Conversation,
		Agent: l.Agent, Chat: l.Chat, Author: l.Author, Time: l.Time, Expires: l.Expires,
	}
	n.SetRaw(l.Value)
	return n
}

func (l *line) checkNote(now time.Time) error {
	switch n := l.note(); {
	case len(l.Value) == 0:
		return errors.New("it has no value")
	case l.Memory == 0 || l.Memory > merge.MaxID:
		return errors.New("it has no memory id of hamr's; only an export can bring a line of the kind note")
	default:
		if l.Time.After(now) { // or it would outlast every later change
			l.Time = now
		}
		return cmp.Or(n.Check(), l.checkTimes())
	}
}

func (x *restorer) commitNotes(ctx context.Context) error {
	if len(x.notes) == 0 {
		return nil
	}
	stored, err := x.e.RestoreNotes(ctx, x.scope, x.notes)
	if errors.Is(err, memory.ErrTooManyNotes) {
		x.problem(x.last, fmt.Errorf("the %d notes up to here were not stored: %w", len(x.notes), memory.ErrTooManyNotes))
		stored = nil
	} else if err != nil {
		return err
	}
	step := Step{Scope: x.scope, Stored: map[memory.Kind]int{}}
	for _, is := range stored {
		if is {
			step.Stored[memory.NoteKind]++
		} else {
			step.Skipped++
		}
	}
	x.notes, x.bytes = nil, 0
	x.each(step)
	return nil
}

func (m *markdown) note(n memory.Note) error {
	if m.under("Notes", n.Namespace, inline(n.Namespace)) {
		_ = m.w.WriteByte('\n')
	}
	marks := append([]string{m.format(n.Time, time.DateOnly)}, m.marks(&memory.Record{Memory: memory.Memory{Expires: n.Expires}})...)
	if n.Conversation != "" {
		marks = append(marks, "conversation "+inline(n.Conversation))
	}
	_, err := fmt.Fprintf(m.w, "- %s: %s *(%s)*\n", inline(n.Key), inline(n.Value), strings.Join(marks, ", "))
	return err
}
