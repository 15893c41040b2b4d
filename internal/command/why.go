package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hamr/internal/command/syntax"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

func why(c *call) (answer, error) {
	r, here, err := c.lastReceipt()
	if err != nil || r.ID == "" {
		return say("There is no reply to explain yet."), err
	}
	var a answer
	if !here {
		a = say("hamr knows of no reply in this conversation, so this is about the last one in any, at %s.",
			r.Time.In(c.engine.Now().Location()).Format("2006-01-02 15:04"))
	}
	recap, block := r.Fold.Split(r.Block)
	switch {
	case r.Erased && block == "":
		a = a.add("The last reply had a block, which is gone since a memory in it was forgotten or corrected, or a goal deleted.")
	case block != "":
		a = a.add("For the last reply, the model was reminded of:", blockLines(block)...)
	case r.Skipped != "":
		a = a.add("The last reply got no memory: " + syntax.Quote(r.Skipped))
	default:
		a = a.add("For the last reply, the model was reminded of nothing new.")
	}
	if list := c.leftOut(r.Candidates); len(list) > 0 {
		a = a.add("Left out:", list...)
	}
	violations, err := c.engine.ViolationsOf(c.ctx, c.Scope, &r)
	if err != nil {
		return answer{}, err
	}
	if list := engine.Conduct(&r.Detail, violations, syntax.Quote); len(list) > 0 {
		a = a.add("About the reply:", list...)
	}
	notes := []string{fmt.Sprintf("The block had %s, and recall took %.1f ms.", memory.Count(r.Tokens, "token"), r.Millis)}
	if r.Replayed > 0 {
		notes = append(notes, "The model also saw "+memory.Count(r.Replayed, "earlier block")+".")
	}
	if r.Fold != nil {
		notes = append(notes, "To fit the model's window, the chat's first "+memory.Count(r.Fold.Messages, "message")+" went.")
	}
	if recap != "" {
		notes = append(notes, "A recap took their place.")
	}
	if r.Unstored != "" && r.Unstored != r.Skipped {
		notes = append(notes, "The turn was not stored: "+r.Unstored+".")
	}
	return a.add(strings.Join(notes, " ") + " The whole receipt: " + c.Inspector + "#/receipts/" + r.ID), nil
}

// lastReceipt returns that of the conversation's last reply, else of the scope's, else none.
func (c *call) lastReceipt() (r memory.Receipt, here bool, err error) {
	if said := c.conversation.Said(); len(said) > 0 {
		found, err := c.engine.Receipts(c.ctx, c.Scope, memory.ReceiptFilter{Messages: said[len(said)-1:], Limit: 1})
		if err != nil {
			return r, false, err
		}
		if len(found) > 0 {
			return found[0], true, nil
		}
	}
	found, err := c.engine.Receipts(c.ctx, c.Scope, memory.ReceiptFilter{Limit: 100})
	// Commands and side tasks have no model in theirs.
	if i := slices.IndexFunc(found, func(r memory.Receipt) bool { return r.Model != "" || r.Message != 0 }); i >= 0 {
		r = found[i]
	}
	return r, false, err
}

func blockLines(block string) (list []string) {
	const most = 8
	lines := strings.Split(strings.TrimSpace(block), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return slices.Contains(append([]string{"", memory.BlockHeading, memory.StoryHeading, memory.NotesHeading, memory.SharedNotesHeading}, memory.SteeringHeadings...), line)
	})
	for _, line := range lines[:min(most, len(lines))] {
		list = append(list, syntax.Quote(strings.Replace(strings.TrimPrefix(strings.TrimPrefix(line, "- "), "["), "] ", " ", 1)))
	}
	if len(lines) > most {
		list = append(list, "and "+memory.Count(len(lines)-most, "more line"))
	}
	return list
}

// leftOut lists the best candidates that were not injected.
func (c *call) leftOut(candidates []memory.Candidate) (list []string) {
	const most = 3
	for _, candidate := range candidates {
		if candidate.Verdict == memory.Injected || len(list) == most {
			continue
		}
		id, bad := memory.ParseID(candidate.Memory)
		if m, err := c.engine.Get(c.ctx, c.Scope, id); cmp.Or(bad, err) == nil {
			list = append(list, c.line(m)+" ("+string(candidate.Verdict)+")")
		}
	}
	return list
}
