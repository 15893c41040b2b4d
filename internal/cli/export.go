package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/archive"
	"hamr/internal/disk"
	"hamr/internal/memory"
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
	formats := []string{string(archive.JSONL), string(archive.Markdown)}
	format := c.Flags().String("format", formats[0], "What to write: jsonl, or markdown to read")
	allSpaces := c.Flags().Bool("all-spaces", false, "Export every space of the user")
	allUsers := c.Flags().Bool("all-users", false, "Export every space of every user")
	c.Flags().Bool("json", false, "Accepted as by search; it is the default format")
	_ = c.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	c.PreRunE = func(c *cobra.Command, _ []string) error {
		switch named := c.Flags().Changed; {
		case *format != formats[0] && *format != formats[1]:
			return fmt.Errorf("--format %q: expected jsonl or markdown", *format)
		case (*allSpaces || *allUsers) && named("space"), *allUsers && named("user"):
			return errors.New("--all-spaces does not go with --space, nor --all-users with --user or --space")
		}
		return nil
	}
	return visiting(c, existing, func(v visit) error {
		selection := archive.Selection(v.Scope)
		if *allUsers {
			selection = archive.Selection{}
		} else if *allSpaces {
			selection = archive.Selection{User: v.User}
		}
		if err := archive.Export(v.ctx, v.Engine, selection, archive.Format(*format), v.out); err != nil {
			return fmt.Errorf("the export is not whole: %w", disk.Explain(err))
		}
		return v.noteLeftOut(c, selection)
	})
}

// noteLeftOut keeps an owner from taking a part of their memory for all of it.
func (v visit) noteLeftOut(c *cobra.Command, s archive.Selection) error {
	scopes, err := v.Scopes(v.ctx)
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
		fmt.Fprintln(v.stderr, "The export has no memories.")
	}
	if len(spaces) > 0 && (!found || !c.Flags().Changed("space")) {
		fmt.Fprintf(v.stderr, "Left out: this user's other spaces (%s). Give --all-spaces to export them too.\n", printable(strings.Join(spaces, ", ")))
	}
	if len(users) > 0 && (!found || !c.Flags().Changed("user")) {
		fmt.Fprintf(v.stderr, "Left out: %s. Give --user to export one, or --all-users.\n", memory.Count(len(users), "other user"))
	}
	return err
}
