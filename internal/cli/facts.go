package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

func factsCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "facts", Short: "Show what hamr knows about you, by attribute", Args: cobra.NoArgs,
		Example: "  hamr facts\n  hamr facts --attribute home --outdated",
	}
	s := engine.Search{Kinds: []memory.Kind{memory.Fact}, Statuses: []memory.Status{memory.Current}, Paging: engine.Paging{Limit: math.MaxInt}}
	c.Flags().StringVar(&s.Attribute, "attribute", "", "Only the facts of this attribute")
	c.Flags().BoolVar(&s.Pinned, "pinned", false, "Only the pinned facts")
	outdated := c.Flags().Bool("outdated", false, "Also those that no longer hold")
	return visiting(c, existing, func(v visit) error {
		if *outdated {
			s.Statuses = append(s.Statuses, memory.Outdated)
		}
		attributes, err := v.Attributes(v.ctx, v.Scope)
		if err != nil {
			return err
		}
		page, err := v.Search(v.ctx, v.Scope, s)
		return v.show(api.ShowMatches(page, v.Now()), err, func() {
			if page.Total == 0 {
				v.none("such facts", "hamr picks them from chats, and \"hamr remember\" adds one.")
			}
			lines := map[string][]string{}
			for _, fact := range page.Items {
				lines[fact.Claim.Attribute] = append(lines[fact.Claim.Attribute], "  "+line(&fact.Memory, fact.Text, v.Zone))
			}
			for _, a := range attributes {
				if lines[a.Name] != nil {
					v.say("%s\n%s", printable(cmp.Or(a.Name, "none")), strings.Join(lines[a.Name], "\n"))
				}
			}
		})
	})
}

func showCommand() *cobra.Command {
	return visiting(&cobra.Command{
		Use: "show ID", Short: "Show a memory whole, with its quotes and its history", Args: needs("one id"),
		Example: "  hamr show 4fk2m9x01c",
	}, existing, func(v visit) error {
		return v.memory(func(id memory.ID) (memory.Memory, error) { return v.Get(v.ctx, v.Scope, id) })
	})
}

// memory shows what get returns for the id that the command was given.
func (v visit) memory(get func(memory.ID) (memory.Memory, error)) error {
	var m memory.Memory
	id, err := memory.ParseID(v.args[0])
	if err == nil {
		m, err = get(id)
	}
	if errors.Is(err, memory.ErrNotFound) {
		return fmt.Errorf("memory %s of %s: %w; \"hamr facts\" and \"hamr timeline\" print ids", id, v.Scope.Describe(), err)
	}
	if err != nil {
		return err
	}
	d, err := api.Detail(v.ctx, v.Engine, v.Scope, &m)
	return v.show(d, err, func() {
		v.say("%s  %s  %s\n%s", m.ID, minute(m.Time, v.Zone), printable(label(&m)), indented(m.Text))
		field := func(name, value string) {
			if value != "" {
				v.say("%-13s %s", name, printable(value))
			}
		}
		field("title", d.Title)
		field("about", d.Claim.Subject)
		field("attribute", d.Claim.Attribute)
		field("value", d.Claim.Value)
		field("replaced by", d.Successor)
		field("model", d.Model)
		field("importance", fmt.Sprint(d.Importance))
		if m.Conversation.ID != 0 {
			field("conversation", m.AsSource().Names.Conversation)
		}
		if !d.Expires.IsZero() {
			field("expires", minute(d.Expires, v.Zone))
		}
		for _, q := range d.Quotes {
			field("quote", fmt.Sprintf("%s %s %s: %s", minute(q.Time, v.Zone), q.Memory, q.Speaker, q.Text))
		}
		for _, e := range d.History {
			if e.Was != "" {
				e.What += ", and was: " + e.Was
			}
			field("history", minute(e.Time, v.Zone)+" "+e.What)
		}
	})
}

func editCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "edit ID", Short: "Correct, pin, rate, restore or retire a memory", Args: needs("one id"),
		Example: "  hamr edit 4fk2m9x01c --text \"I live in Porto\"\n  hamr edit 4fk2m9x01c --pin\n  hamr edit 4fk2m9x01c --wrong",
	}
	f := c.Flags()
	text := f.String("text", "", "A fact's new words")
	importance := f.Float64("importance", memory.DefaultImportance, "From 0 to 1")
	expires := f.String("expires", "", "Forget it after a time, such as 12h, 30d or 2w, on a date, or never")
	pair := func(yes, does, no, undoes string) func() *bool {
		a, b := f.Bool(yes, false, does), f.Bool(no, false, undoes)
		c.MarkFlagsMutuallyExclusive(yes, no)
		return func() *bool {
			if *a == *b {
				return nil
			}
			return a
		}
	}
	pinned := pair("pin", "Give it to every chat", "unpin", "Recall it only where it matters")
	holds := pair("restore", "The fact still holds", "retire", "The fact no longer holds")
	helpful := pair("helpful", "Raise its importance", "wrong", "Lower its importance")
	return visiting(c, existing, func(v visit) (err error) {
		a := engine.Amendment{Pinned: pinned(), Helpful: helpful()}
		if holds := holds(); holds != nil {
			a.Status = new(memory.Outdated)
			if *holds {
				a.Status = new(memory.Current)
			}
		}
		if f.Changed("text") {
			a.Text = text
		}
		if f.Changed("importance") {
			a.Importance = importance
			if !(*importance >= 0 && *importance <= 1) {
				return errors.New("--importance: want a number from 0 to 1")
			}
		}
		if *expires == "never" {
			a.Expires = new(time.Time)
		} else if f.Changed("expires") {
			if a.Expires, err = expiry(*expires, v.Now()); err != nil {
				return err
			}
		}
		if a == (engine.Amendment{}) {
			return errors.New("edit needs a change, such as --text or --pin; see \"hamr edit --help\"")
		}
		err = v.memory(func(id memory.ID) (memory.Memory, error) { return v.Amend(v.ctx, v.Scope, id, a) })
		if err == nil && a.Helpful != nil && !*a.Helpful {
			fmt.Fprintln(v.stderr, `It ranks lower now, but can still be recalled. To stop that, use --text or --retire on a fact, or "hamr forget".`)
		}
		return err
	})
}
