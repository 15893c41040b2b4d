package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

func forgetCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "forget ID...", Short: "Erase memories for good",
		Long: "Erase memories, the replies that answered or repeated them, and all that was made from those.\n" +
			"It shows what will go, and asks first. \"hamr search\" prints ids. It works whether or not a server is running.",
		Example: "  hamr forget 4fk2m9x01c\n  hamr forget --query \"Rowan Street\" --preview\n  hamr forget --user alice --all-spaces --yes",
	}
	var s engine.Selection
	c.Flags().StringVar(&s.Conversation, "conversation", "", "Forget the conversation with this id")
	c.Flags().StringVar(&s.Query, "query", "", "Forget all that has every one of these words, or is very close in meaning")
	c.Flags().BoolVar(&s.Space, "all", false, "Forget all of the space")
	c.Flags().BoolVar(&s.User, "all-spaces", false, "Forget all of every space of the user, and what they wrote in shared ones")
	preview := c.Flags().Bool("preview", false, "Only show what would go")
	yes := c.Flags().BoolP("yes", "y", false, "Do not ask")
	c.Flags().Bool("json", false, "Print the reply of POST /hamr/v1/forget")
	c.Args = func(_ *cobra.Command, ids []string) error {
		for _, text := range ids {
			if err := s.Add(text); err != nil {
				return fmt.Errorf("%w; to forget by words, use --query", err)
			}
		}
		s.Query = strings.TrimSpace(s.Query)
		if !s.Valid() {
			return errors.New("forget needs ids, or else just one of --conversation, --query, --all and --all-spaces")
		}
		return nil
	}
	return visiting(c, existing, func(v visit) error {
		byWords := s.Query != ""
		if byWords {
			if err := v.loadModels(); err != nil {
				return err
			}
		}
		f, err := v.Forget(v.ctx, v.Scope, s, *preview || !*yes)
		if errors.Is(err, memory.ErrNotFound) {
			return fmt.Errorf("%w for %s; \"hamr search\" prints ids, and --query forgets by words", err, v.Scope.Describe())
		}
		if err == nil && !*preview && !*yes && len(f.Memories) > 0 {
			printMemories(v.stderr, f, v.Zone)
			if !confirm(c, remaining(f)+"Forget "+memory.InWords(memory.Tally(f.Memories))+"? This cannot be undone.") {
				return errors.New("nothing was forgotten; answer y, or give --yes")
			}
			if byWords { // just what was shown
				s = f.Selected
			}
			f, err = v.Forget(v.ctx, v.Scope, s, false)
		}
		if err != nil {
			return err
		}
		return errors.Join(v.show(api.ShowForgotten(f, s, *preview), nil, func() {
			switch all := memory.InWords(memory.Tally(f.Memories)); {
			case len(f.Memories) == 0:
				v.say("Nothing to forget for %s.", v.Scope.Describe())
			case *preview:
				printMemories(v.out, f, v.Zone)
				fmt.Fprintf(v.out, "Would forget %s.\n%s", all, remaining(f))
			default:
				fmt.Fprintf(v.out, "Forgot %s.\n%s", all, remaining(f))
				fmt.Fprintln(v.stderr, "Any backup or export from before still has it.")
			}
			if byWords {
				v.noteOtherSpaces()
			}
		}), f.Pending)
	})
}

// noteOtherSpaces keeps an owner from believing that words are gone from all of their memory.
func (v visit) noteOtherSpaces() {
	scopes, _ := v.Scopes(v.ctx, v.User) // without them there is only no note
	var others []string
	for _, scope := range scopes {
		if scope.User == v.User && scope.Scope != v.Scope && !scope.Empty {
			others = append(others, scope.Space)
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(v.stderr, "Not searched: this user's other spaces (%s). Give --space to forget there too.\n", printable(strings.Join(others, ", ")))
	}
}

func remaining(f engine.Forgotten) string {
	if f.Remaining == 0 {
		return ""
	}
	return fmt.Sprintf("Other memories with the same names or numbers (%s): %d. They stay; to see them, use \"hamr forget --preview --query %s\".\n",
		printable(strings.Join(f.Shared[:min(10, len(f.Shared))], ", ")), f.Remaining, printable(f.Shared[0]))
}

func printMemories(out io.Writer, f engine.Forgotten, zone *time.Location) {
	const shown = 50
	memories := f.Memories
	for _, m := range memories[:min(shown, len(memories))] {
		fmt.Fprintln(out, line(&m, m.Text, zone))
		if left, partly := f.Left[m.ID]; partly {
			fmt.Fprintln(out, "  this stays:", printable(left))
		} else if m.Kind == memory.Episode || m.Kind == memory.Topic {
			fmt.Fprintln(out, "  it is made again from any of its messages that stay")
		}
	}
	if len(memories) > shown {
		fmt.Fprintf(out, "… and %d more\n", len(memories)-shown)
	}
}
