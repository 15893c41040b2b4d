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
	c := visiting(&cobra.Command{
		Use: "users", Short: "List users and their spaces; name them, and link their identities", Args: cobra.NoArgs,
		Example: "  hamr users\n  hamr users rename --user alice \"Alice Tamm\"\n  hamr users link --user alice default",
	}, existing, visit.users)
	c.AddCommand(linkCommand(), visiting(&cobra.Command{
		Use: "unlink IDENTITY", Short: "Give a linked name a memory of its own again", Args: needs("the linked name"),
		Long:    "Give a linked name a memory of its own again, which starts empty. \"hamr move\" brings conversations back to it.",
		Example: "  hamr users unlink --user alice default",
	}, existing, func(v visit) error {
		if err := v.Unlink(v.ctx, v.User, v.args[0]); err != nil {
			return fmt.Errorf("%w; \"hamr users\" lists the links", err)
		}
		return v.users()
	}), visiting(&cobra.Command{
		Use: "rename NAME", Short: "Set the name under which a user is shown", Args: needs("one display name, which may be empty"),
		Example: "  hamr users rename --user alice \"Alice Tamm\"",
	}, creating, func(v visit) error {
		if _, err := v.Rename(v.ctx, v.User, v.args[0]); err != nil {
			return err
		}
		return v.users()
	}))
	return c
}

func (v visit) users() error {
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
				kind := "space"
				if s.Story {
					kind = "story"
				}
				v.say("  %s %s: %s", kind, printable(s.Name), size)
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
	return visiting(c, creating, func(v visit) error {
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

func spaceCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "space", Short: "Show whether a space is a story, or mark it as one", Args: cobra.NoArgs,
		Long:    "In a story both speakers' words count alike, and none of them is taken for a fact about you.",
		Example: "  hamr space --space dragons --story\n  hamr space --space dragons --story=false",
	}
	story := c.Flags().Bool("story", false, "Mark the space as a story")
	return visitingWith(c, touching, creating, func(v visit) (err error) {
		if c.Flags().Changed("story") {
			err = v.SetStory(v.ctx, v.Scope, *story)
		} else {
			*story, err = v.Story(v.ctx, v.Scope)
		}
		if err != nil {
			return err
		}
		is := "is not"
		if *story {
			is = "is"
		}
		v.say("The space %q of user %q %s a story.", v.Scope.Space, v.Scope.User, is)
		return nil
	})
}
