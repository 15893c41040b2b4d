package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

type allNotesInput struct {
	NoteQuery
	Namespace string `query:"namespace" doc:"Only this one"`
}

func (a *api) allNotes(ctx context.Context, in *allNotesInput) (*body[Notes], error) {
	return a.notes(ctx, in.Namespace, in.NoteQuery)
}

type namespaceNotesInput struct {
	NoteQuery
	Namespace string `path:"namespace" doc:"Only this one"`
}

func (a *api) namespaceNotes(ctx context.Context, in *namespaceNotesInput) (*body[Notes], error) {
	return a.notes(ctx, in.Namespace, in.NoteQuery)
}

// Note is a note as the API and the command line show it.
type Note struct {
	ID           string          `json:"id" doc:"It stays while the key exists. Give it to /forget to erase the note's past too"`
	Namespace    string          `json:"namespace" doc:"The first part of its name"`
	Key          string          `json:"key" doc:"The second part of its name"`
	Value        json.RawMessage `json:"value" doc:"Any JSON value"`
	Text         string          `json:"text" doc:"The value as a block has it: a string itself, and else its JSON"`
	Conversation string          `json:"conversation,omitempty" doc:"Absent if the note holds for the whole scope"`
	Version      string          `json:"version" doc:"The ETag, without its quotation marks"`
	Agent        bool            `json:"agent,omitempty" doc:"An agent wrote it"`
	Chat         bool            `json:"chat,omitempty" doc:"A chat's command or model wrote it"`
	Author       string          `json:"author,omitempty" doc:"In a shared space, the user who set it last"`
	Time         time.Time       `json:"time" doc:"When it was last set"`
	Expires      time.Time       `json:"expires,omitzero" doc:"When it is deleted"`
}

// ShowNote returns a note in the API's shape.
func ShowNote(n memory.Note) Note {
	return Note{n.ID.String(), n.Namespace, n.Key, n.Raw(), n.Value, n.Conversation, n.Version, n.Agent, n.Chat, n.Author, n.Time, n.Expires}
}

// Notes is a page of them.
type Notes struct {
	Notes []Note `json:"notes" nullable:"false" doc:"In the order of namespace, key and conversation"`
	Next  string `json:"next" doc:"The cursor of the next page; empty on the last"`
}

// NoteHolder says whose notes are meant.
type NoteHolder struct {
	Conversation string `query:"conversation" doc:"As sources name it; by default the note is the whole scope's"`
	Header       string `header:"X-Hamr-Conversation" doc:"Stands in for the parameter"`
}

func (h NoteHolder) conversation() string { return cmp.Or(h.Conversation, h.Header) }

// NoteQuery selects a page of notes.
type NoteQuery struct {
	NoteHolder
	Paging
	Prefix string `query:"prefix" doc:"Of the keys"`
	All    bool   `query:"all" doc:"The whole scope's notes, and every conversation's"`
}

func (a *api) notes(ctx context.Context, namespace string, q NoteQuery) (*body[Notes], error) {
	found, next, err := a.engine.Notes(ctx, access.Scope(ctx), memory.NoteFilter{
		Conversation: q.conversation(), Everywhere: q.All, Namespace: namespace, Prefix: q.Prefix, Cursor: q.Cursor, Limit: q.paging().Limit,
	})
	return answer(ctx, a, Notes{each(found, ShowNote), next}, err)
}

// NamedNote is a note's address, with the conditions of RFC 9110.
type NamedNote struct {
	NoteHolder
	Namespace   string `path:"namespace" doc:"The first part of the name"`
	Key         string `path:"key" doc:"Percent-encoded, its slashes too"`
	IfMatch     string `header:"If-Match" doc:"Go on only if the note has one of these ETags; * for any"`
	IfNoneMatch string `header:"If-None-Match" doc:"Go on only if the note has none of these ETags; * if it must not exist"`
}

// lists reports whether a header names a stored note.
func lists(header string, n memory.Note) bool {
	return n.ID != 0 && slices.ContainsFunc(strings.Split(header, ","), func(tag string) bool {
		tag = strings.TrimSpace(tag)
		return tag == "*" || strings.Trim(tag, `"`) == n.Version
	})
}

// condition turns the headers into what the store can check as it writes.
func (a *api) condition(ctx context.Context, in *NamedNote) (memory.NoteCondition, error) {
	if in.IfMatch+in.IfNoneMatch == "" {
		return memory.NoteCondition{}, nil
	}
	n, err := a.engine.Note(ctx, access.Scope(ctx), in.conversation(), in.Namespace, in.Key)
	switch {
	case err != nil && !errors.Is(err, memory.ErrNotFound):
		return memory.NoteCondition{}, err
	case in.IfMatch != "" && !lists(in.IfMatch, n) || lists(in.IfNoneMatch, n):
		return memory.NoteCondition{}, memory.ErrPrecondition
	case in.IfMatch == "*" && in.IfNoneMatch == "":
		return memory.NoteCondition{Present: true}, nil
	}
	return memory.NoteCondition{Version: n.Version, Absent: n.ID == 0}, nil
}

type taggedNote struct {
	ETag string `header:"ETag" doc:"Its version, for If-Match"`
	Body Note
}

func (a *api) tagged(ctx context.Context, n memory.Note, err error) (*taggedNote, error) {
	if err != nil {
		return nil, a.noteProblem(ctx, err)
	}
	return &taggedNote{`"` + n.Version + `"`, ShowNote(n)}, nil
}

func (a *api) noteProblem(ctx context.Context, err error) error {
	if errors.Is(err, memory.ErrPrecondition) {
		return newProblem(http.StatusPreconditionFailed, "the note is not as If-Match or If-None-Match requires, and nothing was changed; get it again")
	}
	return a.problem(ctx, err)
}

func (a *api) note(ctx context.Context, in *NamedNote) (*taggedNote, error) {
	n, err := a.engine.Note(ctx, access.Scope(ctx), in.conversation(), in.Namespace, in.Key)
	switch {
	case err == nil && in.IfMatch != "" && !lists(in.IfMatch, n):
		err = memory.ErrPrecondition
	case lists(in.IfNoneMatch, n):
		return nil, huma.ErrorWithHeaders(huma.Status304NotModified(), http.Header{"Etag": {`"` + n.Version + `"`}})
	}
	return a.tagged(ctx, n, err)
}

type noteInput struct {
	NamedNote
	Body struct {
		Value   json.RawMessage `json:"value" doc:"Any JSON value"`
		Expires time.Time       `json:"expires,omitzero" doc:"When it is deleted; by default, never"`
		TTL     float64         `json:"ttl,omitempty" exclusiveMinimum:"0" maximum:"3e9" doc:"The same, in seconds from now"`
	}
}

func (a *api) setNote(ctx context.Context, in *noteInput) (*taggedNote, error) {
	n := memory.Note{Conversation: in.conversation(), Namespace: in.Namespace, Key: in.Key, Expires: in.Body.Expires}
	n.SetRaw(bytes.TrimSpace(in.Body.Value))
	switch ttl := in.Body.TTL; {
	case len(n.Value) > memory.MaxNoteValueBytes:
		return nil, newProblem(http.StatusRequestEntityTooLarge, n.Check().Error())
	case ttl > 0 && !n.Expires.IsZero():
		return nil, a.problem(ctx, fmt.Errorf("%w: give expires or ttl, not both", engine.ErrRefused))
	case ttl > 0:
		n.Expires = a.engine.Now().Add(time.Duration(ttl * float64(time.Second)))
	}
	condition, err := a.condition(ctx, &in.NamedNote)
	if err == nil {
		n, err = a.engine.SetNote(ctx, access.Scope(ctx), n, condition)
	}
	return a.tagged(ctx, n, err)
}

func (a *api) deleteNote(ctx context.Context, in *NamedNote) (*struct{}, error) {
	condition, err := a.condition(ctx, in)
	if err == nil {
		err = a.engine.DeleteNote(ctx, access.Scope(ctx), in.conversation(), in.Namespace, in.Key, condition)
	}
	if err != nil {
		return nil, a.noteProblem(ctx, err)
	}
	return &struct{}{}, nil
}
