package memory

import "context"

// Directory is the part of a Store that knows who has memories.
type Directory interface {
	// Spaces returns a user's scopes.
	Spaces(ctx context.Context, user string) ([]Scope, error)
}
