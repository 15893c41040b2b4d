package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Place is where a note is kept.
type Place struct {
	Namespace    string `json:"namespace,omitempty" jsonschema:"Optional: a group of notes"`
	Conversation string `json:"conversation,omitempty" jsonschema:"Optional: a conversation's id, for notes that hold only there"`
}

// note names one. Without a namespace, a key is read as blocks write it: KEY or NAMESPACE/KEY.
func (p Place) note(key string) memory.Note {
	n := memory.Note{Conversation: p.Conversation, Namespace: p.Namespace, Key: key}
	if n.Namespace == "" {
		n.Namespace, n.Key = memory.SplitNoteName(key)
	}
	return n
}

// Note is a note as an agent is given it.
type Note struct {
	Namespace string `json:"namespace"`
	Key       string `json:"key"`
	Value     string `json:"value"`
	Cut       bool   `json:"cut,omitempty" jsonschema:"The value is only the start of a long one"`
	Version   string `json:"version"`
	By        string `json:"by" jsonschema:"user or agent"`
	Expires   string `json:"expires,omitempty"`
}

// show returns a note with up to so many bytes of its value.
func show(n memory.Note, bytes int) Note {
	shown := Note{Namespace: n.Namespace, Key: n.Key, Value: lang.Clip(n.Value, bytes), Cut: len(n.Value) > bytes, Version: n.Version, By: "user"}
	if n.Agent {
		shown.By = "agent"
	}
	if !n.Expires.IsZero() {
		shown.Expires = n.Expires.UTC().Format(time.RFC3339)
	}
	return shown
}

func (n Note) String() string {
	about := []string{"version " + n.Version, "set by the " + n.By}
	if n.Namespace != memory.DefaultNamespace {
		about = append(about, "namespace "+n.Namespace)
	}
	if n.Expires != "" {
		about = append(about, "expires "+n.Expires)
	}
	if n.Cut {
		about = append(about, "cut short: get_notes with its key gives all of it")
	}
	return fmt.Sprintf("%s = %q (%s)", n.Key, n.Value, strings.Join(about, ", "))
}

// Notes is what GetNotes answers.
type Notes struct {
	Notes []Note `json:"notes"`
	Next  string `json:"next,omitempty" jsonschema:"The cursor of the next page"`
}

func (r Notes) String() string {
	var lines []string
	for _, n := range r.Notes {
		lines = append(lines, n.String())
	}
	if r.Next != "" {
		lines = append(lines, fmt.Sprintf("There are more: call again with cursor %q.", r.Next))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There is no such note.")
}

// GetNotesInput is what GetNotes takes.
type GetNotesInput struct {
	Key    string `json:"key,omitempty" jsonschema:"The key of one note"`
	Prefix string `json:"prefix,omitempty" jsonschema:"The start of the keys to list"`
	Cursor string `json:"cursor,omitempty" jsonschema:"To go on with a long list: the cursor that it ended with"`
	Place
}

// GetNotes returns one note whole, or a page of notes with the starts of their values. A list is of every namespace, unless one is named.
func (a Agent) GetNotes(ctx context.Context, in GetNotesInput) (Notes, error) {
	filter, bytes := memory.NoteFilter{Conversation: in.Conversation, Namespace: in.Namespace, Prefix: in.Prefix, Cursor: in.Cursor, Limit: maxResults}, 200
	if n := in.note(in.Key); in.Key != "" {
		filter, bytes = memory.NoteFilter{Conversation: n.Conversation, Namespace: n.Namespace, Key: n.Key}, memory.MaxNoteValueBytes
	}
	notes, next, err := a.Engine.Notes(ctx, a.Scope, filter)
	r := Notes{[]Note{}, next}
	for _, n := range notes {
		r.Notes = append(r.Notes, show(n, bytes))
	}
	return r, err
}

// SetNoteInput is what SetNote takes.
type SetNoteInput struct {
	Key       string `json:"key" jsonschema:"The note's name, such as hp"`
	Value     string `json:"value" jsonschema:"Any text, up to 64 KiB. Write a number in quotes"`
	IfVersion string `json:"if_version,omitempty" jsonschema:"Optional: set it only if it still has this version, from get_notes"`
	IfAbsent  bool   `json:"if_absent,omitempty" jsonschema:"Optional: set it only if it does not exist"`
	ExpiresIn int64  `json:"expires_in,omitempty" jsonschema:"Optional: the seconds after which it is deleted"`
	Place
}

// SetNote stores a note as an agent's.
func (a Agent) SetNote(ctx context.Context, in SetNoteInput) (Note, error) {
	const century = 100 * 365 * 86400
	n := in.note(in.Key)
	n.Value, n.Agent, n.Chat = in.Value, true, a.InChat
	if err := a.admit(ctx, access.Stores, len(n.Key)+len(n.Value)); err != nil {
		return Note{}, err
	}
	if n.Conversation != "" && !a.ForgetAll { // there it would hide the user's
		if wide, err := a.Engine.Note(ctx, a.Scope, "", n.Namespace, n.Key); err == nil && !wide.Agent {
			return Note{}, a.explain(ctx, wide, memory.ErrPrecondition)
		}
	}
	switch {
	case in.ExpiresIn < 0 || in.ExpiresIn > century:
		return Note{}, errors.New("expires_in must be between a second and 100 years; leave it out to keep the note")
	case in.IfAbsent && in.IfVersion != "":
		return Note{}, errors.New("give if_version or if_absent, and not both")
	case in.ExpiresIn > 0:
		n.Expires = a.Engine.Now().Add(time.Duration(in.ExpiresIn) * time.Second)
	}
	condition := memory.NoteCondition{Version: in.IfVersion, Absent: in.IfAbsent, Agents: !a.ForgetAll, Chats: a.InChat && a.Caller.FrontEnd()}
	stored, err := a.Engine.SetNote(ctx, a.Scope, n, condition)
	if condition.Chats && errors.Is(err, memory.ErrPrecondition) {
		return Note{}, fmt.Errorf("nothing was changed: the note %q is not yours to change; use another key", n.Name())
	}
	return show(stored, 200), a.explain(ctx, n, err)
}

// DeleteNoteInput is what DeleteNote takes.
type DeleteNoteInput struct {
	Key       string `json:"key" jsonschema:"The note's name"`
	IfVersion string `json:"if_version,omitempty" jsonschema:"Optional: delete it only if it still has this version, from get_notes"`
	Place
}

// DeleteNote removes a note, if agents may.
func (a Agent) DeleteNote(ctx context.Context, in DeleteNoteInput) (Reply, error) {
	n := in.note(in.Key)
	if err := a.admit(ctx, access.Changes, 0); err != nil {
		return Reply{}, err
	}
	err := a.Engine.DeleteNote(ctx, a.Scope, n.Conversation, n.Namespace, n.Key, memory.NoteCondition{Version: in.IfVersion, Agents: !a.ForgetAll})
	return Reply{Message: fmt.Sprintf("Deleted the note %s.", in.Key)}, a.explain(ctx, n, err)
}

// explain says which condition a write did not meet, and what to do about it.
func (a Agent) explain(ctx context.Context, n memory.Note, err error) error {
	if !errors.Is(err, memory.ErrPrecondition) && !errors.Is(err, memory.ErrNotFound) {
		return err
	}
	switch now, err := a.Engine.Note(ctx, a.Scope, n.Conversation, n.Namespace, n.Key); {
	case errors.Is(err, memory.ErrNotFound):
		return fmt.Errorf("nothing was changed: there is no note %q; get_notes lists those that exist", n.Name())
	case err != nil:
		return err
	case !now.Agent && !a.ForgetAll:
		return fmt.Errorf("nothing was changed: the user set the note %q, and only they can change it; use another key, or ask them", n.Name())
	default:
		return fmt.Errorf("nothing was changed: the note is now %s; start again from that", show(now, 200))
	}
}
