package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/memory"
)

func usersCommand() *cobra.Command {
	c := viewing(&cobra.Command{
		Use: "users", Short: "List users and their spaces; name them, and link their identities", Args: cobra.NoArgs,
		Example: "  hamr users\n  hamr users rename --user alice \"Alice Tamm\"\n  hamr users link --user alice default",
	}, always(editing), view.users)
	c.AddCommand(linkCommand(), viewing(&cobra.Command{
		Use: "unlink IDENTITY", Short: "Give a linked name a memory of its own again", Args: needs("the linked name"),
		Long:    "Give a linked name a memory of its own again, which starts empty. \"hamr move\" brings conversations back to it.",
		Example: "  hamr users unlink --user alice default",
	}, always(editing), func(v view) error {
		if err := v.Unlink(v.ctx, v.User, v.args[0]); err != nil {
			return fmt.Errorf("%w; \"hamr users\" lists the links", err)
		}
		return v.users()
	}), viewing(&cobra.Command{
		Use: "rename NAME", Short: "Set the name under which a user is shown", Args: needs("one display name, which may be empty"),
		Example: "  hamr users rename --user alice \"Alice Tamm\"",
	}, always(adding), func(v view) error {
		if _, err := v.Rename(v.ctx, v.User, v.args[0]); err != nil {
			return err
		}
		return v.users()
	}))
	return c
}

func (v view) users() error {
	all, err := api.ListUsers(v.ctx, v.Engine, v.Scope)
	return v.show(all, err, func() {
		if len(all.Users) == 0 {
			v.say("Nobody has memories in %s yet.", v.Place())
		}
		for _, u := range all.Users {
			v.say("%s", strings.TrimSpace(printable(u.Name)+"  "+printable(u.DisplayName)))
			for _, name := range u.Identities {
				v.say("  also %s", printable(name))
			}
			for _, s := range u.Spaces {
				size := strings.TrimSuffix(memory.Count(s.Messages, "message")+", may "+string(s.Right), ", may ")
				v.say("  %s %s: %s", map[bool]string{false: "space", true: "story"}[s.Story], printable(s.Name), size)
			}
		}
	})
}

func linkCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "link IDENTITY", Short: "Make another name lead to a user's memory", Args: needs("the other name"),
		Long:    "Make another name lead to the memory of --user, and move all that it holds there. It says what will move, and asks first.",
		Example: "  hamr users link --user alice default",
	}
	yes := c.Flags().BoolP("yes", "y", false, "Do not ask")
	return viewing(c, always(adding), func(v view) error {
		name := v.args[0]
		counts, err := v.Link(v.ctx, v.User, name, !*yes)
		if err == nil && !*yes {
			if !confirm(c, fmt.Sprintf("Whoever chats as %q will see and add to the memory of %q, and %s will move there. Link them?", name, v.User, memory.InWords(counts))) {
				return errors.New("nothing was linked; answer y, or give --yes")
			}
			counts, err = v.Link(v.ctx, v.User, name, false)
		}
		return v.show(api.Linked{Counts: counts}, err, func() { v.say("%q now leads to %q. Moved %s.", name, v.User, memory.InWords(counts)) })
	})
}
