//go:build live

package live

import (
	"testing"

	. "hamr/test/harness"
)

func TestAModelWithoutToolsIsOfferedNone(t *testing.T) {
	for _, variable := range []string{"HAMR_LIVE_OLLAMA", "HAMR_LIVE_LLAMA"} {
		s, d := NewHome(t).Serve(need(t, variable), "--tools", "--context", "4096"), DialectOf("/v1/chat/completions")
		reply := s.Post(d.Path, greedy(d.Request(small, true, "Hello")))
		Equal(t, s.Receipt(reply.Header).Get("[outcome,tool_tokens]").Raw, `["complete"]`)
	}
}
