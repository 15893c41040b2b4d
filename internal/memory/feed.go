package memory

import "context"

// Feed is the part of a Store that reads the change log for others.
type Feed interface {
	// Changes returns up to limit changes after a position, oldest first, and the log's last
	// position. It gives ErrPruned, with the latter, for a position that the log does not have.
	Changes(ctx context.Context, scope Scope, after int64, limit int) ([]Change, int64, error)
}

// Change is a row of a scope's change log. Positions count from 1, with no gaps.
type Change struct {
	Position int64
	What     string
	Subject  ID
	Kind     Kind // of the subject, if that can still be read
	// The name of a note that is still set; of a rule, only the conversation.
	Namespace, Key, Conversation string
}
