package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/archive"
	"hamr/internal/disk"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/settings"
)

func exportCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "export", Short: "Write memory to standard output, to keep or to read",
		Long: "Write one space's memory to standard output as JSON Lines, which \"hamr import\" restores, or as Markdown.\n" +
			"It works whether or not a server is running. What it writes is not encrypted.",
		Example: "  hamr export > memory.jsonl\n  hamr export --user alice --all-spaces --format markdown > alice.md\n  hamr export --all-users | gzip > everyone.jsonl.gz",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("export takes no file, and writes to standard output, as in: hamr export > %s", args[0])
			}
			return nil
		},
	}
	flags := settings.Bind(c.Flags(), touching)
	formats := []string{string(archive.JSONL), string(archive.Markdown)}
	format := c.Flags().String("format", formats[0], "What to write: jsonl, or markdown to read")
	allSpaces := c.Flags().Bool("all-spaces", false, "Export every space of the user")
	allUsers := c.Flags().Bool("all-users", false, "Export every space of every user")
	c.Flags().Bool("json", false, "Accepted as by search; it is the default format")
	_ = c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	c.RunE = func(c *cobra.Command, _ []string) error {
		switch named := c.Flags().Changed; {
		case *format != formats[0] && *format != formats[1]:
			return fmt.Errorf("--format %q: expected jsonl or markdown", *format)
		case (*allSpaces || *allUsers) && named("space"), *allUsers && named("user"):
			return errors.New("--all-spaces does not go with --space, nor --all-users with --user or --space")
		}
		return withMemory(c, flags, editing, func(e *engine.Engine, s *settings.Settings) error {
			selection := archive.Selection(s.Scope)
			if *allUsers {
				selection = archive.Selection{}
			} else if *allSpaces {
				selection = archive.Selection{User: s.User}
			}
			if err := archive.Export(c.Context(), e, selection, archive.Format(*format), c.OutOrStdout()); err != nil {
				return fmt.Errorf("the export is not whole: %w", disk.Explain(err))
			}
			return noteLeftOut(c, e, selection)
		})
	}
	return c
}

// noteLeftOut keeps an owner from taking a part of their memory for all of it.
func noteLeftOut(c *cobra.Command, e *engine.Engine, s archive.Selection) error {
	scopes, err := e.Scopes(c.Context())
	var spaces []string
	users, found := map[string]bool{}, false
	for _, scope := range scopes {
		switch {
		case scope.Empty:
		case s.Has(scope.Scope):
			found = true
		case scope.Shared() || memory.IsShared(s.Space):
		case scope.User == s.User:
			spaces = append(spaces, printable(scope.Space))
		default:
			users[scope.User] = true
		}
	}
	if !found {
		fmt.Fprintln(c.ErrOrStderr(), "The export has no memories.")
	}
	if len(spaces) > 0 && (!found || !c.Flags().Changed("space")) {
		fmt.Fprintf(c.ErrOrStderr(), "Left out: this user's other spaces (%s). Give --all-spaces to export them too.\n", printable(strings.Join(spaces, ", ")))
	}
	if len(users) > 0 && (!found || !c.Flags().Changed("user")) {
		fmt.Fprintf(c.ErrOrStderr(), "Left out: %s. Give --user to export one, or --all-users.\n", memory.Count(len(users), "other user"))
	}
	return err
}

func moveCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "move CONVERSATION...", Short: "Move conversations to another user or space",
		Long: "Move conversations or documents, with the facts and episodes that were made from them and your marks on those.\n" +
			"\"hamr timeline\" and \"hamr documents\" print their ids. They can be moved back. If a move is interrupted, run it again.",
		Example: "  hamr move 4fk2m9x01c --to-space work\n  hamr move --space work 4fk2m9x01c --to-space main\n  hamr move --user default --all --to-user alice",
	}
	flags := settings.Bind(c.Flags(), touching)
	user := c.Flags().String("to-user", "", "Who gets them; by default, the same user")
	space := c.Flags().String("to-space", "", "In which space; by default, the one with the same name")
	all := c.Flags().Bool("all", false, "Move all of the space, explicit facts and documents too")
	c.Flags().BoolP("yes", "y", false, "Accepted as by forget; nothing is asked")
	asJSON := c.Flags().Bool("json", false, "Print the reply of POST /hamr/v1/move")
	c.RunE = func(c *cobra.Command, conversations []string) error {
		switch {
		case *all == (len(conversations) > 0):
			return errors.New("move needs either the ids of conversations, which \"hamr timeline\" prints, or --all")
		case *user == "" && *space == "":
			return errors.New("move needs --to-user, --to-space or both")
		case *all:
			conversations = nil
		}
		return withMemory(c, flags, editing, func(e *engine.Engine, s *settings.Settings) error {
			to, err := memory.NewScope(cmp.Or(*user, s.User), cmp.Or(*space, s.Scope.Space))
			if err == nil {
				to, err = e.Resolve(c.Context(), to)
			}
			if err != nil {
				return err
			}
			counts, err := e.Move(c.Context(), s.Scope, to, conversations)
			switch {
			case errors.Is(err, memory.ErrNotFound):
				return fmt.Errorf("%w for %s; \"hamr timeline\" prints ids", err, s.Scope.Describe())
			case err != nil:
				return err
			case *asJSON:
				return printJSON(c.OutOrStdout(), api.Moved{Counts: counts})
			}
			fmt.Fprintf(c.OutOrStdout(), "Moved %s to %s.\n", memory.InWords(counts), to.Describe())
			return nil
		})
	}
	return c
}
