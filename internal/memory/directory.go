package memory

import (
	"context"
	"time"
)

// Directory is the part of a Store that knows who has memories.
type Directory interface {
	// Spaces returns a user's scopes; for none, those of the shared spaces.
	Spaces(ctx context.Context, user string) ([]Scope, error)

	// Scopes returns all that anything was ever stored in, in the order of their names.
	// Given a user, it returns only theirs and the shared ones.
	Scopes(ctx context.Context, user ...string) ([]Usage, error)

	// Extent counts what Count does not.
	Extent(ctx context.Context, scope Scope) (Extent, error)

	// Size returns the bytes of text in a scope's memories, notes and rules.
	Size(ctx context.Context, scope Scope) (int64, error)

	// Profile returns what is known of a user, which may be the name alone.
	Profile(ctx context.Context, user string) (Profile, error)

	// Profiles returns those that have more than a name.
	Profiles(ctx context.Context) ([]Profile, error)

	// SetProfile changes a user's profile in one transaction. Edit may be called more than once.
	SetProfile(ctx context.Context, user string, edit func(*Profile)) error
}

// Usage sums up a scope.
type Usage struct {
	Scope
	Story    bool
	Messages int
	Empty    bool      // it has no memory of any kind
	LastTurn time.Time // zero if there was none
}

// Profile is what hamr knows of a user besides their memories.
type Profile struct {
	User        string
	DisplayName string
	LinkedTo    string // the user whose memory this name leads to, if not its own
}

// Extent counts documents, notes, rules and jobs.
type Extent struct {
	Documents int
	Notes     int
	Rules     int
	Jobs      map[Work]int
}
