package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/merge"
)

// Walk visits a scope's memories as they stood at one moment, after forgetting any that have expired.
func (e *Engine) Walk(ctx context.Context, scope memory.Scope, order memory.Order, visit func(memory.Record) error) error {
	now := e.Now()
	due, err := e.store.Due(ctx, now, time.Time{})
	if slices.Contains(due, scope) {
		err = e.forgetExpired(ctx, scope, now)
	}
	if err != nil {
		return err
	}
	return e.store.Walk(ctx, scope, order, visit)
}

// Scopes returns all that anything was ever stored in, in the order of their names.
func (e *Engine) Scopes(ctx context.Context, user ...string) ([]memory.Usage, error) {
	return e.store.Scopes(ctx, user...)
}

// A transaction of so many records, or bytes of text, holds up a chat's commit only briefly.
const (
	RestoreRecords = 200
	RestoreBytes   = 1 << 20
)

// Restoring puts records into one scope. It loads no index.
type Restoring struct {
	e     *Engine
	scope memory.Scope
	run   *merge.Run
}

// Restore returns one that has stored nothing yet.
func (e *Engine) Restore(scope memory.Scope) *Restoring { return &Restoring{e, scope, merge.New()} }

func (r *Restoring) shelve(ctx context.Context, do func(memory.Shelf)) error {
	defer r.e.stored(r.scope)
	return r.e.store.Shelve(ctx, r.scope, func(shelf memory.Shelf) {
		r.run.On(shelf, r.e.Now().UTC().Truncate(time.Microsecond))
		do(shelf)
	})
}

// Begin announces a whole export of a scope. Consolidation waits until End, or until that falls silent.
func (r *Restoring) Begin(ctx context.Context, story bool) error {
	if err := r.e.May(ctx, r.scope, memory.Write); err != nil {
		return err
	}
	story = story && (ActorOf(ctx).Admin || r.e.May(ctx, r.scope, memory.Moderate) == nil)
	return r.shelve(ctx, func(memory.Shelf) { r.run.Begin(story) })
}

// End says whether all of the export has come.
func (r *Restoring) End(ctx context.Context, complete bool) error {
	defer r.e.embedded.notify()
	return r.shelve(ctx, func(memory.Shelf) { r.run.End(complete) })
}

// Taken is what became of a record.
type Taken struct {
	Stored  bool
	Problem error // it does not fit the messages that it names
}

// Take stores records in one transaction. Each must be well formed in itself.
func (r *Restoring) Take(ctx context.Context, records []memory.Record) ([]Taken, error) {
	w, err := r.e.writerIn(ctx, r.scope)
	if err != nil {
		return nil, err
	}
	for i := range records {
		r.attribute(ctx, w, &records[i].Memory)
		r.prepare(&records[i].Memory)
	}
	taken, held := make([]Taken, len(records)), r.scope.Shared() && !ActorOf(ctx).Admin
	return taken, r.shelve(ctx, func(shelf memory.Shelf) {
		for i, record := range records {
			if held && w.trespasses(shelf, &record.Memory) {
				taken[i].Problem = fmt.Errorf("it is, or belongs to, another member's; only an administrator can restore that into %s", w.space)
			} else {
				taken[i].Stored, taken[i].Problem = r.run.Take(record)
			}
		}
	})
}

// attribute settles whose a record is. In a shared space, one without an author is the writer's. Outside
// one, a member's is the owner's if they wrote it, and else that of a speaker with their name.
func (r *Restoring) attribute(ctx context.Context, w writer, m *memory.Memory) {
	switch shared := r.scope.Shared(); {
	case !shared && m.Author == r.scope.User:
		r.e.recast(writer{space: "@", author: m.Author}, w, m)
	case !shared && m.Author != "":
		m.Author = ""
		if m.Role == memory.Assistant {
			m.Name = ""
		}
	case !shared:
	case m.Status == memory.Forgotten: // it has no author, and its conversation may have one's name
		if !strings.Contains(m.Conversation.Key, "/") || !ActorOf(ctx).Admin {
			m.Conversation.Key = w.adopts(writer{}, m.Conversation.Key)
		}
	case m.Author == "" && (m.Name != operatorName && m.Kind != memory.Document || !ActorOf(ctx).Admin), m.Author == w.author && !ActorOf(ctx).Admin:
		w.sign(m)
		if m.Kind != memory.Document {
			m.Conversation.Key = qualified(w.author, m.Conversation.Key)
		}
	}
}

// trespasses reports whether a record is another member's, or would join or change what is.
func (w writer) trespasses(shelf memory.Shelf, m *memory.Memory) bool {
	anothers := func(m memory.Memory) bool { return m.ID != 0 && m.Status != memory.Forgotten && m.Author != w.author }
	if m.Status != memory.Forgotten && m.Author != w.author {
		return true
	}
	if m.Conversation != (memory.Conversation{}) && anothers(shelf.Newest(m.Kind, shelf.Conversation(m.Conversation).ID)) {
		return true
	}
	return slices.ContainsFunc(append(m.Origins(), m.Parent, m.Successor, m.Topic), func(id memory.ID) bool { return id > 0 && anothers(shelf.Get(id)) })
}

// prepare gives a memory its digest and a new fact its claim, and takes out secrets.
func (r *Restoring) prepare(m *memory.Memory) {
	e, said := r.e, m.Text
	switch {
	case !m.Erased.IsZero() || m.Status == memory.Forgotten: // the words that it had are not known
		m.Digest = e.digest("erased", m.ID.String())
	case m.Kind == memory.Message:
		m.Digest = e.digestOf(m.Author, m.Role, said)
	case m.Kind == memory.Document:
		m.Digest = e.sectionDigest(m.Name, said)
	case m.Own:
		m.Digest = e.digestOf(m.Author, memory.Role(m.Kind), said)
	}
	m.Text, m.Title = e.redact(said), e.redact(m.Title)
	for i := range m.History {
		m.History[i].Was = e.redact(m.History[i].Was)
	}
	switch {
	case m.Kind == memory.Fact && (m.Text != said || m.ID == 0):
		m.Claim = e.Ontology.Explicit(m.Text)
	case m.Kind == memory.Message && m.Text != said && m.ID != 0:
		r.run.Alter(m.ID)
	}
}

// RestoreUser gives a user a display name, unless they have one, and links
// identities to them. One that is a user in its own right here is left alone.
func (e *Engine) RestoreUser(ctx context.Context, user, shown string, identities []string) (refused []error, err error) {
	if shown = lang.Clip(displayName(shown), maxDisplayName); shown != "" {
		err = e.store.SetProfile(ctx, user, func(p *memory.Profile) { p.DisplayName = cmp.Or(p.DisplayName, shown) })
	}
	if err != nil || len(identities) == 0 {
		return nil, err
	}
	users, err := e.Users(ctx)
	for _, name := range identities {
		i := slices.IndexFunc(users, func(u *User) bool {
			return slices.Contains(u.Identities, name) || u.Name == name && len(u.Spaces)+len(u.Identities) > 0
		})
		switch {
		case err != nil || name == user || i >= 0 && users[i].Name == user:
		case i >= 0:
			refused = append(refused, fmt.Errorf("%q leads to another memory here, and was not linked to %q", name, user))
		default:
			err = e.store.SetProfile(ctx, name, func(p *memory.Profile) { p.LinkedTo = user })
		}
	}
	return refused, err
}
