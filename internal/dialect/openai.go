package dialect

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

var openAIChat = Dialect{
	read: func(body gjson.Result, r *Request) error {
		r.User = strings.Clone(body.Get("user").Str)
		return readMessages(body, r)
	},
	event: func(value gjson.Result) event {
		// llama.cpp gives its timings unasked.
		timed := value.Get("timings.prompt_n").Int() + value.Get("timings.cache_n").Int()
		e := event{last: value.Raw == "[DONE]", prompt: cmp.Or(value.Get("usage.prompt_tokens").Int(), timed)}
		for _, choice := range list(value.Get("choices")) {
			if choice.Get("index").Int() != 0 {
				continue
			}
			message, last := choice.Get("message"), true
			if delta := choice.Get("delta"); delta.IsObject() {
				message, last = delta, choice.Get("finish_reason").Str != ""
			}
			e.text, e.last = joined(textParts(message.Get("content")), ""), last
			break
		}
		return e
	},
}

var openAIResponses = Dialect{
	read: func(body gjson.Result, r *Request) error {
		r.User = strings.Clone(body.Get("user").Str)
		// With a server that keeps conversations, the client sends only what is new.
		r.Conversation = strings.Clone(cmp.Or(body.Get("conversation").Str, body.Get("conversation.id").Str))
		r.message("system", []gjson.Result{body.Get("instructions")})
		if input := body.Get("input"); !input.IsArray() {
			r.message("user", []gjson.Result{input})
		}
		// An item without a role is a call, its output or reasoning.
		r.readHistory(body, "input", func(item gjson.Result) string { return cmp.Or(item.Get("role").Str, "tool") })
		return nil
	},
	event: func(value gjson.Result) event {
		switch value.Get("type").Str {
		case "response.output_text.delta":
			return event{text: value.Get("delta").Str}
		case "response.completed", "response.incomplete":
			return event{last: true, prompt: value.Get("response.usage.input_tokens").Int()}
		}
		var parts []gjson.Result
		output := value.Get("output")
		for _, item := range list(output) {
			if item.Get("type").Str == "message" {
				parts = append(parts, textParts(item.Get("content"))...)
			}
		}
		return event{joined(parts, ""), output.IsArray() && value.Get("status").Str != "failed", value.Get("usage.input_tokens").Int()}
	},
}
