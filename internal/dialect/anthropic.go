package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
)

var anthropicMessages = Dialect{
	texts: anthropicTexts, events: true,
	read: func(body gjson.Result, r *Request) error {
		r.message("system", textParts(body.Get("system")))
		r.readHistory(body, "messages", func(m gjson.Result) string {
			if content := m.Get("content"); holdsResult(content) && strings.TrimSpace(joined(textParts(content), "")) == "" {
				return "tool"
			}
			return m.Get("role").Str
		})
		return nil
	},
	event: func(value gjson.Result) event {
		prompt := func(usage gjson.Result) int64 {
			return usage.Get("input_tokens").Int() + usage.Get("cache_read_input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int()
		}
		switch value.Get("type").Str {
		case "message_start":
			return event{prompt: prompt(value.Get("message.usage"))}
		case "content_block_start":
			return event{text: value.Get("content_block.text").Str}
		case "content_block_delta":
			return event{text: value.Get("delta.text").Str}
		case "message_delta":
			return event{last: value.Get("delta.stop_reason").Str != "", prompt: prompt(value.Get("usage"))}
		case "message_stop":
			return event{last: true}
		}
		content := value.Get("content")
		return event{joined(textParts(content), ""), content.IsArray(), prompt(value.Get("usage"))}
	},
	answer: func(a answer) (string, []byte) {
		block, usage := object{"type": "text", "text": a.text}, object{"input_tokens": a.in, "output_tokens": a.out}
		stop := object{"stop_reason": "end_turn", "stop_sequence": nil}
		message := stop.with(object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": []object{block}, "usage": usage})
		if !a.streamed() {
			return plainJSON, message.line()
		}
		return eventStream, events(
			object{"type": "message_start", "message": message.with(object{"content": []any{}, "stop_reason": nil})},
			object{"type": "content_block_start", "index": 0, "content_block": block.with(object{"text": ""})},
			object{"type": "content_block_delta", "index": 0, "delta": block.with(object{"type": "text_delta"})},
			object{"type": "content_block_stop", "index": 0},
			object{"type": "message_delta", "delta": stop, "usage": usage},
			object{"type": "message_stop"},
		)
	},
}

// holdsResult reports whether a content has a tool's result, which comes in a message of the user's.
func holdsResult(content gjson.Result) bool {
	return content.IsArray() && content.Get(`#(type=="tool_result")`).Exists()
}
