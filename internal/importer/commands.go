package importer

import (
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

// withoutCommands takes chat commands and hamr's answers out of a conversation, as the
// proxy does. What was said while memory was off leaves only nodes, and no title.
func (c conversation) withoutCommands() conversation {
	answerAt := func(i int) (syntax.Answer, bool) {
		if i >= len(c.messages) || c.messages[i].Role != memory.Assistant {
			return syntax.Answer{}, false
		}
		return syntax.ParseAnswer(c.messages[i].Text)
	}
	var kept []memory.Memory
	state := syntax.On
	for i, m := range c.messages {
		answer, ours := answerAt(i)
		switched := answer.Switch
		if m.Role == memory.User {
			command, is := syntax.Parse(m.Text)
			_, answered := answerAt(i + 1) // a bare yes or no
			switched, ours = command.Name, is || answered
		}
		if switched == syntax.Off || switched == syntax.On {
			state = switched
		}
		if state == syntax.Off {
			m.Status, c.title = memory.Forgotten, ""
		}
		if !ours {
			kept = append(kept, m)
		}
	}
	c.messages = kept
	return c
}
