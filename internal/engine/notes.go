package engine

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"hamr/internal/memory"
)

// notesPage is how many notes are listed at once, unless a filter says.
const notesPage = 100

// Note returns the note of a conversation or, for none, of the whole scope.
func (e *Engine) Note(ctx context.Context, scope memory.Scope, conversation, namespace, key string) (memory.Note, error) {
	n := memory.Note{Conversation: conversation, Namespace: namespace, Key: key}
	if err := n.Check(); err != nil {
		return memory.Note{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	found, _, err := e.Notes(ctx, scope, memory.NoteFilter{Conversation: conversation, Namespace: namespace, Key: key})
	if len(found) == 0 {
		return memory.Note{}, aboutNote(n, cmp.Or(err, memory.ErrNotFound))
	}
	return found[0], err
}

// Notes returns a page of notes in the order of their names, and the cursor of the next, if there is one.
func (e *Engine) Notes(ctx context.Context, scope memory.Scope, filter memory.NoteFilter) (notes []memory.Note, next string, err error) {
	var after [3]string
	filter.Conversation = e.Conversation(ctx, scope, filter.Conversation)
	if data, err := base64.RawURLEncoding.DecodeString(filter.Cursor); filter.Cursor != "" && (err != nil || json.Unmarshal(data, &after) != nil) {
		return nil, "", fmt.Errorf("%w: the cursor is not from a list of notes", ErrRefused)
	}
	limit := cmp.Or(max(filter.Limit, 0), notesPage)
	filter.Limit = limit + 1
	notes, err = e.store.Notes(ctx, scope, filter, memory.Note{Namespace: after[0], Key: after[1], Conversation: after[2]}, e.Now())
	if len(notes) > limit {
		last := notes[limit-1]
		data, _ := json.Marshal([3]string{last.Namespace, last.Key, last.Conversation}) // strings always encode
		notes, next = notes[:limit], base64.RawURLEncoding.EncodeToString(data)
	}
	return notes, next, err
}

// EachNote visits all the notes that a filter selects, a page at a time.
func (e *Engine) EachNote(ctx context.Context, scope memory.Scope, filter memory.NoteFilter, visit func(memory.Note) error) error {
	for {
		notes, next, err := e.Notes(ctx, scope, filter)
		for i := 0; i < len(notes) && err == nil; i++ {
			err = visit(notes[i])
		}
		filter.Cursor = next
		if err != nil || next == "" {
			return err
		}
	}
}

// SetNote stores a note exactly, secrets too, in the place of any with its name. The id, version and time are its to give.
func (e *Engine) SetNote(ctx context.Context, scope memory.Scope, n memory.Note, condition memory.NoteCondition) (memory.Note, error) {
	n.Time, n.Expires = e.Now().UTC().Truncate(time.Microsecond), n.Expires.UTC().Truncate(time.Microsecond)
	w, err := e.writerIn(ctx, scope)
	if err != nil {
		return memory.Note{}, err
	}
	n.Author, n.Conversation = w.author, e.Conversation(ctx, scope, n.Conversation)
	err = n.Check()
	if !n.Expires.IsZero() && (!n.Expires.After(n.Time) || n.Expires.Year() > 9998) {
		err = errors.New("the note's expiry must be in the future, and before the year 9999")
	}
	if err != nil {
		return memory.Note{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if condition.Chats && n.Conversation != "" { // there it would hide the whole scope's
		if wide, err := e.Note(ctx, scope, "", n.Namespace, n.Key); err == nil && !wide.Chat {
			return memory.Note{}, aboutNote(n, memory.ErrPrecondition)
		}
	}
	n, err = e.store.SetNote(ctx, scope, n, condition)
	if errors.Is(err, memory.ErrTooManyNotes) {
		return memory.Note{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return memory.Note{}, aboutNote(n, err)
	}
	return n, nil
}

// DeleteNote removes a note. The blocks that had it stay, and the next one says that it is gone; Forget erases those too.
func (e *Engine) DeleteNote(ctx context.Context, scope memory.Scope, conversation, namespace, key string, condition memory.NoteCondition) error {
	if err := e.May(ctx, scope, memory.Write); err != nil {
		return err
	}
	n := memory.Note{Conversation: e.Conversation(ctx, scope, conversation), Namespace: namespace, Key: key}
	return aboutNote(n, e.store.DeleteNote(ctx, scope, n, condition, e.Now()))
}

func aboutNote(n memory.Note, err error) error {
	switch {
	case err == nil:
		return nil
	case n.Conversation != "":
		return fmt.Errorf("note %.300q of conversation %.80q: %w", n.Name(), n.Conversation, err)
	}
	return fmt.Errorf("note %.300q: %w", n.Name(), err)
}
