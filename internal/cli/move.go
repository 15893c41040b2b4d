package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/memory"
)

func moveCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "move CONVERSATION...", Short: "Move conversations to another user or space",
		Long: "Move conversations or documents, with the facts and episodes that were made from them and your marks on those.\n" +
			"\"hamr timeline\" and \"hamr documents\" print their ids. They can be moved back. If a move is interrupted, run it again.",
		Example: "  hamr move 4fk2m9x01c --to-space work\n  hamr move --space work 4fk2m9x01c --to-space main\n  hamr move --user default --all --to-user alice",
	}
	user := c.Flags().String("to-user", "", "Who gets them; by default, the same user")
	space := c.Flags().String("to-space", "", "In which space; by default, the one with the same name")
	all := c.Flags().Bool("all", false, "Move all of the space, explicit facts and documents too")
	acceptYes(c)
	c.Flags().Bool("json", false, "Print the reply of POST /hamr/v1/move")
	c.Args = func(_ *cobra.Command, conversations []string) error {
		switch {
		case *all == (len(conversations) > 0):
			return errors.New("move needs either the ids of conversations, which \"hamr timeline\" prints, or --all")
		case *user == "" && *space == "":
			return errors.New("move needs --to-user, --to-space or both")
		}
		return nil
	}
	return visiting(c, existing, func(v visit) error {
		to, err := memory.NewScope(cmp.Or(*user, v.User), cmp.Or(*space, v.Scope.Space))
		if err == nil {
			to, err = v.Resolve(v.ctx, to)
		}
		if err != nil {
			return err
		}
		var conversations []string // nil for all
		counts, err := v.Move(v.ctx, v.Scope, to, append(conversations, v.args...))
		if errors.Is(err, memory.ErrNotFound) {
			return fmt.Errorf("%w for %s; \"hamr timeline\" prints ids", err, v.Scope.Describe())
		}
		return v.show(api.Moved{Counts: counts}, err, func() { v.say("Moved %s to %s.", memory.InWords(counts), to.Describe()) })
	})
}
