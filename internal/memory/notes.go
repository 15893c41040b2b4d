package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Limits on notes.
const (
	MaxNoteNameBytes  = 256 // of a namespace, and of a key
	MaxNoteValueBytes = 64 << 10
	MaxNotes          = 10_000 // in a scope
)

// DefaultNamespace is that of a note for which none is named.
const DefaultNamespace = "default"

// NoteKind stands for notes where they are counted or listed among memories.
const NoteKind Kind = "note"

// Errors of writing a note.
var (
	ErrPrecondition = errors.New("the note is not as the condition requires")
	ErrTooManyNotes = fmt.Errorf("the space has %d notes, which is the limit; delete some", MaxNotes)
)

// Note is an exact value under a key in a namespace.
type Note struct {
	ID                    ID // it stays while the key exists
	Namespace, Key, Value string
	JSON                  bool   // Value is the JSON of something other than a string
	Conversation          string // as sources name it; empty for the whole scope
	Version               string // new at every write
	Agent                 bool   // an agent wrote it
	Chat                  bool   // a chat's command or model did, and not the operator
	Author                string // in a shared space, the member who wrote it last
	Time, Expires         time.Time
}

// Check says what keeps a note from being stored.
func (n *Note) Check() error {
	for _, field := range [][2]string{{"namespace", n.Namespace}, {"key", n.Key}} {
		switch what, name := field[0], field[1]; {
		case strings.TrimSpace(name) == "":
			return fmt.Errorf("the %s is empty", what)
		case len(name) > MaxNoteNameBytes:
			return fmt.Errorf("the %s has %d bytes, and may have %d", what, len(name), MaxNoteNameBytes)
		case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("the %s has a control character, or is not UTF-8", what)
		case name == "." || name == ".." || name == "/":
			return fmt.Errorf("the %s is %q, which no address can name", what, name)
		}
	}
	switch {
	case strings.Contains(n.Namespace, "/"):
		return errors.New("the namespace has a slash")
	case len(n.Value) > MaxNoteValueBytes:
		return fmt.Errorf("the value has %d bytes, and may have %d", len(n.Value), MaxNoteValueBytes)
	case !utf8.ValidString(n.Value):
		return errors.New("the value is not UTF-8")
	}
	return checkConversation(n.Conversation)
}

func checkConversation(name string) error {
	if len(name) > 1024 || !utf8.ValidString(name) {
		return errors.New("the conversation's id is longer than 1024 bytes, or is not UTF-8")
	}
	return nil
}

// Raw returns the value as JSON.
func (n *Note) Raw() json.RawMessage {
	if n.JSON {
		return json.RawMessage(n.Value)
	}
	var raw strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.Value) // strings always encode
	return json.RawMessage(strings.TrimSpace(raw.String()))
}

// SetRaw is the inverse of Raw, for valid JSON.
func (n *Note) SetRaw(raw json.RawMessage) {
	n.Value, n.JSON = string(raw), len(raw) == 0 || raw[0] != '"'
	if !n.JSON {
		_ = json.Unmarshal(raw, &n.Value)
	}
}

// Name returns the note's name as people type it.
func (n *Note) Name() string {
	if n.Namespace == DefaultNamespace && !strings.Contains(n.Key, "/") {
		return n.Key
	}
	return n.Namespace + "/" + n.Key
}

// SplitNoteName is the inverse of Note.Name.
func SplitNoteName(name string) (namespace, key string) {
	if namespace, key, has := strings.Cut(name, "/"); has {
		return namespace, key
	}
	return DefaultNamespace, name
}

// NoteWords returns the words of a key or a message in lower case. Where a script has no spaces, each letter is one.
func NoteWords(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.So):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

var everyday = strings.Fields(`a about all also am an and any are as at be been but by can could did do does for from get go had has have he her here him his how
	i if in is it its just like me more my new no not now of off ok on one or our out please s she should so some t than that the their them then
	there these they this to too up us was we were what when where which who why will with would yes you your`)

// Everyday reports whether a key's words are only numbers and such as any text has.
func Everyday(key []string) bool {
	return !slices.ContainsFunc(key, func(word string) bool {
		return !slices.Contains(everyday, word) && strings.Trim(word, "0123456789") != ""
	})
}

// NoteCondition is what must hold for a note to be written. The zero one always holds.
type NoteCondition struct {
	Version         string // the note has this one
	Absent, Present bool
	Agents          bool // it is absent, or an agent wrote it
	Chats           bool // it is absent, or a chat wrote it
}

// Holds takes the stored note, which has the id 0 if there is none.
func (c NoteCondition) Holds(old Note) bool {
	if old.ID == 0 {
		return c.Version == "" && !c.Present
	}
	return !c.Absent && (c.Version == "" || c.Version == old.Version) && (!c.Agents || old.Agent) && (!c.Chats || old.Chat)
}

// NoteFilter selects a page of notes.
type NoteFilter struct {
	Conversation           string // empty for those of the whole scope
	Everywhere             bool   // those of the whole scope and of every conversation
	Namespace, Prefix, Key string // empty for any
	ID                     ID     // unless 0, that note, wherever it holds
	Cursor                 string
	Limit                  int
}

// Notes is the part of a Store that keeps notes. One that has expired by now is not there.
type Notes interface {
	// Notes returns up to filter.Limit in the order of namespace, key and conversation,
	// from the first after the given note.
	Notes(ctx context.Context, scope Scope, filter NoteFilter, after Note, now time.Time) ([]Note, error)

	// NotesFor returns the notes of some conversations, and those of the whole scope that have
	// one of the ids, or a key whose first word is one of the words. The last written is first.
	NotesFor(ctx context.Context, scope Scope, conversations, words []string, ids []ID, now time.Time) ([]Note, error)

	// SetNote gives a note its id and version, and stores it. Its time is now.
	SetNote(ctx context.Context, scope Scope, note Note, condition NoteCondition) (Note, error)

	// DeleteNote removes the note that is so named. Blocks that had it stay.
	DeleteNote(ctx context.Context, scope Scope, named Note, condition NoteCondition, now time.Time) error

	// ExpireNotes deletes those of every scope that have expired.
	ExpireNotes(ctx context.Context, now time.Time) error

	// AdoptNotes stores notes from an export, unless the scope has or has deleted them as
	// late, and reports which it did. One that is moved and meets another gets a key of its own.
	AdoptNotes(ctx context.Context, scope Scope, notes []Note, moved bool) (stored []bool, err error)

	// EraseNotes removes notes, the blocks that had them and those with any of the
	// lines, and queues a Scrubbing job. Those that are moved leave no tombstone.
	EraseNotes(ctx context.Context, scope Scope, ids []ID, lines []string, moved bool, now time.Time) error

	// NoteReceipts returns those whose block has notes.
	NoteReceipts(ctx context.Context, scope Scope) ([]Receipt, error)
}
