package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"hamr/internal/command/syntax"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

const just = `(what|all|everything|the thing) (that )?(i|we) (have |ve )?(just )?(said|told you|wrote|typed|discussed|talked about)`

// These match what syntax.Words leaves, save the last.
var (
	wholeChat  = regexp.MustCompile(`^((all of |everything in |` + just + ` in )?((this|the|our) )?(whole |entire |current )?(chat|conversation|thread)|(everything|` + just + `) here)( please)?$`)
	previous   = regexp.MustCompile(`^(about )?(that|this|it|what (i|we) (have |ve )?(just )?(said|told you|wrote|typed)|i (just )?said that|((my|the|that) )?(last|previous)( (message|one|thing))?)( please)?$`)
	everything = regexp.MustCompile(`^(all|everything|me|it all)( (you know )?about me| you know)?$`)
	preamble   = regexp.MustCompile(`(?i)^((` + just + `|everything|anything|all) )?(about|that) `)
)

func forget(c *call) (answer, error) {
	words := syntax.Words(c.Command.Rest)
	id, _ := memory.ParseID(words)
	switch named := c.conversation.Existing(id); {
	case words == "":
		return say("Say what to forget: `hamr: forget WORDS`, `hamr: forget that` or `hamr: forget this chat`."), nil
	case everything.MatchString(words):
		return say("Nothing was erased. To erase everything, run `hamr forget --all` or go to %s", c.Inspector), nil
	case wholeChat.MatchString(words):
		return c.forgetChat()
	case previous.MatchString(words):
		return c.ask(c.conversation.Previous(), false, "Nothing is stored of your last message.")
	case named.Valid():
		return c.ask(named, false, "")
	}
	query := strings.Trim(preamble.ReplaceAllString(c.Command.Rest, ""), " .!?。！\"'“”")
	return c.ask(engine.Selection{Query: query}, false, "Nothing in memory matches that, so nothing was erased. Try fewer words, such as a name.")
}

func (c *call) forgetChat() (answer, error) {
	s, err := c.conversation.Whole(c.ctx, c.sparing(engine.Selection{}, true))
	switch {
	case err != nil:
		return answer{}, err
	case s.Valid():
	case c.Chat.Commands.Lone && c.Chat.Conversation == "":
		return say("Nothing was erased: this message came with no history and no id, so hamr cannot tell which conversation you mean. "+
			"Say `hamr: forget that` or `hamr: forget WORDS`. %s.", deleting), nil
	default: // a fold would store it
		if err := c.conversation.Hide(c.ctx); err != nil {
			return answer{}, err
		}
	}
	return c.ask(s, true, "Nothing is stored of this conversation.")
}

// sparing keeps from a selection what the operator set. The owner may take a conversation's rules with it.
func (c *call) sparing(s engine.Selection, whole bool) engine.Selection {
	s.SparesNotes = c.Caller.FrontEnd()
	if !whole || !c.Caller.Admin() {
		s.Spares = func(r memory.Rule) bool { return !r.Chat }
	}
	return s
}

// ask shows what forgetting would take.
func (c *call) ask(s engine.Selection, whole bool, otherwise string) (answer, error) {
	var f engine.Forgotten
	var err error
	s = c.sparing(s, whole)
	if s.Valid() {
		f, err = c.engine.Forget(c.ctx, c.Scope, s, true)
	}
	if errors.Is(err, memory.ErrNotFound) { // the note or the rule of the last answer has gone
		err = nil
	}
	if err != nil || len(f.Memories) == 0 {
		return say("%s %s.", otherwise, deleting), err
	}
	return c.question(answer{}, f, whole), nil
}

func (c *call) question(a answer, f engine.Forgotten, whole bool) answer {
	const most = 12
	// What the user said comes first: the rest follows from it.
	rank := func(m memory.Memory) int {
		switch {
		case m.Kind.Kept() || m.Searchable() && m.Role != memory.Assistant:
			return 0
		case m.Kind == memory.Message:
			return 1
		}
		return 2
	}
	all := slices.SortedStableFunc(slices.Values(f.Memories), func(a, b memory.Memory) int { return cmp.Compare(rank(a), rank(b)) })
	var list []string
	for _, m := range all {
		if !m.Searchable() && !m.Kind.Kept() && len(list) > 0 {
			break
		}
		if len(list) == most {
			list = append(list, "and more, which you can see at "+c.Inspector)
			break
		}
		m.Text = cmp.Or(goingPart(f, m), m.Text)
		list = append(list, c.line(m))
	}
	a = a.add("This would erase "+memory.InWords(memory.Tally(all))+", in whole or in part:", list...)
	a = remaining(a, f).add(deleting + "; only forgetting erases it here. Forget this for good? Answer yes or no.")
	a.ref = c.conversation.Ask(f, whole)
	return a
}

// goingPart returns the words that a message would lose, unless it is selected whole.
func goingPart(f engine.Forgotten, m memory.Memory) string {
	if slices.Contains(f.Selected.IDs, m.ID) {
		return ""
	}
	var spans []lang.Span
	for _, part := range f.Selected.Parts {
		if part.Message == m.ID {
			spans = append(spans, part.Span)
		}
	}
	for _, fact := range f.Memories {
		if source, states := fact.Source(m.ID); states && fact.Kind == memory.Fact && slices.Contains(f.Selected.IDs, fact.ID) {
			spans = append(spans, source.Spans...)
		}
	}
	var pieces []string
	for _, span := range lang.Union(spans...) {
		pieces = append(pieces, span.In(m.Text))
	}
	return strings.Join(pieces, " … ")
}

// line shows a memory in a list.
func (c *call) line(m memory.Memory) string {
	label := string(m.Kind)
	if m.Kind == memory.Message {
		label = map[memory.Role]string{memory.User: "you", memory.Assistant: "reply"}[m.Role]
	}
	return m.Time.In(c.engine.Now().Location()).Format(time.DateOnly) + " " + label + ": " + syntax.Quote(m.Text)
}

func remaining(a answer, f engine.Forgotten) answer {
	if f.Remaining == 0 {
		return a
	}
	return a.add(fmt.Sprintf("Other memories with the same names or numbers stay (%d). To take them too, forget these words one by one: %s",
		f.Remaining, syntax.Quote(strings.Join(f.Shared, ", "))))
}

// stale reports whether a question is too old for a yes to be surely meant for it.
func (c *call) stale(q engine.Question) bool { return c.engine.Now().Sub(q.Time) > 15*time.Minute }

// confirm takes the answer to a question.
func confirm(c *call) (answer, error) {
	q, open := c.conversation.Question()
	if !open {
		return say("No question is open, so nothing more was erased. To be asked, say `hamr: forget WORDS`."), nil
	}
	if c.Command.Name == syntax.No {
		return say("Nothing was erased."), nil
	}
	q.Selection = c.sparing(q.Selection, q.Whole)
	f, err := c.engine.Forget(c.ctx, c.Scope, q.Selection, true)
	switch {
	case errors.Is(err, memory.ErrNotFound):
		return say("Nothing was erased, because some of that has changed or gone since. Say `hamr: forget` with the same words again."), nil
	case err != nil:
		return answer{}, err
	case c.Command.Name == syntax.Unsure:
		return c.question(say("Nothing is erased yet: that takes a clear yes."), f, q.Whole), nil
	case c.stale(q) || !q.Showed(f):
		return c.question(say("Nothing is erased yet: the question is old, or memory has changed since."), f, q.Whole), nil
	}
	f, err = c.engine.Forget(c.ctx, c.Scope, q.Selection, false)
	if err == nil && q.Whole {
		err = c.conversation.Hide(c.ctx)
	}
	a := say("Forgot %s. Your client keeps its own copy of each chat, which the model still sees there; delete that in the client.", memory.InWords(memory.Tally(f.Memories)))
	if f.Pending != nil {
		a = a.add("It can no longer be recalled, but " + syntax.Quote(f.Pending.Error()))
	}
	return remaining(a, f), err
}
