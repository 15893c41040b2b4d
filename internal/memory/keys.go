package memory

import "time"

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
