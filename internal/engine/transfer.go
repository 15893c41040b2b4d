package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/merge"
)

// Walk visits a scope's memories as they stood at one moment, after forgetting any that have expired.
func (e *Engine) Walk(ctx context.Context, scope memory.Scope, order memory.Order, visit func(memory.Record) error) error {
	now := e.Now()
	due, err := e.store.Due(ctx, now, time.Time{})
	if slices.Contains(due, scope) {
		_, err = e.forget(ctx, scope, false, true, func(ix *index.Index) (Selection, error) {
			return selectWhere(ix, func(m *index.Entry) bool { return m.Expired(now) }), nil
		})
	}
	if err != nil {
		return err
	}
	return e.store.Walk(ctx, scope, order, visit)
}

// Scopes returns all that anything was ever stored in, in the order of their names.
func (e *Engine) Scopes(ctx context.Context) ([]memory.Usage, error) { return e.store.Scopes(ctx) }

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

func (r *Restoring) shelve(ctx context.Context, do func()) error {
	defer r.e.stored(r.scope)
	return r.e.store.Shelve(ctx, r.scope, func(shelf memory.Shelf) {
		r.run.On(shelf, r.e.Now().UTC().Truncate(time.Microsecond))
		do()
	})
}

// Begin announces a whole export of a scope. Consolidation waits until End, or until that falls silent.
func (r *Restoring) Begin(ctx context.Context, story bool) error {
	return r.shelve(ctx, func() { r.run.Begin(story) })
}

// End says whether all of the export has come.
func (r *Restoring) End(ctx context.Context, complete bool) error {
	defer r.e.embedded.notify()
	return r.shelve(ctx, func() { r.run.End(complete) })
}

// Taken is what became of a record.
type Taken struct {
	Stored  bool
	Problem error // it does not fit the messages that it names
}

// Take stores records in one transaction. Each must be well formed in itself.
func (r *Restoring) Take(ctx context.Context, records []memory.Record) ([]Taken, error) {
	for i := range records {
		r.prepare(&records[i].Memory)
	}
	taken := make([]Taken, len(records))
	return taken, r.shelve(ctx, func() {
		for i, record := range records {
			taken[i].Stored, taken[i].Problem = r.run.Take(record)
		}
	})
}

// prepare gives a memory its digest and a new fact its claim, and takes out secrets.
func (r *Restoring) prepare(m *memory.Memory) {
	e, said := r.e, m.Text
	switch {
	case !m.Erased.IsZero() || m.Status == memory.Forgotten: // the words that it had are not known
		m.Digest = e.digest("erased", m.ID.String())
	case m.Kind == memory.Message:
		m.Digest = e.digest(m.Role, said)
	case m.Kind == memory.Document:
		m.Digest = e.sectionDigest(m.Name, said)
	case m.Own:
		m.Digest = e.digest(memory.Role(m.Kind), said)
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
