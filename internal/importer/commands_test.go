package importer

import (
	"strings"
	"testing"

	"hamr/internal/memory"
)

func TestWithoutCommands(t *testing.T) {
	var messages []memory.Memory
	for i, text := range []string{
		"Hello", "Shall I go on?", "yes", "Good.", "hamr: forget Rowan", "[hamr] Sure? (question a)", "Yes.", "[hamr] Forgot it.",
		"Hamr: off.", "[hamr] Off.", "I see Doctor Varga.", "Fine.", "hamr: why", "[hamr] So.", "Still here.", "Yes.",
		"hamr: on", "[hamr] On.", "Whom do I see?", "You see Doctor Varga.", "I keep bees.", "Nice.",
	} {
		messages = append(messages, memory.Memory{Role: []memory.Role{memory.User, memory.Assistant}[i%2], Text: text})
	}
	var got []string
	for _, m := range (conversation{messages: messages}).withoutCommands().messages {
		if m.Status == memory.Forgotten {
			m.Text = "-"
		}
		got = append(got, m.Text)
	}
	if got := strings.Join(got, "|"); got != "Hello|Shall I go on?|yes|Good.|-|-|-|-|Whom do I see?|-|I keep bees.|Nice." {
		t.Error(got)
	}
}
