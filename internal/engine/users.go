package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// User is one person, under all their names.
type User struct {
	Name, DisplayName string
	Identities        []string // the other names that lead to this memory
	Spaces            []memory.Usage
	Shared            []SharedSpace
}

// SharedSpace is one that a user may use.
type SharedSpace struct {
	memory.Usage
	Right memory.Right
}

// follow returns the user that a name leads to. Two links made at the same moment could form a ring.
func follow(name string, next func(string) (string, error)) (string, error) {
	const maxLinks = 16
	for user, n := name, 0; n < maxLinks; n++ {
		to, err := next(user)
		if err != nil {
			return name, err
		}
		if to == "" {
			return user, nil
		}
		user = to
	}
	return name, nil
}

// Resolve returns the scope whose memory a name leads to. With an error it returns
// the scope as it is, which is never another person's.
func (e *Engine) Resolve(ctx context.Context, scope memory.Scope) (_ memory.Scope, err error) {
	ctx, cancel := e.patient(ctx, commitPatience)
	defer cancel()
	scope.User, err = follow(scope.User, func(user string) (string, error) {
		p, err := e.store.Profile(ctx, user)
		return p.LinkedTo, err
	})
	if err != nil {
		err = cmp.Or(e.Down(), err)
	}
	return scope, err
}

// Users returns everyone who has memories or a profile, or has just chatted, in the order of their names.
// Given a user, it returns only that one, and counts nobody else's memories.
func (e *Engine) Users(ctx context.Context, only ...string) ([]*User, error) {
	scopes, err := e.store.Scopes(ctx, only...)
	if err != nil {
		return nil, err
	}
	profiles, err := e.store.Profiles(ctx)
	users, links := map[string]*User{}, map[string]string{}
	user := func(name string) *User {
		users[name] = cmp.Or(users[name], &User{Name: name})
		return users[name]
	}
	for _, p := range profiles {
		links[p.User] = p.LinkedTo
	}
	for _, p := range profiles {
		if to, _ := follow(p.User, func(name string) (string, error) { return links[name], nil }); to != p.User {
			user(to).Identities = append(user(to).Identities, p.User)
		} else {
			user(to).DisplayName = p.DisplayName
		}
	}
	usage := map[string]memory.Usage{}
	for _, s := range scopes {
		if s.Shared() {
			usage[s.Space] = s
		} else if !s.Empty || links[s.User] == "" && (s.Story || e.Now().Sub(s.LastTurn) < 10*time.Minute) {
			user(s.User).Spaces = append(user(s.User).Spaces, s)
		}
	}
	members, failed := e.store.Members(ctx, "")
	given := func(u *User, m memory.Member) {
		if !slices.ContainsFunc(u.Shared, func(s SharedSpace) bool { return s.Space == m.Space }) {
			u.Shared = append(u.Shared, SharedSpace{cmp.Or(usage[m.Space], memory.Usage{Scope: memory.Scope{Space: m.Space}}), m.Right})
		}
	}
	for _, m := range members {
		if m.User != memory.Everybody {
			given(user(m.User), m)
		}
	}
	for _, m := range members {
		if m.User == memory.Everybody {
			for _, u := range users {
				given(u, m)
			}
		}
	}
	err = cmp.Or(err, failed)
	maps.DeleteFunc(users, func(name string, _ *User) bool { return len(only) > 0 && name != only[0] })
	return slices.SortedFunc(maps.Values(users), func(a, b *User) int { return cmp.Compare(a.Name, b.Name) }), err
}

const maxDisplayName = 128 // bytes

func displayName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(name, " "), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// Rename sets the name under which a user is shown, and returns it as it is kept. An empty one removes it.
func (e *Engine) Rename(ctx context.Context, user, name string) (string, error) {
	name = displayName(name)
	if len(name) > maxDisplayName {
		return "", fmt.Errorf("%w: the display name has %d bytes, and may have %d", ErrRefused, len(name), maxDisplayName)
	}
	return name, e.store.SetProfile(ctx, user, func(p *memory.Profile) { p.DisplayName = name })
}

// NoteName records what a client calls a user who has no display name. A chat may be
// waiting, so it gives up soon: the next one brings the name again.
func (e *Engine) NoteName(ctx context.Context, user, name string) {
	ctx, cancel := e.patient(ctx, recallPatience)
	defer cancel()
	if name = lang.Clip(displayName(name), maxDisplayName); name == "" {
		return
	}
	if p, err := e.store.Profile(ctx, user); err == nil && p.DisplayName == "" {
		_ = e.store.SetProfile(ctx, user, func(p *memory.Profile) { p.DisplayName = cmp.Or(p.DisplayName, name) })
	}
}
