package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

var kindNames = []string{"message", "episode", "fact", "topic", "document"}

func timelineCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "timeline [WORDS]", Short: "List conversations and episodes, or find memories by words, date, kind and model",
		Long: "List conversations with their episodes, last continued first. With words or --kind, list the memories\n" +
			"that match, best or newest first. With --conversation, print that one whole.",
		Example: "  hamr timeline\n  hamr timeline kitchen tiles --from 2026-03-01 --kind message,fact\n  hamr timeline --conversation 4fk2m9x01b",
	}
	var s engine.Search
	var period api.Period
	c.Flags().StringVar(&period.From, "from", "", "The first date")
	c.Flags().StringVar(&period.To, "to", "", "The last date")
	c.Flags().StringVar(&period.Model, "model", "", "Only chats with this model")
	c.Flags().StringVar(&s.Conversation, "conversation", "", "Only this conversation or document")
	c.Flags().IntVar(&s.Limit, "limit", 20, "How many to show")
	kinds := c.Flags().StringSlice("kind", nil, "Only these kinds: "+strings.Join(kindNames, ", "))
	return visiting(c, existing, func(v visit) (err error) {
		for _, kind := range *kinds {
			s.Kinds = append(s.Kinds, memory.Kind(kind))
			if !slices.Contains(kindNames, kind) {
				return fmt.Errorf("--kind %q: want one of %s", kind, strings.Join(kindNames, ", "))
			}
		}
		if s.Period, err = period.Parse(v.Zone); err != nil {
			return err
		}
		s.Text = strings.TrimSpace(strings.Join(v.args, " "))
		browsing := s.Text == "" && s.Kinds == nil
		if browsing && s.Conversation == "" {
			return v.conversations(s)
		}
		if browsing {
			s.Kinds = []memory.Kind{memory.Message, memory.Document}
			if !c.Flags().Changed("limit") {
				s.Limit = math.MaxInt
			}
		}
		if s.Text != "" {
			if err := v.loadModels(); err != nil {
				return err
			}
		}
		page, err := v.Search(v.ctx, v.Scope, s)
		return v.show(api.ShowMatches(page, v.Now()), err, func() {
			for _, m := range page.Items {
				if browsing {
					v.say("%s  %s  %s\n%s", m.ID, minute(m.Time, v.Zone), printable(label(&m.Memory)), indented(m.Text))
				} else {
					v.say("%s", line(&m.Memory, cmp.Or(m.Excerpt, m.Text), v.Zone))
				}
			}
			v.rest("such memories", len(page.Items), page.Total)
		})
	})
}

func (v visit) conversations(s engine.Search) error {
	page, models, err := v.Conversations(v.ctx, v.Scope, memory.Message, s.Period, s.Paging)
	return v.show(api.ShowTimeline(page, models, v.Now()), err, func() {
		for _, c := range page.Items {
			v.say("%s  %s  %s (%s)", printable(c.ID), minute(c.End, v.Zone), printable(c.Title), printable(strings.Join(append([]string{memory.Count(c.Size, "message")}, c.Models...), ", ")))
			for _, episode := range c.Episodes {
				v.say("  %s", line(&episode, episode.Text, v.Zone))
			}
		}
		v.rest("conversations", len(page.Items), page.Total)
	})
}

// rest ends a list that is empty, or was cut.
func (v visit) rest(things string, shown, total int) {
	if total == 0 {
		v.none(things, "")
	} else if shown < total {
		v.say("… and %d more; --limit shows them", total-shown)
	}
}

func documentsCommand() *cobra.Command {
	return visiting(&cobra.Command{
		Use: "documents", Short: "List the imported documents", Args: cobra.NoArgs,
		Example: "  hamr documents\n  hamr timeline --conversation document:lease.pdf    # read one\n  hamr forget --conversation document:lease.pdf",
	}, existing, func(v visit) error {
		all, err := api.ListDocuments(v.ctx, v.Engine, v.Scope)
		return v.show(all, err, func() {
			for _, d := range all.Documents {
				v.say("%s  %s  %s (%s)", printable(d.ID), minute(d.Time, v.Zone), printable(d.Title), memory.Count(d.Sections, "section"))
			}
			v.rest("documents", len(all.Documents), len(all.Documents))
		})
	})
}
