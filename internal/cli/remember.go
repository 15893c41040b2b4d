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
	pin := c.Flags().Bool("pin", false, "Give it to every chat")
	expires := c.Flags().String("expires", "", "Forget it after a time, such as 12h, 30d or 2w, or on a date")
	acceptYes(c)
	c.Flags().Bool("json", false, "Print the fact as JSON")
	c.Args = func(_ *cobra.Command, words []string) error {
		if strings.TrimSpace(strings.Join(words, "")) == "" {
			return errors.New("remember needs a text, as in: hamr remember I live in Porto")
		}
		return nil
	}
	return visiting(c, creating, func(v visit) (err error) {
		var marks engine.Amendment
		if *pin {
			marks.Pinned = pin
		}
		if c.Flags().Changed("expires") {
			if marks.Expires, err = expiry(*expires, v.Now()); err != nil {
				return err
			}
		}
		fact, err := v.Remember(v.ctx, v.Scope, strings.Join(v.args, " "), marks)
		return v.show(api.Show(&fact, v.Now()), err, func() { v.say("%s", fact.ID) })
	})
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
