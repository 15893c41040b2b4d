package engine

import (
	"maps"
	"slices"
	"strings"

	"hamr/internal/govern"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// steering is the part of a block that rules and hooks have asked for. It stands between memories and notes.
type steering struct {
	text    string
	quoted  []memory.ID
	leftOut int // for lack of room
}

// listed returns a text as lines under a heading, of which none can pass for a heading or a template's token.
func listed(text string) (lines string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines += "\n- " + verbatim(strings.TrimPrefix(line, "- "))
		}
	}
	return lines
}

// under returns the lines that a block has under a heading.
func under(heading, block string) string {
	_, rest, found := strings.Cut("\n"+block, "\n"+heading+"\n")
	if lines, _, _ := strings.Cut(rest, "\n\n"); found {
		return "\n" + lines
	}
	return ""
}

// paragraphs joins the parts of a block.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// steer says, within a budget of tokens, what the earlier blocks do not: first the goals, then the feedback, then hooks' context.
func (f *filler) steer(budget int) (s steering) {
	var goals, context string
	for _, position := range slices.Sorted(maps.Keys(f.blocks)) {
		goals += under(memory.GoalHeading, f.blocks[position])
		if lines := under(memory.ContextHeading, f.blocks[position]); lines != "" {
			context = lines
		}
	}
	section := func(heading string, lines []govern.Line) (text string) {
		for _, line := range lines {
			more := listed(line.Text)
			if text == "" {
				more = heading + more
			}
			if cost := lang.Tokens("\n\n" + more); cost > budget {
				s.leftOut++
			} else {
				text, budget, s.quoted = text+more, budget-cost, append(s.quoted, line.Quotes...)
			}
		}
		return text
	}
	g := f.guidance
	g.Goals = slices.DeleteFunc(slices.Clone(g.Goals), func(goal govern.Line) bool { return strings.Contains(goals+"\n", listed(goal.Text)+"\n") })
	if allListed(g.Context) == context {
		g.Context = nil
	}
	goals, feedback := section(memory.GoalHeading, g.Goals), section(memory.FeedbackHeading, g.Feedback)
	if context = section(memory.ContextHeading, g.Context); context != "" {
		s.quoted = append(s.quoted, f.sent...)
	}
	s.text = paragraphs(goals, context, feedback)
	return s
}

func allListed(lines []govern.Line) (all string) {
	for _, line := range lines {
		all += listed(line.Text)
	}
	return all
}

// tokens counts the blank line before it too.
func (s *steering) tokens() int { return (&noteSection{text: s.text}).tokens() }

// misleads reports whether a block has a goal that does not hold any more. Deleting
// a rule erases its blocks, but not those of a turn under way, or of a chat that it has left.
func (f *filler) misleads(block string) bool {
	goals := allListed(f.guidance.Goals) + "\n"
	for line := range strings.SplitSeq(under(memory.GoalHeading, block), "\n") {
		if line != "" && !strings.Contains(goals, "\n"+line+"\n") {
			return true
		}
	}
	return false
}

// steersAsBefore reports whether the block that the newest message got before has what rules and hooks ask for now.
func (f *filler) steersAsBefore() bool {
	now := f.steer(f.Config.Recall.Budget).text
	return !slices.ContainsFunc(memory.SteeringHeadings, func(heading string) bool { return under(heading, now) != under(heading, f.own) })
}

// giveContext gives hooks' context to a turn that gets no memory.
func (f *filler) giveContext() {
	if len(f.guidance.Context) == 0 {
		return
	}
	f.blocks, f.guidance = nil, govern.Guidance{Context: f.guidance.Context}
	s, receipt := f.steer(min(f.Config.Recall.Budget, f.room().Free)), &f.Turn.Receipt
	receipt.LeftOut = s.leftOut
	if s.text != "" {
		receipt.Block, receipt.Tokens, receipt.Quoted = s.text, lang.Tokens(s.text), s.quoted
		f.Blocks = map[int]string{f.chat.Newest(): s.text}
	}
}

// dropContext takes hooks' context out of a receipt whose turn is not stored. It
// may repeat the message, and nothing would lead forgetting to it.
func dropContext(r *memory.Receipt) {
	recap, own := r.Fold.Split(r.Block)
	if lines := under(memory.ContextHeading, own); lines != "" {
		before, after, _ := strings.Cut(own, memory.ContextHeading+lines)
		r.Block = recap + paragraphs(strings.TrimSpace(before), strings.TrimSpace(after))
	}
}
