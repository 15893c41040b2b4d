package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

func rulesCommand() *cobra.Command {
	c := listRulesCommand(&cobra.Command{
		Use: "rules", Short: "List, add and delete rules for replies, and show their violations", Args: cobra.NoArgs,
		Long:    "A rule holds for a space, or for one conversation, from the next chat request.\nThese commands work whether or not a server is running.",
		Example: "  hamr rules add ban as an AI\n  hamr rules\n  hamr rules violations",
	})
	c.AddCommand(listRulesCommand(&cobra.Command{Use: "list", Short: "List rules", Args: cobra.NoArgs, Example: "  hamr rules list --conversation c1"}),
		addRuleCommand(), deleteRulesCommand(), violationsCommand())
	return c
}

func listRulesCommand(c *cobra.Command) *cobra.Command {
	conversation := c.Flags().String("conversation", "", "Only those that hold in this conversation: its own and the space's")
	return visiting(c, existing, func(v visit) error {
		rules, err := v.Rules(v.ctx, v.Scope, memory.RulesIn(*conversation))
		return v.show(api.ShowRules(rules), err, func() {
			for _, r := range rules {
				v.say("%s", ruleLine(r))
			}
			if len(rules) == 0 {
				v.none("rules", `Add one with "hamr rules add ban as an AI".`)
			}
		})
	})
}

func addRuleCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "add KIND TEXT", Short: "Add a goal, a ban, a pattern or a grounding",
		Long: "  goal TEXT        stays before the model, which is reminded when it drifts\n" +
			"  ban PHRASE       never reaches the client, in any letter case\n" +
			"  pattern REGEXP   does the same for a regular expression in Go's syntax\n" +
			"  grounding START  corrects a reply that misstates a note whose name starts so; * is all",
		Example: "  hamr rules add ban as an AI\n  hamr rules add pattern '(?i)\\bdelv(e|es|ing)\\b'\n  hamr rules add --conversation c1 goal Plan a week in Lisbon\n  hamr rules add grounding '*'",
		Args: func(c *cobra.Command, args []string) error {
			if len(args) < 2 {
				return lacking(c, "a kind and a text")
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (kinds []cobra.Completion, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				kinds = []string{string(memory.Goal), string(memory.Ban), string(memory.Pattern), string(memory.Grounding)}
			}
			return kinds, cobra.ShellCompDirectiveNoFileComp
		},
	}
	conversation := c.Flags().String("conversation", "", "The rule is this conversation's, not the whole space's")
	return visiting(c, creating, func(v visit) error {
		r, added, err := v.AddRule(v.ctx, v.Scope, memory.Rule{Kind: memory.RuleKind(v.args[0]), Text: strings.Join(v.args[1:], " "), Conversation: *conversation})
		return v.show(api.ShowRule(r), err, func() {
			v.say("%s", ruleLine(r))
			if !added {
				v.say("That rule was there already.")
			}
		})
	})
}

func deleteRulesCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "delete ID...", Short: "Delete rules", Example: "  hamr rules delete 4fk2m9x01c", ValidArgsFunction: stored(ruleIDs),
		Args: func(c *cobra.Command, args []string) error {
			return needs(`an id from "hamr rules"`)(c, args[:min(1, len(args))])
		},
	}
	acceptYes(c)
	return visiting(c, existing, func(v visit) error {
		var ids []memory.ID
		var rules []memory.Rule
		for _, id := range v.args {
			r, err := v.Rule(v.ctx, v.Scope, id)
			if err != nil {
				return fmt.Errorf(`%w; nothing was deleted, and "hamr rules" prints the ids`, err)
			}
			ids, rules = append(ids, r.ID), append(rules, r)
		}
		return v.show(api.ShowRules(rules), v.DeleteRules(v.ctx, v.Scope, ids...), func() {
			for _, r := range rules {
				v.say("Deleted %s", ruleLine(r))
			}
		})
	})
}

func violationsCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "violations", Short: "List the newest breaches of rules", Args: cobra.NoArgs,
		Long: "Each line starts with a receipt's id, which \"hamr receipts ID\" explains.", Example: "  hamr rules violations --limit 100",
	}
	limit := c.Flags().Int("limit", 20, "How many to list")
	return visiting(c, existing, func(v visit) error {
		page, err := api.ListViolations(v.ctx, v.Engine, v.Scope, engine.Paging{Limit: min(*limit, memory.MaxViolations)})
		return v.show(page, err, func() {
			for _, shown := range page.Violations {
				v.say("%s  %s  %s", shown.Receipt, minute(shown.Time, v.Zone), shown.Explained.Says(inQuotes))
			}
			if len(page.Violations) == 0 {
				v.none("violations", "")
			} else if page.Next != "" {
				v.say("There are more; raise --limit.")
			}
		})
	})
}

func inQuotes(text string) string { return `"` + printable(text) + `"` }

func ruleLine(r memory.Rule) string {
	text := fmt.Sprintf("%s  %-9s  %s", r.ID, r.Kind, printable(r.Text))
	if r.Conversation != "" {
		text += "  (conversation " + printable(r.Conversation) + ")"
	}
	return text
}

func ruleIDs(v visit, offer func(string, string)) {
	rules, _ := v.Rules(v.ctx, v.Scope, memory.RuleFilter{All: true})
	for _, r := range rules {
		offer(r.ID.String(), string(r.Kind)+" "+r.Text)
	}
}
