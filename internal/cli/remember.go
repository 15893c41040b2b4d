package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/settings"
)

func rememberCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "remember TEXT", Short: "Add a fact in your own words",
		Long:    "Add a fact in your own words, and print its id. It works whether or not a server is running.",
		Example: "  hamr remember --pin \"I am allergic to sesame\"\n  hamr remember --expires 2w \"I am in Lisbon for a fortnight\"",
	}
	flags := settings.Bind(c.Flags(), touching)
	pin := c.Flags().Bool("pin", false, "Give it to every chat")
	expires := c.Flags().String("expires", "", "Forget it after a time, such as 12h, 30d or 2w, or on a date")
	c.Flags().BoolP("yes", "y", false, "Accepted as by forget; nothing is asked")
	asJSON := c.Flags().Bool("json", false, "Print the fact as JSON")
	c.RunE = func(c *cobra.Command, words []string) error {
		text := strings.Join(words, " ")
		if strings.TrimSpace(text) == "" {
			return errors.New("remember needs a text, as in: hamr remember I live in Porto")
		}
		return withMemory(c, flags, adding, func(e *engine.Engine, s *settings.Settings) (err error) {
			var marks engine.Amendment
			if *pin {
				marks.Pinned = pin
			}
			if c.Flags().Changed("expires") {
				if marks.Expires, err = expiry(*expires, e.Now()); err != nil {
					return err
				}
			}
			fact, err := e.Remember(c.Context(), s.Scope, text, marks)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return printJSON(c.OutOrStdout(), api.Show(&fact, e.Now()))
			}
			fmt.Fprintln(c.OutOrStdout(), fact.ID)
			return nil
		})
	}
	return c
}

func expiry(text string, now time.Time) (*time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return &at, nil
		}
	}
	age, err := settings.ParseAge(text)
	if err != nil {
		return nil, fmt.Errorf("--expires %q: %w, or a date such as %s", text, err, now.AddDate(0, 1, 0).Format(time.DateOnly))
	}
	return new(now.Add(age)), nil
}

func spaceCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "space", Short: "Show whether a space is a story, or mark it as one", Args: cobra.NoArgs,
		Long:    "In a story both speakers' words count alike, and none of them is taken for a fact about you.",
		Example: "  hamr space --space dragons --story\n  hamr space --space dragons --story=false",
	}
	flags := settings.Bind(c.Flags(), touching)
	story := c.Flags().Bool("story", false, "Mark the space as a story")
	c.RunE = func(c *cobra.Command, _ []string) error {
		return withMemory(c, flags, adding, func(e *engine.Engine, s *settings.Settings) (err error) {
			if c.Flags().Changed("story") {
				err = e.SetStory(c.Context(), s.Scope, *story)
			} else {
				*story, err = e.Story(c.Context(), s.Scope)
			}
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "The space %q of user %q is %sa story.\n", s.Scope.Space, s.Scope.User, map[bool]string{false: "not "}[*story])
			}
			return err
		})
	}
	return c
}
