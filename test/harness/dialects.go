package harness

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Dialect writes requests and replies in one wire format.
type Dialect struct {
	Name, Path string
	// Fields returns those of a request that hold these messages. Besides the
	// usual roles they may have "call" and "result", for a round of tools.
	Fields func(messages []M) M
	// History is the path of the messages in a request; empty if it has only the last.
	History string
	// Limit is the field that bounds the reply.
	Limit func(tokens int) M
	// Prompt is the path of the newest user text in a request.
	Prompt string
	// Text returns what a reply's body says.
	Text func(body string) string

	streamsByDefault bool
	streamType       string
	whole            func(text string) string
	event            func(text, thinking string) string
	end              string
}

// Request returns a body that holds the texts, the user's and the assistant's by turns.
func (d Dialect) Request(model string, stream bool, texts ...string) string {
	return d.Body(Messages(texts...), M{"model": model, "stream": stream})
}

// Body returns a request with these messages and further fields.
func (d Dialect) Body(messages []M, more ...M) string {
	fields := d.Fields(messages)
	for _, m := range more {
		maps.Copy(fields, m)
	}
	return JSON(fields)
}

// Reply returns a reply that thinks first, and then says the text.
func (d Dialect) Reply(text string, stream bool) (contentType, body string) {
	if !stream {
		return "application/json", d.whole(text)
	}
	body = d.event("", "Private reasoning…")
	for word := range strings.SplitAfterSeq(text, " ") {
		body += d.event(word, "")
	}
	return d.streamType, body + d.end
}

// Event returns one event of a stream, and the stream's content type.
func (d Dialect) Event(text string) (contentType, event string) {
	return d.streamType, d.event(text, "")
}

// DialectOf returns the dialect of a path, or else Ollama's chat.
func DialectOf(path string) Dialect {
	for _, d := range Dialects {
		if d.Path == path {
			return d
		}
	}
	return Dialects[0]
}

// Dialects are all that hamr speaks.
var Dialects = []Dialect{
	ollama("chat", chatFields, "messages", "messages|@reverse|0.content", "message.content", func(text, thinking string) M {
		return M{"message": M{"role": "assistant", "content": text, "thinking": thinking}}
	}),
	ollama("generate", func(messages []M) M {
		system, rest := systemOf(messages)
		return M{"prompt": rest[len(rest)-1]["content"], "suffix": "", "system": system, "template": ""}
	}, "", "prompt", "response", func(text, thinking string) M { return M{"response": text, "thinking": thinking} }),
	openAI("openai", "/v1/chat/completions"),
	openAI("llama.cpp", "/chat/completions"),
	responses(),
	anthropic(),
}

// shaped returns messages with a round of tools in a dialect's form.
func shaped(messages []M, call, result func(content any) M) (all []M) {
	for _, m := range messages {
		switch m["role"] {
		case "call":
			m = call(m["content"])
		case "result":
			m = result(m["content"])
		}
		all = append(all, m)
	}
	return all
}

// systemOf takes off a leading system message.
func systemOf(messages []M) (system any, rest []M) {
	if messages[0]["role"] == "system" {
		return messages[0]["content"], messages[1:]
	}
	return "", messages
}

func chatFields(messages []M) M {
	return M{"messages": shaped(messages,
		func(name any) M {
			return M{"role": "assistant", "content": "", "tool_calls": []M{{"id": "1", "function": M{"name": name}}}}
		},
		func(output any) M { return M{"role": "tool", "content": output} })}
}

func limit(field string) func(int) M { return func(tokens int) M { return M{field: tokens} } }

func named(event M) string { return fmt.Sprintf("event: %s\ndata: %s\n\n", event["type"], JSON(event)) }

func responses() Dialect {
	whole := func(text string) M {
		return M{"object": "response", "status": "completed", "output": []M{
			{"type": "reasoning", "content": []M{{"type": "reasoning_text", "text": "Private reasoning…"}}},
			{"type": "message", "role": "assistant", "content": []M{{"type": "output_text", "text": text}}},
		}}
	}
	return Dialect{
		Name: "responses", Path: "/v1/responses", History: "input", Prompt: "input|@reverse|0.content", Limit: limit("max_output_tokens"),
		Text: joined(`[@this].#(type=="response.output_text.delta").delta`, `output.#(type=="message").content.0.text`), streamType: "text/event-stream",
		Fields: func(messages []M) M {
			system, rest := systemOf(messages)
			return M{"instructions": system, "input": shaped(rest,
				func(name any) M { return M{"type": "function_call", "call_id": "1", "name": name, "arguments": "{}"} },
				func(output any) M { return M{"type": "function_call_output", "call_id": "1", "output": output} })}
		},
		whole: func(text string) string { return JSON(whole(text)) },
		event: func(text, thinking string) string {
			if thinking != "" {
				return named(M{"type": "response.reasoning_summary_text.delta", "delta": thinking})
			}
			return named(M{"type": "response.output_text.delta", "delta": text})
		},
		end: named(M{"type": "response.output_text.done", "text": "All of it again"}) + named(M{"type": "response.completed", "response": whole("All of it again")}),
	}
}

func anthropic() Dialect {
	return Dialect{
		Name: "anthropic", Path: "/v1/messages", History: "messages", Prompt: "messages|@reverse|0.content", Limit: limit("max_tokens"),
		Text: joined("delta.text", `content.#(type=="text").text`), streamType: "text/event-stream",
		Fields: func(messages []M) M {
			system, rest := systemOf(messages)
			return M{"system": system, "messages": shaped(rest,
				func(name any) M {
					return M{"role": "assistant", "content": []M{{"type": "tool_use", "id": "1", "name": name, "input": M{}}}}
				},
				func(output any) M {
					return M{"role": "user", "content": []M{{"type": "tool_result", "tool_use_id": "1", "content": output}}}
				})}
		},
		whole: func(text string) string {
			return JSON(M{"type": "message", "content": []M{{"type": "thinking", "thinking": "Private reasoning…"}, {"type": "text", "text": text}}})
		},
		event: func(text, thinking string) string {
			delta := M{"type": "text_delta", "text": text}
			if thinking != "" {
				delta = M{"type": "thinking_delta", "thinking": thinking}
			}
			return named(M{"type": "content_block_delta", "delta": delta})
		},
		end: named(M{"type": "message_delta", "delta": M{"stop_reason": "end_turn"}}) + named(M{"type": "message_stop"}),
	}
}

func ollama(name string, request func([]M) M, history, prompt, text string, fields func(text, thinking string) M) Dialect {
	line := func(text, thinking string, done bool) string {
		m := fields(text, thinking)
		m["done"] = done
		return JSON(m) + "\n"
	}
	return Dialect{
		Name: name, Path: "/api/" + name, Fields: request, History: history, Prompt: prompt, Text: joined(text),
		Limit:            func(tokens int) M { return M{"options": M{"num_predict": tokens}} },
		streamsByDefault: true, streamType: "application/x-ndjson",
		whole: func(text string) string { return line(text, "Private reasoning…", true) },
		event: func(text, thinking string) string { return line(text, thinking, false) },
		end:   line("", "", true),
	}
}

func openAI(name, path string) Dialect {
	event := func(choice M) string { return "data: " + JSON(M{"choices": []M{choice}}) + "\n\n" }
	return Dialect{
		Name: name, Path: path, Fields: chatFields, History: "messages", Limit: limit("max_tokens"), Prompt: "messages|@reverse|0.content",
		Text: joined("choices.0.delta.content", "choices.0.message.content"), streamType: "text/event-stream",
		whole: func(text string) string {
			return JSON(M{"choices": []M{{"finish_reason": "stop", "message": M{"content": text, "reasoning_content": "Private reasoning…"}}}})
		},
		event: func(text, thinking string) string {
			return event(M{"finish_reason": nil, "delta": M{"content": text, "reasoning": thinking}})
		},
		end: event(M{"finish_reason": "stop", "delta": M{}}) + "data: [DONE]\n\n",
	}
}

// joined returns a function that joins the texts at these paths in every line of a body.
func joined(paths ...string) func(string) string {
	return func(body string) string {
		var text strings.Builder
		for line := range strings.Lines(body) {
			for _, value := range gjson.GetMany(strings.TrimPrefix(line, "data: "), paths...) {
				text.WriteString(value.Str)
			}
		}
		return text.String()
	}
}

// EachDialect runs a test for every dialect, streamed and not. The name suits a user.
func EachDialect(t *testing.T, test func(t *testing.T, d Dialect, stream bool, name string)) {
	for _, d := range Dialects {
		for _, stream := range []bool{true, false} {
			name := fmt.Sprintf("%s-stream-%v", d.Name, stream)
			t.Run(name, func(t *testing.T) { test(t, d, stream, name) })
		}
	}
}

// EachChat is EachDialect for those that carry a history.
func EachChat(t *testing.T, test func(t *testing.T, d Dialect, stream bool, name string)) {
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, name string) {
		if d.History != "" {
			test(t, d, stream, name)
		}
	})
}
