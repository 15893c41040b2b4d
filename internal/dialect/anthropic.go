package dialect

import (
	"strings"

	"github.com/tidwall/gjson"
)

var anthropicMessages = Dialect{
	read: func(body gjson.Result, r *Request) error {
		r.message("system", textParts(body.Get("system")))
		for _, m := range list(body.Get("messages")) {
			role, content := m.Get("role").Str, m.Get("content")
			parts := textParts(content)
			// The results of tools come in a message of the user's.
			if content.Get(`#(type=="tool_result")`).Exists() && strings.TrimSpace(joined(parts, "")) == "" {
				role = "tool"
			}
			r.message(role, parts)
		}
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
}
