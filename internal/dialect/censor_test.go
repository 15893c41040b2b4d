package dialect

import (
	"strings"
	"testing"

	"hamr/internal/ban"
	"hamr/internal/memory"
)

// FuzzCensor checks that whatever an upstream sends, in however many rounds, the client gets only whole JSON.
func FuzzCensor(f *testing.F) {
	for _, seed := range []string{
		`{"message":{"content":"A fo","thinking":"f"},"response":"fo"}` + "\n" + `{"message":{"content":"x. f"},"done":true,"eval_count":3}`,
		`data: {"choices":[{"delta":{"content":"fox","tool_calls":[{"function":{"arguments":"{\"a"}}]}}]}` + "\n\ndata: [DONE]",
		`{"choices":[{"message":{"content":"A fox."},"logprobs":{}}],"usage":{"prompt_tokens":3}}`,
		"event: a\r\n" + `data: {"type":"response.output_text.delta",` + "\n" + `data: "delta":"f","sequence_number":1}` + "\n\n" + `error: {"message":"fox"}`,
		`data: {"content_block":{"text":"f","input":{"a":"fox"}}}` + "\n\n" + `data: {"type":"message_stop"}`,
	} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	bans, _ := ban.New([]memory.Rule{{Kind: memory.Ban, Text: "fox"}})
	f.Fuzz(func(t *testing.T, reply string, streamed bool) {
		const body = `{"messages":[{"role":"assistant","content":"A"}]}`
		for path, d := range routes {
			c := d.Censor(body, map[bool]string{true: eventStream, false: plainJSON}[streamed], bans, 2, func(memory.Rule, bool) {})
			var events []string
			for round := 1; ; round++ {
				if !streamed {
					events = append(events, c.Event(reply))
				}
				for line := range strings.SplitSeq(reply, "\n") {
					if streamed && !c.Abandoned() {
						events = append(events, strings.Split(c.Line(line), "\n")...)
					}
				}
				if !c.Abandoned() {
					break
				}
				if next := c.Continued(body, true); !IsObject(next) {
					t.Fatalf("%s: asked with %q", path, next)
				}
				if round == 2 {
					c.Restart()
					c.GiveUp()
					break
				}
			}
			for _, event := range events {
				event = strings.TrimPrefix(event, "data: ")
				if event != "" && event != ":" && event != "[DONE]" && !strings.HasPrefix(event, "event:") && !IsObject(event) {
					t.Fatalf("%s: sent %q", path, event)
				}
			}
		}
	})
}
