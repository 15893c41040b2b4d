package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/settings"
)

// touching are the settings of the commands that touch memory.
const touching = settings.Upstream | settings.Store | settings.Models | settings.Recall | settings.Scope

// need is what a command needs of memory.
type need int

const (
	reading need = iota // that it exists, and the models
	editing             // that it exists
	adding              // nothing
)

// withMemory lends use an engine on the owner's store, whether or not a server has it open too.
func withMemory(c *cobra.Command, flags settings.Flags, n need, use func(*engine.Engine, *settings.Settings) error) error {
	return withStore(c, flags, n, func(_ database, e *engine.Engine, s *settings.Settings) error { return use(e, s) })
}

// withStore is withMemory for those who need the store too.
func withStore(c *cobra.Command, flags settings.Flags, n need, use func(database, *engine.Engine, *settings.Settings) error) error {
	s, err := flags.Load(c.ErrOrStderr())
	if err != nil {
		return err
	}
	if _, err := os.Stat(s.DataDir); errors.Is(err, fs.ErrNotExist) && n != adding && s.Database == "" {
		return fmt.Errorf("no memory here: %w; give --data-dir the folder that \"hamr serve\" prints", err)
	}
	store, err := openToRead(c.Context(), s)
	if err != nil {
		return err
	}
	defer store.Close()
	e := newEngine(store, s, c.ErrOrStderr())
	defer e.Close()
	// An agent is always some user's, and a person who names none is the operator.
	operator := s.User == memory.DefaultUser && !c.Flags().Changed("user") && c.Name() != "mcp"
	ctx, visit, err := e.Enter(c.Context(), engine.Actor{User: s.User, Reads: s.Reads, Admin: true, Operator: operator}, s.Scope.Space)
	if err != nil {
		return err
	}
	c.SetContext(ctx)
	s.Scope, s.User = visit.Scope, visit.User
	if n != reading {
		return use(store, e, s)
	}
	missing, err := openModels(c.Context(), s, e, e.Use, c.ErrOrStderr())
	if err != nil {
		return err
	}
	for _, m := range missing {
		err := fmt.Errorf("\"hamr serve\" has not downloaded the %s yet", m.role)
		if m.remote() {
			err = m.fetch(c.Context())
		}
		if err != nil {
			fmt.Fprintf(c.ErrOrStderr(), "Searching %s: %v\n", m.without, err)
		}
	}
	return use(store, e, s)
}
