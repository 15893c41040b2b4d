// Package memory holds the types that every other package speaks in, and the
// Store interface that keeps them.
package memory

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// Limits on what hamr reads. Past them the API refuses a request, and a chat
// is forwarded without memory.
const (
	MaxBodyBytes    = 128 << 20
	MaxMessageBytes = 4 << 20
	MaxNesting      = 256 // levels of JSON arrays and objects
)

// ID names a memory or a conversation. Within a scope, later ones are greater.
// Zero is none.
type ID int64

func (id ID) String() string { return strconv.FormatInt(int64(id), 36) }

// ParseID is the inverse of ID.String.
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseInt(s, 36, 64)
	if err != nil || n <= 0 {
		return 0, fmt.Errorf("%q is not an id", s)
	}
	return ID(n), nil
}

// Kind is the tier that a memory belongs to.
type Kind string

// The kinds of memory.
const (
	Message Kind = "message"
	Episode Kind = "episode"
	Fact    Kind = "fact"
	Topic   Kind = "topic"
	// Document is a section of an imported text. It says nothing about the user.
	Document Kind = "document"
)

// Status says whether a memory still holds.
type Status string

// The statuses.
const (
	Current   Status = "current"
	Outdated  Status = "outdated"  // a fact that another has replaced, or a memory that states one
	Abandoned Status = "abandoned" // on a branch that an edit or a regeneration has replaced; never recalled
	Rejected  Status = "rejected"  // a sentence that the memory model found to be no fact; only its message is recalled
	// Forgotten marks a node with no text. It keeps its place in a conversation and
	// its digest, so that the message is known when it comes again, and is never shown.
	Forgotten Status = "forgotten"
)

// Role says who wrote a message.
type Role string

// The roles whose messages are remembered.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Remembered reports whether messages of this role are stored.
func (r Role) Remembered() bool { return r == User || r == Assistant }

// DefaultImportance is neutral: it neither raises nor lowers a score.
const DefaultImportance = 0.5

// Memory is one thing remembered. The fields from Conversation on are a
// message's, save that an episode has its Conversation, and a fact its Role and Name.
// A document's section has its Conversation, its title and headings as Name, and the Digest of the whole.
type Memory struct {
	ID         ID
	Kind       Kind
	Text       string
	Time       time.Time
	Status     Status
	Importance float64   // 0 to 1, as learned from its words; see Weight
	Expires    time.Time // when it is to be forgotten; zero for never
	Erased     time.Time // when it, or a part of its text, was forgotten
	Facets

	Conversation Conversation
	Parent       ID     // the message before it; siblings are edits or regenerations
	Key          string // the caller's own id, if it gave one
	Role         Role
	Name         string // the speaker, if the caller named one
	Model        string
	Partial      bool // a reply that was cut off
	Digest       Digest
}

// NewMessage returns a message that is ready to be stored.
func NewMessage(role Role, text string, at time.Time) Memory {
	return Memory{
		Kind: Message, Text: text, Time: at, Status: Current, Importance: DefaultImportance,
		Role: role, Digest: DigestOf(role, text),
	}
}

// Searchable reports whether the memory has terms and vectors of its own. The others are found through their sources.
func (m *Memory) Searchable() bool { return m.Kind == Message || m.Kind == Document || m.Own }

// Speaker is the message's name, or else its role.
func (m *Memory) Speaker() string {
	switch {
	case m.Author != "" && m.Role == Assistant:
		return "assistant, to " + m.Name
	case m.Name != "":
		return m.Name
	}
	return string(m.Role)
}

// SameSpeaker reports whether one person said both. In a shared space that goes by the author, whose name may change.
func (m *Memory) SameSpeaker(other *Memory) bool {
	if m.Author != "" || other.Author != "" {
		return m.Author == other.Author && m.Role == other.Role
	}
	return m.Speaker() == other.Speaker()
}

// Attributed returns a part of the message as a model reads it: after the speaker's name, if it has one.
func (m *Memory) Attributed(part string) string {
	if m.Name == "" || m.Author != "" { // a member's words are to match as they would in their own memory
		return part
	}
	return m.Name + ": " + part
}

// Conversation identifies a tree of messages by our id, the caller's, or both.
type Conversation struct {
	ID  ID
	Key string
}

// Digest recognises a message when a client sends it again as history.
type Digest [16]byte

// DigestOf returns the digest of a message. Clients trim white space, so it does not count.
func DigestOf(role Role, text string) Digest {
	h := sha256.New()
	_, _ = io.WriteString(h, string(role)+"\x00")
	_, _ = io.WriteString(h, strings.TrimSpace(text))
	return Digest(h.Sum(nil))
}

// Keyed returns the digest as a store with this key keeps it, which no table of
// known texts can look up.
func (d Digest) Keyed(key []byte) Digest {
	h := hmac.New(sha256.New, key)
	h.Write(d[:])
	return Digest(h.Sum(nil))
}
