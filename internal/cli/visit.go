package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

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
	creating  need = iota // nothing: it makes the store if there is none
	existing              // that there is a store
	recalling             // that too, and the models
)

// visit is a command's use of the owner's memory, whether or not a server has that open too.
type visit struct {
	*engine.Engine
	*settings.Settings // with the scope that the user's name leads to
	store              database
	ctx                context.Context
	args               []string
	out, stderr        io.Writer
	json               bool
}

// visiting has a command run do on one scope, and gives it --json unless it describes its own.
func visiting(c *cobra.Command, n need, do func(visit) error) *cobra.Command {
	if c.Flags().Lookup("json") == nil {
		c.Flags().Bool("json", false, "Print JSON, as the API does")
	}
	return visitingWith(c, touching, n, do)
}

// visitingWith has a command take these settings, and run do.
func visitingWith(c *cobra.Command, groups settings.Group, n need, do func(visit) error) *cobra.Command {
	flags := settings.Bind(c.Flags(), groups)
	c.RunE = func(c *cobra.Command, args []string) error {
		if limit, err := c.Flags().GetInt("limit"); err == nil && limit < 1 {
			return errors.New("--limit: want a whole number, 1 or more")
		}
		s, err := flags.Load(c.ErrOrStderr())
		if err != nil {
			return err
		}
		v := visit{Settings: s, args: args, out: c.OutOrStdout(), stderr: c.ErrOrStderr()}
		v.json, _ = c.Flags().GetBool("json") // false without the flag
		return v.run(c, n, do)
	}
	return c
}

const noMemoryFix = `"hamr serve" starts a memory, "hamr restore" brings back one that is lost, and --data-dir names one that is elsewhere`

// run opens the store, enters the scope, and calls do.
func (v visit) run(c *cobra.Command, n need, do func(visit) error) (err error) {
	if _, err := os.Stat(v.DataDir); errors.Is(err, fs.ErrNotExist) && n != creating && v.Database == "" {
		return fmt.Errorf("no memory here: there is no folder %s; %s", v.DataDir, noMemoryFix)
	}
	if v.store, err = openStore(c.Context(), v.Settings); err != nil {
		return err
	}
	defer v.store.Close()
	v.Engine = newEngine(v.store, v.Settings, v.stderr)
	defer v.Close()
	// An agent is always some user's, and a person who names none is the operator.
	operator := v.User == memory.DefaultUser && !c.Flags().Changed("user") && c.Name() != "mcp"
	ctx, entered, err := v.Enter(c.Context(), engine.Actor{User: v.User, Reads: v.Reads, Admin: true, Operator: operator}, v.Scope.Space)
	if err != nil {
		return err
	}
	v.ctx, v.Scope, v.User = ctx, entered.Scope, entered.User
	if n == recalling {
		if err := v.loadModels(); err != nil {
			return err
		}
	}
	return do(v)
}

// loadModels gives the engine those that are at hand. It downloads none.
func (v visit) loadModels() error {
	missing, err := openModels(v.ctx, v.Settings, v.Engine, v.Use, v.stderr)
	for _, m := range missing {
		err := fmt.Errorf("\"hamr serve\" has not downloaded the %s yet", m.role)
		if m.remote() {
			err = m.fetch(v.ctx)
		}
		if err != nil {
			fmt.Fprintf(v.stderr, "Searching %s: %v\n", m.without, err)
		}
	}
	return err
}

// show prints a value as JSON, or else as plain does.
func (v visit) show(value any, err error, plain func()) error {
	switch {
	case err != nil:
		return err
	case v.json:
		return printJSON(v.out, value)
	}
	plain()
	return nil
}

func (v visit) say(format string, args ...any) { fmt.Fprintf(v.out, format+"\n", args...) }

// none says that a list is empty, and whose it is.
func (v visit) none(things, hint string) {
	scopes, err := v.Scopes(v.ctx, v.Scope.User)
	if err == nil && len(scopes) > 0 && !slices.ContainsFunc(scopes, func(u memory.Usage) bool { return u.Scope == v.Scope }) {
		hint = `There is no such space; "hamr users" lists them.`
	}
	v.say("%s", strings.TrimSpace(fmt.Sprintf("No %s for %s. %s", things, v.Scope.Describe(), hint)))
}
