package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/memory"
)

func notesCommand() *cobra.Command {
	c := listNotesCommand(&cobra.Command{
		Use: "notes", Short: "List, get, set and delete notes: exact values under keys", Args: cobra.NoArgs,
		Long:    "A note is an exact value under a name: KEY, or NAMESPACE/KEY. A chat gets it when a message names the key.\nThese commands work whether or not a server is running.",
		Example: "  hamr notes set hp 12\n  hamr notes get hp\n  hamr notes list game/",
	})
	c.AddCommand(listNotesCommand(&cobra.Command{
		Use: "list [PREFIX]", Short: "List notes, or those whose keys start so", Args: cobra.MaximumNArgs(1),
		Example: "  hamr notes list\n  hamr notes list game/item",
	}), noteCommand(&cobra.Command{
		Use: "get NAME", Short: "Print a note's value", Args: needs("a note's name"), Example: "  hamr notes get game/hp",
	}, existing, func(v visit, n memory.Note) error {
		n, err := v.Note(v.ctx, v.Scope, n.Conversation, n.Namespace, n.Key)
		return v.show(api.ShowNote(n), err, func() { v.say("%s", legible(n.Value)) })
	}), setNoteCommand(), deleteNoteCommand())
	return c
}

// noteCommand gives do the note that a command's first argument and --conversation name.
func noteCommand(c *cobra.Command, n need, do func(visit, memory.Note) error) *cobra.Command {
	conversation := c.Flags().String("conversation", "", "The note is this conversation's, not the whole space's")
	c.ValidArgsFunction = stored(noteNames)
	return visiting(c, n, func(v visit) error {
		if version := c.Flag("if-version"); version != nil && version.Changed && version.Value.String() == "" {
			return errors.New("--if-version is empty; give the version that --json prints, or leave the flag out")
		}
		namespace, key := memory.SplitNoteName(v.args[0])
		return do(v, memory.Note{Conversation: *conversation, Namespace: namespace, Key: key})
	})
}

func setNoteCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "set NAME VALUE", Short: "Set a note; the value - is read from standard input",
		Example: "  hamr notes set game/hp 12\n  hamr notes set --expires 2h --if-absent lock me\n  hamr notes set balance -- -5",
		Args: func(c *cobra.Command, args []string) error {
			if len(args) < 2 {
				return lacking(c, "a name and a value")
			}
			return nil
		},
	}
	var condition memory.NoteCondition
	c.Flags().StringVar(&condition.Version, "if-version", "", "Only if the note has this version, which --json prints")
	c.Flags().BoolVar(&condition.Absent, "if-absent", false, "Only if there is no such note")
	expires := c.Flags().String("expires", "", "Delete it after a time, such as 12h, 30d or 2w, or on a date")
	return noteCommand(c, creating, func(v visit, n memory.Note) error {
		if n.Value = strings.Join(v.args[1:], " "); n.Value == "-" {
			data, err := io.ReadAll(io.LimitReader(c.InOrStdin(), memory.MaxBodyBytes))
			n.Value = string(data)
			if err != nil {
				return err
			}
		}
		if c.Flags().Changed("expires") {
			at, err := expiry(*expires, v.Now())
			if err != nil {
				return err
			}
			n.Expires = *at
		}
		n, err := v.SetNote(v.ctx, v.Scope, n, condition)
		return v.show(api.ShowNote(n), err, func() { v.sayNote(n) })
	})
}

func deleteNoteCommand() *cobra.Command {
	c := &cobra.Command{Use: "delete NAME", Short: "Delete a note", Args: needs("a note's name"), Example: "  hamr notes delete game/hp"}
	version := c.Flags().String("if-version", "", "Only if the note has this version, which --json prints")
	acceptYes(c)
	return noteCommand(c, existing, func(v visit, n memory.Note) error {
		err := v.DeleteNote(v.ctx, v.Scope, n.Conversation, n.Namespace, n.Key, memory.NoteCondition{Version: *version})
		return v.show(struct{}{}, err, func() { v.say("Deleted %s.", printable(n.Name())) })
	})
}

func listNotesCommand(c *cobra.Command) *cobra.Command {
	conversation := c.Flags().String("conversation", "", "Only this conversation's notes")
	return visiting(c, existing, func(v visit) error {
		filter := memory.NoteFilter{Conversation: *conversation, Everywhere: *conversation == "", Prefix: strings.Join(v.args, "")}
		if strings.Contains(filter.Prefix, "/") {
			filter.Namespace, filter.Prefix = memory.SplitNoteName(filter.Prefix)
		}
		page := api.Notes{Notes: []api.Note{}}
		err := v.EachNote(v.ctx, v.Scope, filter, func(n memory.Note) error {
			page.Notes = append(page.Notes, api.ShowNote(n))
			if !v.json {
				v.sayNote(n)
			}
			return nil
		})
		return v.show(page, err, func() {
			if len(page.Notes) == 0 {
				v.none("such notes", `Set one with "hamr notes set hp 12".`)
			}
		})
	})
}

func (v visit) sayNote(n memory.Note) {
	text := fmt.Sprintf("%s  %s = %s", n.ID, printable(n.Name()), cmp.Or(printable(n.Value), `""`))
	if n.Conversation != "" {
		text += "  (conversation " + printable(n.Conversation) + ")"
	}
	if n.Agent {
		text += "  (by an agent)"
	}
	if !n.Expires.IsZero() {
		text += "  (expires " + minute(n.Expires, v.Zone) + ")"
	}
	v.say("%s", text)
}

func noteNames(v visit, offer func(string, string)) {
	notes, _, _ := v.Notes(v.ctx, v.Scope, memory.NoteFilter{Everywhere: true, Limit: 1000})
	for _, n := range notes {
		offer(n.Name(), "")
	}
}
