// Package archive is hamr's own export, which docs/export.md describes.
//
// [Export] writes a selection as JSON Lines (jsonl.go) or, to be read by people, as Markdown
// (markdown.go). [Restore] takes the first: it reads lines (read.go), checks each on its own
// (check.go), and hands them to the engine in batches (restore.go), where package merge joins
// them to what the scope has. A line of any kind is one type (line.go); notes.go and rules.go
// have both directions for what is no memory.
package archive

import (
	"encoding/json"
	"fmt"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// formatVersion rises only when an older hamr would misread a file.
const formatVersion = 1

// The kinds of line that are no memory.
const (
	header  memory.Kind = "hamr-export"
	user    memory.Kind = "user"
	space   memory.Kind = "space"
	trailer memory.Kind = "end"
)

// line is one of any kind. Each names its scope, so that a damaged one cannot send the next to another user.
type line struct {
	Kind    memory.Kind `json:"kind"`
	Version int         `json:"version,omitempty"`
	Several bool        `json:"several_users,omitempty"`
	Lines   int         `json:"lines,omitempty"` // from the header to the trailer, with both
	User    string      `json:"user,omitempty"`
	Space   string      `json:"space,omitempty"`

	DisplayName string                  `json:"display_name,omitempty"`
	Identities  []string                `json:"identities,omitempty"`
	Story       bool                    `json:"story,omitempty"`
	Members     map[string]memory.Right `json:"members,omitempty"` // the empty name is everybody

	Memory       id            `json:"memory,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	Unnamed      bool          `json:"unnamed,omitempty"`
	Key          string        `json:"id,omitempty"`
	Parent       id            `json:"parent,omitempty"`
	Time         time.Time     `json:"time,omitzero"`
	Status       memory.Status `json:"status,omitempty"`
	Role         memory.Role   `json:"role,omitempty"`
	Author       string        `json:"author,omitempty"`
	Name         string        `json:"name,omitempty"`
	Model        string        `json:"model,omitempty"`
	Title        string        `json:"title,omitempty"`
	Text         *string       `json:"text,omitempty"`
	Partial      bool          `json:"partial,omitempty"`
	Playing      bool          `json:"playing,omitempty"`
	Moved        bool          `json:"moved,omitempty"`
	Erased       time.Time     `json:"erased,omitzero"`
	Importance   *float64      `json:"importance,omitempty"`

	Namespace string          `json:"namespace,omitempty"`
	NoteKey   string          `json:"key,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
	Agent     bool            `json:"agent,omitempty"`

	Rule memory.RuleKind `json:"rule,omitempty"`
	Chat bool            `json:"chat,omitempty"`

	Sources   []source       `json:"sources,omitempty"`
	Claim     memory.Claim   `json:"claim,omitzero"`
	Successor id             `json:"successor,omitempty"`
	Keywords  []string       `json:"keywords,omitempty"`
	Topic     id             `json:"topic,omitempty"`
	Refined   bool           `json:"refined,omitempty"`
	Setback   memory.Setback `json:"setback,omitzero"`

	Explicit bool          `json:"explicit,omitempty"`
	Pinned   bool          `json:"pinned,omitempty"`
	Rating   *float64      `json:"rating,omitempty"`
	Votes    int           `json:"votes,omitempty"`
	Retired  bool          `json:"retired,omitempty"`
	Restored time.Time     `json:"restored,omitzero"`
	Expires  time.Time     `json:"expires,omitzero"`
	History  []event       `json:"history,omitempty"`
	Waits    []memory.Work `json:"waits,omitempty"`
}

type source struct {
	Memory id         `json:"memory"`
	Spans  [][2]int32 `json:"spans,omitempty"`
}

type event struct {
	Time time.Time `json:"time"`
	What string    `json:"what"`
	By   id        `json:"by,omitempty"`
	Was  string    `json:"was,omitempty"`
}

// id is written as the API shows it.
type id memory.ID

func (i id) MarshalText() ([]byte, error) { return []byte(memory.ID(i).String()), nil }

func (i *id) UnmarshalText(text []byte) error {
	parsed, err := memory.ParseID(string(text))
	*i = id(parsed)
	if err != nil {
		return fmt.Errorf("%.40q is not one of hamr's ids", text)
	}
	return nil
}

func lineOf(scope memory.Scope, r *memory.Record) line {
	l := line{
		Kind: r.Kind, User: scope.User, Space: scope.Space, Memory: id(r.ID), Key: r.Key, Parent: id(r.Parent), Time: r.Time, Status: r.Status,
		Role: r.Role, Author: r.Author, Name: r.Name, Model: r.Model, Title: r.Title, Partial: r.Partial, Playing: r.Playing, Moved: r.Moved, Erased: r.Erased,
		Claim: r.Claim, Successor: id(r.Successor), Keywords: r.Keywords, Topic: id(r.Topic), Refined: r.Refined, Setback: r.Setback,
		Explicit: r.Own, Agent: r.Agent, Pinned: r.Pinned, Rating: r.Rating, Votes: r.Votes, Retired: r.Retired, Restored: r.Restored, Expires: r.Expires, Waits: r.Waits,
	}
	if r.Status != memory.Forgotten {
		l.Text, l.Importance = &r.Text, &r.Importance
	}
	if r.Conversation.ID != 0 {
		l.Conversation, l.Unnamed = r.AsSource().Names.Conversation, r.Conversation.Key == ""
	}
	for _, s := range r.Sources {
		out := source{Memory: id(s.Message)}
		for _, span := range s.Spans {
			out.Spans = append(out.Spans, [2]int32{span.Start, span.End})
		}
		l.Sources = append(l.Sources, out)
	}
	for _, e := range r.History {
		l.History = append(l.History, event{e.Time, e.What, id(e.By), e.Was})
	}
	return l
}

// record returns the memory of a line that has been checked. Fields that its kind does not have are passed over.
func (l *line) record() memory.Record {
	r := memory.Record{Waits: l.Waits, Memory: memory.Memory{
		ID: memory.ID(l.Memory), Kind: l.Kind, Text: *l.Text, Time: l.Time, Status: l.Status, Importance: *l.Importance, Expires: l.Expires,
		Facets: memory.Facets{Author: l.Author, Pinned: l.Pinned, Rating: l.Rating, Votes: l.Votes},
	}}
	for _, e := range l.History {
		r.History = append(r.History, memory.Event{Time: e.Time, What: e.What, By: memory.ID(e.By), Was: e.Was})
	}
	switch l.Kind {
	case memory.Message:
		r.Conversation.Key, r.Key, r.Parent, r.Erased, r.Title = l.Conversation, l.Key, memory.ID(l.Parent), l.Erased, l.Title
		r.Role, r.Name, r.Model, r.Partial = l.Role, l.Name, l.Model, l.Partial
		if l.Unnamed {
			ours, _ := memory.ParseID(l.Conversation)
			r.Conversation = memory.Conversation{ID: ours}
		}
	case memory.Document:
		r.Title, r.Name = l.Title, l.Name
		if l.Status != memory.Forgotten {
			r.Conversation.Key = l.Conversation
		}
	case memory.Fact:
		r.Role, r.Name, r.Claim, r.Successor, r.Own = l.Role, l.Name, l.Claim, memory.ID(l.Successor), l.Explicit
		r.Agent = l.Agent && l.Explicit && len(l.Sources) == 0
		r.Retired, r.Restored, r.Refined, r.Setback = l.Retired, l.Restored, l.Refined, l.Setback
	case memory.Episode:
		r.Title, r.Keywords, r.Topic, r.Refined, r.Setback = l.Title, l.Keywords, memory.ID(l.Topic), l.Refined, l.Setback
	default:
		r.Title = l.Title
	}
	if l.Status == memory.Forgotten {
		r.Forget(l.Erased)
	} else if l.Kind != memory.Message && l.Kind != memory.Document {
		for _, s := range l.Sources {
			in := memory.Source{Message: memory.ID(s.Memory)}
			for _, span := range s.Spans {
				in.Spans = append(in.Spans, lang.Span{Start: span[0], End: span[1]})
			}
			r.Sources = append(r.Sources, in)
		}
	}
	r.Playing, r.Moved = l.Playing && l.Kind == memory.Message, l.Moved && l.Kind == memory.Message && l.Status == memory.Forgotten
	return r
}
