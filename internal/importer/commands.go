package importer

import (
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// withoutCommands takes chat commands and hamr's answers out of a conversation, as the
// proxy does. What was said while memory was off leaves only nodes, as do replies that repeat it, and no title.
func (c conversation) withoutCommands() conversation {
	answerAt := func(i int) (syntax.Answer, bool) {
		if i >= len(c.messages) || c.messages[i].Role != memory.Assistant {
			return syntax.Answer{}, false
		}
		return syntax.ParseAnswer(c.messages[i].Text)
	}
	var kept []memory.Memory
	var unsaid []string
	state := syntax.On
	for i, m := range c.messages {
		answer, ours := answerAt(i)
		switched := answer.Switch
		if m.Role == memory.User {
			command, is := syntax.Parse(m.Text)
			_, answered := answerAt(i + 1) // a bare yes or no
			switched, ours = command.Name, is || answered
			c.forgets = c.forgets || is && command.Name == "forget"
		}
		if switched == syntax.Off || switched == syntax.On {
			state = switched
		}
		switch {
		case ours:
			continue
		case state == syntax.Off:
			m.Status, c.title, unsaid = memory.Forgotten, "", append(unsaid, m.Text)
		case m.Role == memory.Assistant && len(unsaid) > 0 && recall.Echoes(unsaid, m.Text):
			m.Status = memory.Forgotten
		}
		kept = append(kept, m)
	}
	c.messages = kept
	return c
}
