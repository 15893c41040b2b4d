package command

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/command/syntax"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// assignment is a name, perhaps in quotation marks, and a value.
var assignment = regexp.MustCompile(`(?s)^("[^"]+"|“[^”]+”|[^\s=]+?)(?:\s*=\s*|:?\s+(?:to\s+)?)(.+)$`)

func unquoted(text string) string {
	for _, marks := range [][2]string{{`"`, `"`}, {"“", "”"}} {
		if rest, opens := strings.CutPrefix(text, marks[0]); opens {
			if inner, closes := strings.CutSuffix(rest, marks[1]); closes && !strings.Contains(inner, marks[1]) {
				return inner
			}
		}
	}
	return text
}

func where(conversation string) string {
	if conversation == "" {
		return "for the whole space"
	}
	return "for this conversation"
}

// named returns the notes that a name may mean: the one with just that name, else those
// with it in another letter case, else those with that key in any namespace.
func (c *call) named(name string) ([]memory.Note, error) {
	all, err := c.conversation.Notes(c.ctx)
	bare := strings.TrimRight(name, "?.!")
	return narrowest(all,
		func(n memory.Note) bool { return n.Name() == name || n.Namespace+"/"+n.Key == name },
		func(n memory.Note) bool { return strings.EqualFold(n.Name(), bare) },
		func(n memory.Note) bool { return strings.EqualFold(n.Key, bare) },
	), err
}

// outOfReach reports whether a note is the operator's, and so not the chat's to change.
func (c *call) outOfReach(n memory.Note) bool { return c.Caller.FrontEnd() && !n.Chat }

func unchanged() answer { return say("Nothing was changed: that note was set outside any chat.") }

func setNote(c *call) (answer, error) {
	parts := assignment.FindStringSubmatch(c.Command.Rest)
	if parts == nil || parts[2] == "=" {
		return say("Give a key and a value, as in `hamr: set hp 12`."), nil
	}
	n := memory.Note{Value: unquoted(parts[2]), Conversation: c.conversation.Name(), Chat: true}
	n.Namespace, n.Key = memory.SplitNoteName(unquoted(parts[1]))
	known, err := c.named(unquoted(parts[1]))
	if err != nil {
		return answer{}, err
	}
	if slices.ContainsFunc(known, c.outOfReach) {
		return unchanged(), nil
	}
	if len(known) == 1 { // the note that "get" shows, or this conversation's own in front of it
		n.Namespace, n.Key = known[0].Namespace, known[0].Key
		if c.Chat.Conversation == "" && c.conversation.Set(known[0].ID) {
			n.Conversation = known[0].Conversation
		}
	}
	n, err = c.engine.SetNote(c.ctx, c.Scope, n, memory.NoteCondition{Chats: c.Caller.FrontEnd()})
	switch {
	case errors.Is(err, memory.ErrPrecondition):
		return unchanged(), nil
	case errors.Is(err, engine.ErrRefused):
		return refused(err), nil
	case err != nil:
		return answer{}, err
	}
	a := say("Set %s to %s, %s.", syntax.Quote(n.Name()), syntax.Quote(n.Value), where(n.Conversation))
	if n.Conversation == "" {
		a = a.add("hamr could not tell this chat from others when the note was made, so any chat that names the note gets it.")
	} else if len(known) == 1 && known[0].Conversation == "" {
		a = a.add("Other chats keep the space's note of that name.")
	}
	a.ref = syntax.NewRef(syntax.Note, n.ID.String())
	return a, nil
}

// withNamed answers unless the command names some note.
func (c *call) withNamed(do func([]memory.Note) (answer, error)) (answer, error) {
	if c.Command.Rest == "" {
		return say("Give a key, as in `hamr: %s hp`.", c.Command.Name), nil
	}
	found, err := c.named(unquoted(c.Command.Rest))
	if err != nil || len(found) == 0 {
		return say("There is no note %s here. `hamr: list` shows the notes, and `hamr: forget WORDS` erases memories.", syntax.Quote(c.Command.Rest)), err
	}
	return do(found)
}

func getNote(c *call) (answer, error) {
	return c.withNamed(func(found []memory.Note) (answer, error) {
		if len(found) > 1 {
			return c.listed("Several notes have that key:", found), nil
		}
		n := found[0]
		value := syntax.QuoteUpTo(n.Value, 4000)
		a := say("%s is %s, %s.", syntax.Quote(n.Name()), value, where(n.Conversation))
		if value != "`"+n.Value+"`" {
			a = a.add("That is shortened or altered to suit a chat. The exact value is at " + c.Inspector + "#/notes")
		}
		return a, nil
	})
}

func deleteNote(c *call) (answer, error) {
	return c.withNamed(func(found []memory.Note) (answer, error) {
		if len(found) > 1 {
			return c.listed("Nothing was deleted, since several notes have that key. Give one's whole name:", found), nil
		}
		n := found[0]
		if c.outOfReach(n) {
			return unchanged(), nil
		}
		err := c.engine.DeleteNote(c.ctx, c.Scope, n.Conversation, n.Namespace, n.Key, memory.NoteCondition{Chats: c.Caller.FrontEnd()})
		return say("Deleted %s, which was %s %s.", syntax.Quote(n.Name()), syntax.Quote(n.Value), where(n.Conversation)), err
	})
}

func listNotes(c *call) (answer, error) {
	if syntax.Words(c.Command.Rest) == "rules" {
		return listRules(c)
	}
	all, err := c.conversation.Notes(c.ctx)
	if prefix := strings.ToLower(unquoted(c.Command.Rest)); prefix != "notes" {
		all = slices.DeleteFunc(all, func(n memory.Note) bool {
			return !strings.HasPrefix(strings.ToLower(n.Name()), prefix) && !strings.HasPrefix(strings.ToLower(n.Key), prefix)
		})
	}
	if err != nil || len(all) == 0 {
		return say("There are no such notes here. Set one as in `hamr: set hp 12`."), err
	}
	return c.listed("This chat has "+memory.Count(len(all), "note")+":", all), nil
}

func (c *call) listed(line string, notes []memory.Note) answer {
	return answer{}.add(line, shortList(notes, c.Inspector+"#/notes", func(n memory.Note) string {
		return syntax.Quote(n.Name()) + " is " + syntax.Quote(n.Value) + ", " + where(n.Conversation)
	})...)
}
