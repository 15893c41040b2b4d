package memory

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The scope of a request that names none.
const (
	DefaultUser  = "default"
	DefaultSpace = "main"
)

const maxNameBytes = 128

// Scope is one user's memory in one space, or a shared space, which has no user. Nothing crosses between scopes.
type Scope struct{ User, Space string }

// IsShared reports whether a space's name is that of a shared one.
func IsShared(space string) bool { return strings.HasPrefix(space, "@") }

// Shared reports whether the scope is a shared space.
func (s Scope) Shared() bool { return IsShared(s.Space) }

// Kept returns the scope that holds what a user has in a space.
func (s Scope) Kept() Scope {
	if s.Shared() {
		s.User = ""
	}
	return s
}

// Describe names the scope in a message.
func (s Scope) Describe() string {
	if s.Shared() {
		return fmt.Sprintf("the shared space %q", s.Space)
	}
	return fmt.Sprintf("user %q in space %q", s.User, s.Space)
}

// NoSpaces stands among the spaces to read for none but those that are named.
const NoSpaces = "none"

// ParseReads checks a list of shared spaces to read, with commas between them.
func ParseReads(list string) (spaces []string, err error) {
	const most = 8
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if scope, err := NewScope(DefaultUser, name); err != nil {
			return nil, err
		} else if !scope.Shared() && name != NoSpaces {
			return nil, fmt.Errorf("%q cannot be read beside a memory; only a shared space can, whose name starts with @", name)
		}
		spaces = append(spaces, name)
	}
	if len(spaces) > most {
		return nil, fmt.Errorf("%d shared spaces are to be read beside a memory, and %d can be", len(spaces), most)
	}
	return spaces, nil
}

// NewScope checks both names. The scope of a shared space has no user.
func NewScope(user, space string) (Scope, error) {
	if err := checkName(user); err != nil {
		return Scope{}, fmt.Errorf("the user's name %w", err)
	}
	if err := checkName(space); err != nil {
		return Scope{}, fmt.Errorf("the space's name %w", err)
	}
	if IsShared(space) && (space == "@" || strings.ContainsAny(space, ",]")) {
		return Scope{}, errors.New("a shared space needs a name after its @, without a comma or a ]")
	}
	return Scope{user, space}.Kept(), nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case len(name) > maxNameBytes:
		return fmt.Errorf("is longer than %d bytes", maxNameBytes)
	case !utf8.ValidString(name):
		return errors.New("is not UTF-8")
	case strings.ContainsAny(name, `/\`):
		return errors.New("contains a slash")
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("contains a control character")
	}
	return nil
}
