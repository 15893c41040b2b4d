package engine

import (
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// WithoutCommands returns a client's own record of a conversation as hamr would have stored it:
// without commands and their answers, and with what was said while off marked as Forgotten.
func WithoutCommands(messages []memory.Memory) (kept []memory.Memory) {
	var unsaid []string
	off, afterCommand := false, false
	for i, m := range messages {
		c, commanded := syntax.Parse(m.Text)
		if _, bare := syntax.Verdict(m.Text); bare && i+1 < len(messages) {
			_, commanded = syntax.ParseAnswer(messages[i+1].Text)
		}
		_, signed := syntax.ParseAnswer(m.Text)
		switch user := m.Role == memory.User; {
		case user && commanded:
			off, afterCommand = c.Name == syntax.Off || off && c.Name != syntax.On, true
			continue
		case !user && (afterCommand || signed):
			continue
		case off:
			m.Status, unsaid = memory.Forgotten, append(unsaid, m.Text)
		case !user && len(unsaid) > 0 && recall.Echoes(unsaid, m.Text):
			m.Status = memory.Forgotten
		}
		kept, afterCommand = append(kept, m), false
	}
	return kept
}
