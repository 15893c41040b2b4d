package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hamr/internal/memory"
)

// Link makes another name lead to a user's memory, and moves what it holds into the
// user's spaces of the same names. If that breaks off, linking again finishes it.
func (e *Engine) Link(ctx context.Context, user, name string, preview bool) (map[memory.Kind]int, error) {
	scope, err := memory.NewScope(name, memory.DefaultSpace)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	scope, err = e.Resolve(ctx, scope)
	switch {
	case err != nil:
		return nil, err
	case name == user:
		return nil, fmt.Errorf("%w: %q is this user; name another", ErrRefused, name)
	case scope.User != name && scope.User != user:
		return nil, fmt.Errorf("%w: %q is linked to the user %q; unlink it there first", ErrRefused, name, scope.User)
	}
	if !preview { // first, so that no new turn is left behind
		var shownAs string
		err := e.store.SetProfile(ctx, name, func(p *memory.Profile) { shownAs, p.LinkedTo, p.DisplayName = p.DisplayName, user, "" })
		if err == nil {
			err = e.store.SetProfile(ctx, user, func(p *memory.Profile) { p.DisplayName = cmp.Or(p.DisplayName, shownAs) })
		}
		if err == nil {
			err = e.reassign(ctx, name, user)
		}
		if err != nil {
			return nil, err
		}
	}
	all := map[memory.Kind]int{}
	spaces, err := e.store.Spaces(ctx, name)
	for i := 0; i < len(spaces) && err == nil; i++ {
		var counts memory.Counts
		var notes []memory.Note
		var rules []memory.Rule
		if notes, err = e.notesIn(ctx, spaces[i], nil); err != nil {
			break
		}
		if rules, err = e.rulesIn(ctx, spaces[i], nil); err != nil {
			break
		}
		all[memory.NoteKind], all[memory.RulesKind] = all[memory.NoteKind]+len(notes), all[memory.RulesKind]+len(rules)
		counts, err = e.store.Count(ctx, spaces[i])
		if err == nil && !preview {
			_, err = e.Move(ctx, spaces[i], memory.Scope{User: user, Space: spaces[i].Space}, nil)
		}
		for kind, n := range counts.Kinds {
			all[kind] += n
		}
	}
	maps.DeleteFunc(all, func(kind memory.Kind, n int) bool { return kind.Kept() && n == 0 })
	return all, err
}

// Unlink gives a name that leads to a user a memory of its own again, which starts empty.
func (e *Engine) Unlink(ctx context.Context, user, name string) error {
	scope, err := e.Resolve(ctx, memory.Scope{User: name})
	if err != nil {
		return err
	}
	if name == user || scope.User != user {
		return fmt.Errorf("the identity %.130q of user %q: %w", name, user, memory.ErrNotFound)
	}
	return e.store.SetProfile(ctx, name, func(p *memory.Profile) { p.LinkedTo = "" })
}

// leave returns the scopes that may hold a user's words. Unless it is a preview, it ends their memberships and erases their profile.
func (e *Engine) leave(ctx context.Context, user string, preview bool) ([]memory.Scope, error) {
	own, err := e.store.Spaces(ctx, user)
	shared, failed := e.store.Spaces(ctx, "")
	err = cmp.Or(err, failed)
	if err == nil && !preview {
		err = errors.Join(e.handOver(ctx, user, ""), e.forgetProfile(ctx, user))
	}
	return append(shared, own...), err
}

// forgetProfile erases a user's display name, and the links that lead to them.
func (e *Engine) forgetProfile(ctx context.Context, user string) error {
	users, err := e.Users(ctx, user)
	if i := slices.IndexFunc(users, func(u *User) bool { return u.Name == user }); i >= 0 {
		for _, name := range append(users[i].Identities, user) {
			err = errors.Join(err, e.store.SetProfile(ctx, name, func(p *memory.Profile) { *p = memory.Profile{User: name} }))
		}
	}
	return err
}
