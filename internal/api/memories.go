package api

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Memory is a memory as the API and the command line show it.
type Memory struct {
	ID      string        `json:"id" doc:"Unique in its scope"`
	Kind    memory.Kind   `json:"kind" doc:"message, episode, fact, topic or document; more may follow"`
	Text    string        `json:"text" doc:"Its words"`
	Time    time.Time     `json:"time" doc:"When it was said or stated"`
	Status  memory.Status `json:"status" doc:"current, outdated, abandoned or rejected; more may follow"`
	Sources []Source      `json:"sources" nullable:"false" doc:"The messages that it was made from, by your own ids if you gave any. A message is its own, an explicit fact has none, and a topic's open its latest 20 episodes"`
	Role    memory.Role   `json:"role,omitempty" doc:"user or assistant"`
	Name    string        `json:"name,omitempty" doc:"The speaker, if one was named; a section's title and headings"`
	Author  string        `json:"author,omitempty" doc:"In a shared space, the user who wrote it, or whose chat or agent did"`
	Model   string        `json:"model,omitempty" doc:"The model that the chat was with"`
	Partial bool          `json:"partial,omitempty" doc:"A reply that was cut off"`

	Importance float64      `json:"importance" doc:"From 0 to 1, as it is now; 0.5 is neutral"`
	Pinned     bool         `json:"pinned" doc:"It is in every chat's block"`
	Expires    time.Time    `json:"expires,omitzero" doc:"When it will be forgotten"`
	Title      string       `json:"title,omitempty" doc:"An episode's, a topic's or a document's; on its first message, an imported conversation's"`
	Topic      string       `json:"topic,omitempty" doc:"The id of an episode's topic"`
	Claim      memory.Claim `json:"claim,omitzero" doc:"What a fact says"`
	Successor  string       `json:"successor,omitempty" doc:"The id of the fact that replaced this one"`
	Explicit   bool         `json:"explicit,omitempty" doc:"The fact's text is the owner's"`
	Agent      bool         `json:"agent,omitempty" doc:"The fact's text is an agent's"`
	Imported   bool         `json:"imported,omitempty" doc:"The fact is another program's saved memory"`
	Refined    bool         `json:"refined,omitempty" doc:"The memory model has rewritten or confirmed it"`
}

// Source names a message, by the caller's own ids if it gave any.
type Source struct {
	memory.Names
	Qualified string `json:"qualified,omitempty" doc:"In a shared space, the name by which any member can ask for the conversation"`
}

func sourceOf(author string, names memory.Names) Source {
	if own, found := strings.CutPrefix(names.Conversation, author+"/"); found && author != "" {
		return Source{memory.Names{Conversation: own, Message: names.Message}, names.Conversation}
	}
	return Source{Names: names}
}

// Show returns a memory in the API's shape.
func Show(m *memory.Memory, now time.Time) Memory {
	out := Memory{
		ID: m.ID.String(), Kind: m.Kind, Text: m.Text, Time: m.Time, Status: m.Status, Sources: []Source{},
		Role: m.Role, Name: m.Name, Author: m.Author, Model: m.Model, Partial: m.Partial,
		Importance: math.Round(m.Weight(now)*1000) / 1000, Pinned: m.Pinned, Expires: m.Expires.UTC(), Title: m.Title, Topic: idOrNone(m.Topic),
		Claim: m.Claim, Successor: idOrNone(m.Successor), Explicit: m.Own && !m.Agent, Agent: m.Agent, Refined: m.Refined,
		Imported: len(m.History) > 0 && m.History[0].What == memory.Imported,
	}
	if m.Agent {
		out.Role = "agent"
	} else if m.Author != "" && m.Role == memory.Assistant {
		out.Name = m.Speaker()
	}
	if m.Kind == memory.Message || m.Kind == memory.Document {
		out.Sources = append(out.Sources, sourceOf(m.Author, m.AsSource().Names))
	}
	for _, s := range m.Sources {
		out.Sources = append(out.Sources, sourceOf(m.Author, s.Names))
	}
	return out
}

func idOrNone(id memory.ID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}

type listInput struct {
	Kind   memory.Kind `query:"kind" enum:"message,episode,fact,topic,document" doc:"Only this kind"`
	Limit  int         `query:"limit" minimum:"1" default:"100" doc:"A page holds 1000 at most"`
	Cursor string      `query:"cursor" doc:"The next of the page before"`
}

type page struct {
	Memories []Memory `json:"memories" nullable:"false" doc:"Last stored first"`
	Next     string   `json:"next" doc:"The cursor of the next page; empty on the last"`
}

const maxPage = 1000

func (a *api) list(ctx context.Context, in *listInput) (*body[page], error) {
	limit := min(in.Limit, maxPage)
	filter := memory.Filter{Kind: in.Kind, Limit: limit + 1}
	var err error
	if in.Cursor != "" {
		if filter.Before, err = memory.ParseID(in.Cursor); err != nil {
			return nil, invalid(http.StatusUnprocessableEntity, "query.cursor", "not the next of an earlier page")
		}
	}
	found, err := a.engine.List(ctx, access.Scope(ctx), filter)
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	out := page{Memories: []Memory{}}
	if len(found) > limit {
		found, out.Next = found[:limit], found[limit-1].ID.String()
	}
	for _, m := range found {
		out.Memories = append(out.Memories, Show(&m, a.engine.Now()))
	}
	return &body[page]{out}, nil
}

// Named is the id in a path.
type Named struct {
	ID string `path:"id" doc:"A memory's id"`
}

// with calls do with the memory's id, and says whose it is not if it fails.
func (n Named) with(ctx context.Context, do func(memory.Scope, memory.ID) error) error {
	scope := access.Scope(ctx)
	id, err := memory.ParseID(n.ID)
	if err != nil {
		err = memory.ErrNotFound
	} else {
		err = do(scope, id)
	}
	if errors.Is(err, memory.ErrNotFound) {
		return fmt.Errorf("memory %.40q of %s: %w", n.ID, scope.Describe(), memory.ErrNotFound)
	}
	return err
}

// Detailed is a memory with its history.
type Detailed struct {
	Memory
	History []event `json:"history" nullable:"false" doc:"The latest 50 events, oldest first"`
	Quotes  []quote `json:"quotes" nullable:"false" doc:"The words that a fact or an episode was made from"`
}

type event struct {
	Time time.Time `json:"time" doc:"When it happened"`
	What string    `json:"what" doc:"Such as stated, repeated, replaced, restored, edited or pinned"`
	By   string    `json:"by,omitempty" doc:"The id of the memory that caused it"`
	Was  string    `json:"was,omitempty" doc:"The text before an edit"`
}

type quote struct {
	Memory       string    `json:"memory" doc:"The message's id"`
	Conversation string    `json:"conversation" doc:"As sources name it"`
	Time         time.Time `json:"time" doc:"When it was said"`
	Speaker      string    `json:"speaker" doc:"The speaker's name, or else the role"`
	Text         string    `json:"text" doc:"The quoted words"`
}

// Detail returns a memory in the API's shape, with its history and its quotes.
func Detail(ctx context.Context, e *engine.Engine, scope memory.Scope, m *memory.Memory) (Detailed, error) {
	quotes, err := e.Quotes(ctx, scope, m)
	return Detailed{
		Show(m, e.Now()),
		each(m.History, func(e memory.Event) event { return event{e.Time, e.What, idOrNone(e.By), e.Was} }),
		each(quotes, func(q engine.Quote) quote {
			return quote{q.Message.ID.String(), q.Message.AsSource().Names.Conversation, q.Message.Time, q.Message.Speaker(), q.Text}
		}),
	}, err
}

func (a *api) detail(ctx context.Context, m *memory.Memory, err error) (*body[Detailed], error) {
	var out Detailed
	if err == nil {
		out, err = Detail(ctx, a.engine, access.Scope(ctx), m)
	}
	return answer(ctx, a, out, err)
}

func (a *api) get(ctx context.Context, in *Named) (*body[Detailed], error) {
	var m memory.Memory
	err := in.with(ctx, func(scope memory.Scope, id memory.ID) (err error) {
		m, err = a.engine.Get(ctx, scope, id)
		return err
	})
	return a.detail(ctx, &m, err)
}

// Marks are what the owner can set on any memory.
type Marks struct {
	Pinned     *bool    `json:"pinned,omitempty" doc:"A pinned memory is in every chat's block"`
	Importance *float64 `json:"importance,omitempty" minimum:"0" maximum:"1" doc:"In place of what was learned"`
	Expires    *string  `json:"expires,omitempty" doc:"When to forget it, in RFC 3339; empty for never"`
}

func (m Marks) amendment() (engine.Amendment, error) {
	a := engine.Amendment{Pinned: m.Pinned, Importance: m.Importance}
	if m.Expires == nil {
		return a, nil
	}
	a.Expires = new(time.Time)
	if *m.Expires != "" && a.Expires.UnmarshalText([]byte(*m.Expires)) != nil {
		return a, invalid(http.StatusUnprocessableEntity, "body.expires", "expected a time in RFC 3339, or an empty string for never")
	}
	return a, checkTime("body.expires", *a.Expires)
}

type newFact struct {
	Text string `json:"text" minLength:"1" doc:"The fact, of up to 2000 bytes"`
	Marks
}

func (a *api) remember(ctx context.Context, in *body[newFact]) (*body[Detailed], error) {
	marks, err := in.Body.amendment()
	if err != nil {
		return nil, err
	}
	m, err := a.engine.Remember(ctx, access.Scope(ctx), in.Body.Text, marks)
	return a.detail(ctx, &m, err)
}

type amendInput struct {
	Named
	Body struct {
		Text    *string        `json:"text,omitempty" doc:"Only a fact's can change"`
		Status  *memory.Status `json:"status,omitempty" enum:"current,outdated" doc:"Restores or retires a fact"`
		Helpful *bool          `json:"helpful,omitempty" doc:"Raises or lowers its importance by 0.1"`
		Marks
	}
}

func (a *api) amend(ctx context.Context, in *amendInput) (*body[Detailed], error) {
	change, err := in.Body.amendment()
	if err != nil {
		return nil, err
	}
	change.Text, change.Status, change.Helpful = in.Body.Text, in.Body.Status, in.Body.Helpful
	var m memory.Memory
	err = in.with(ctx, func(scope memory.Scope, id memory.ID) (err error) {
		m, err = a.engine.Amend(ctx, scope, id, change)
		return err
	})
	return a.detail(ctx, &m, err)
}
