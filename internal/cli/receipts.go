package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hamr/internal/api"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

func receiptsCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "receipts [ID]", Short: "Show what each chat request was given, and why", Args: cobra.MaximumNArgs(1),
		Long:    "List the newest receipts, or show one: the exact block, the parts of each score, and what was left out.\n\"hamr edit ID --helpful\" or \"--wrong\" marks a memory in it.",
		Example: "  hamr receipts\n  hamr receipts last\n  hamr receipts --follow",
	}
	limit := c.Flags().Int("limit", 20, "How many to list")
	follow := c.Flags().BoolP("follow", "f", false, "Go on to print each new one")
	return visiting(c, existing, func(v visit) error {
		page, err := api.ListReceipts(v.ctx, v.Engine, v.Scope, engine.Paging{Limit: min(*limit, math.MaxInt32)})
		switch {
		case err != nil:
			return err
		case len(v.args) > 0:
			if v.args[0] == "last" && len(page.Receipts) > 0 {
				v.args[0] = page.Receipts[0].ID
			}
			r, err := api.ReadReceipt(v.ctx, v.Engine, v.Scope, v.args[0])
			return v.show(r, err, func() {
				v.say("%s", v.summary(r))
				v.explain(r)
			})
		case *follow:
			return v.follow(len(page.Receipts))
		}
		return v.show(page, nil, func() {
			for _, r := range page.Receipts {
				v.say("%s", v.summary(r))
			}
			v.rest("receipts", len(page.Receipts), len(page.Receipts))
		})
	})
}

// follow prints so many of the newest receipts, oldest first, and then each new one.
func (v visit) follow(first int) error {
	const window = 100 // a slow reply's receipt is stored after later ones
	for seen := map[string]bool(nil); ; {
		page, err := api.ListReceipts(v.ctx, v.Engine, v.Scope, engine.Paging{Limit: max(window, first)})
		listed := map[string]bool{}
		for i, r := range slices.Backward(page.Receipts) {
			listed[r.ID] = true
			if !seen[r.ID] && (seen != nil || i < first) {
				err = v.show(r, err, func() { v.say("%s", v.summary(r)) })
			}
		}
		seen = listed
		if err != nil && v.ctx.Err() == nil {
			return err
		}
		select {
		case <-v.ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func (v visit) summary(r api.Receipt) string {
	return fmt.Sprintf("%s  %s  %-9s %4d tokens %4.0f ms  %s", r.ID, minute(r.Time, v.Zone), r.Outcome, r.Tokens, r.Millis,
		printable(strings.TrimPrefix(r.Model+": ", ": ")+cmp.Or(r.Typed, "("+cmp.Or(r.Skipped, r.Unstored, "no message is stored")+")")))
}

// explain prints a receipt's block, and how it came about.
func (v visit) explain(r api.Receipt) {
	if r.Fold != nil {
		v.say("Folded: %s of about %d tokens were left out.", memory.Count(r.Fold.Messages, "message"), r.Fold.Tokens)
	}
	if r.Recap != "" {
		v.say("%s", indented(r.Recap))
	} else if r.Fold != nil && !r.Fold.Began {
		v.say("Their recap is on the receipt of the turn that folded them.")
	}
	switch {
	case r.Erased:
		v.say("The block is gone, since a memory in it was forgotten or corrected, or a goal deleted.")
	case r.Block != "":
		v.say("Block, %d tokens:\n%s", r.Tokens, indented(r.Block))
	case slices.ContainsFunc(r.Candidates, func(c memory.Candidate) bool { return c.Verdict == memory.OverBudget }) && r.Skipped == "":
		v.say("No block: what was relevant did not fit into %d tokens. Load the model with a larger context, or raise --budget.", r.Budget)
	default:
		v.say("No block: %s.", printable(cmp.Or(r.Skipped, "nothing new was relevant enough")))
	}
	var violations []engine.Explained
	for _, shown := range r.Violations {
		violations = append(violations, shown.Explained)
	}
	for _, line := range engine.Conduct(&r.Detail, violations, inQuotes) {
		v.say("%s.", line)
	}
	if len(r.Gate) > 0 {
		v.say("Gate, open above 0: %s", sum(r.Gate))
	}
	for _, c := range r.Candidates {
		text := "(forgotten)"
		if m, exists := r.Memories[c.Memory]; exists {
			text = cmp.Or(m.Name, string(m.Role), string(m.Kind)) + ": " + m.Text
		}
		verdict := "left out: " + string(c.Verdict)
		if c.Verdict == memory.Injected {
			verdict = strings.TrimSuffix("injected: "+c.Reason, ": ")
		}
		v.say("\n%.2f  %s  %s\n      %s\n      relevance %s; × recency %.2f × importance %.2f", c.Score, c.Memory, printable(text), printable(verdict), sum(c.Parts), c.Recency, c.Weight)
	}
}

// sum shows a total and its parts, the largest first.
func sum(parts map[string]float64) string {
	var total float64
	names := slices.SortedFunc(maps.Keys(parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(math.Abs(parts[b]), math.Abs(parts[a])), cmp.Compare(a, b))
	})
	for i, name := range names {
		total, names[i] = total+parts[name], fmt.Sprintf("%s %+.2f", name, parts[name])
	}
	return fmt.Sprintf("%.2f (%s)", total, strings.Join(names, ", "))
}
