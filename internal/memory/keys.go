package memory

import (
	"context"
	"time"
)

// KeyKind says whom a key acts for.
type KeyKind string

// The kinds of key.
const (
	UserKey     KeyKind = "user"      // one user
	FrontEndKey KeyKind = "front-end" // any user whom it names
	AdminKey    KeyKind = "admin"     // the same, and it administers
)

// Key is what is stored of a key, which is never the key itself.
type Key struct {
	ID       string    `json:"id"`
	Hash     string    `json:"-"`
	Kind     KeyKind   `json:"kind"`
	User     string    `json:"user,omitempty"` // of a UserKey
	ReadOnly bool      `json:"read_only"`
	Label    string    `json:"label,omitempty"`
	Created  time.Time `json:"created"`
}

// Keys is the part of a Store that keeps keys.
type Keys interface {
	// AddKey stores a new one.
	AddKey(ctx context.Context, key Key) error

	// FindKey gives ErrNotFound for one that was never made, or is revoked.
	FindKey(ctx context.Context, id string) (Key, error)

	// ListKeys returns all, oldest first.
	ListKeys(ctx context.Context) ([]Key, error)

	// RevokeKey deletes one, or gives ErrNotFound.
	RevokeKey(ctx context.Context, id string) error
}
