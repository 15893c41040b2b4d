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

// Scope is one user's memory in one space. Nothing crosses between scopes.
type Scope struct{ User, Space string }

// NewScope checks both names.
func NewScope(user, space string) (Scope, error) {
	if err := checkName(user); err != nil {
		return Scope{}, fmt.Errorf("the user's name %w", err)
	}
	if err := checkName(space); err != nil {
		return Scope{}, fmt.Errorf("the space's name %w", err)
	}
	if space[0] == '@' {
		return Scope{}, errors.New("the space's name starts with @, which is reserved for shared spaces")
	}
	return Scope{user, space}, nil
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
