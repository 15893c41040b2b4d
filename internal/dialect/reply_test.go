package dialect

import (
	"testing"

	"pgregory.net/rapid"

	"hamr/internal/clients"
	_ "hamr/internal/seeded"
)

var table = clients.BuiltIn()

func TestReplyCutAnywhere(t *testing.T) {
	const sse, lines = "text/event-stream", "application/x-ndjson"
	for name, c := range map[string]struct {
		dialect           *Dialect
		contentType, body string
		text              string
		done              bool
	}{
		"tool calls": {&ollamaChat, lines, `{"message":{"content":"","tool_calls":[{"function":{"arguments":{"done":true}}}]},"done":false}
{"message":{"content":"é\u00e9}"},"done":true}`, "éé}", true},
		"a broken line":      {&ollamaGenerate, lines, "{\"response\":\"a{\n{\"response\":\"b\",\"done\":true}\n", "b", true},
		"no end":             {&ollamaGenerate, lines, `{"response":"a"}` + "\n" + `{"error":"x"}`, "a", false},
		"unclosed reasoning": {&ollamaGenerate, lines, `{"response":"<think>hmm"}`, "", false},
		"opened by template": {&ollamaGenerate, lines, `{"response":"hmm</think> Yes.","done":true}`, "Yes.", true},
		"a tag in the text":  {&ollamaGenerate, lines, `{"response":"Use <think></think>.","done":true}`, "Use <think></think>.", true},
		"comments, and two choices": {&openAIChat, sse, ": ping {\r\n\r\nevent: x\r\n" +
			`data:{"choices":[{"index":0,"delta":{"content":null,"reasoning_content":"hmm"}}]}` + "\r\n\r\n" +
			`data: {"choices":[{"index":1,"delta":{"content":"other"},"finish_reason":"stop"}]}` + "\r\n\r\n" +
			`data: {"choices":[{"index":0,"delta":{"content":"世界"},"finish_reason":""}]}` + "\r\n\r\n" +
			`data: {"choices":[],"usage":{}}` + "\r\n\r\ndata: [DONE]", "世界", true},
		"a failed response": {&openAIResponses, sse, `data: {"type":"response.output_text.delta","delta":"a"}` + "\n\n" +
			`data: {"type":"response.failed","response":{"output":[]}}` + "\n\n", "a", false},
		"a message cut off": {&anthropicMessages, sse, `data: {"type":"message_start","message":{"content":[]}}` + "\n\n" +
			`data: {"type":"content_block_delta","delta":{"text":"a"}}` + "\n\n" + `data: {"type":"error","error":{}}` + "\n\n", "a", false},
		"an error event": {&openAIChat, sse, `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n" + `data: {"error":{}}` + "\n\n", "a", false},
		"indented":       {&openAIChat, "application/json", "{\n \"choices\": [\n  {\"message\": {\"content\": \"a\"}}\n ]\n}\n", "a", true},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			reply, done := (&Request{dialect: c.dialect, table: table}).Reply(c.contentType), false
			for rest := []byte(c.body); len(rest) > 0; {
				n := rapid.IntRange(1, len(rest)).Draw(t, "cut")
				done, rest = reply.Collect(rest[:n]), rest[n:]
			}
			if reply.Text() != c.text || done != c.done {
				t.Fatalf("got %q, %v", reply.Text(), done)
			}
		}))
	}
}
