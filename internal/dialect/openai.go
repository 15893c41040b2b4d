package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var openAIChat = Dialect{
	calling: &openAICalling, texts: openAITexts, events: true, biased: true,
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
	answer: func(a answer) (string, []byte) {
		head := object{"id": "chatcmpl-" + a.id, "object": "chat.completion", "created": a.time.Unix(), "model": a.model}
		usage := object{"usage": object{"prompt_tokens": a.in, "completion_tokens": a.out, "total_tokens": a.in + a.out}}
		message := object{"role": "assistant", "content": a.text}
		choice := func(key string, value object, finish any) object {
			return head.with(object{"choices": []object{{"index": 0, key: value, "finish_reason": finish}}})
		}
		if !a.streamed() {
			return plainJSON, choice("message", message, "stop").with(usage).line()
		}
		head["object"] = "chat.completion.chunk"
		chunks := []object{choice("delta", message, nil), choice("delta", object{}, "stop")}
		if a.request.Get("stream_options.include_usage").Bool() {
			chunks = append(chunks, head.with(usage).with(object{"choices": []object{}}))
		}
		return eventStream, append(events(chunks...), "data: [DONE]\n\n"...)
	},
}

var openAIResponses = Dialect{
	texts: responsesTexts, events: true, biased: true,
	read: func(body gjson.Result, r *Request) error {
		r.User = strings.Clone(body.Get("user").Str)
		// With a server that keeps conversations, the client sends only what is new.
		r.Conversation = strings.Clone(cmp.Or(body.Get("conversation").Str, body.Get("conversation.id").Str))
		r.Stateful = r.Conversation != "" || body.Get(previousResponse).Str != ""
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
	answer: responsesAnswer,
}

const previousResponse = "previous_response_id"

// The upstream does not know a response of hamr's own. So its id holds that of the
// one before it, to take its place when the client goes on from there.
var ourResponse = regexp.MustCompile(`^resp_hamr_[a-z0-9]+_(.*)$`)

func responsesAnswer(a answer) (string, []byte) {
	part := object{"type": "output_text", "text": a.text, "annotations": []any{}, "logprobs": []any{}}
	message := object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "status": "completed", "content": []object{part}}
	response := object{
		"id": "resp_hamr_" + a.id + "_" + a.request.Get(previousResponse).Str, "object": "response", "created_at": a.time.Unix(), "model": a.model,
		"status": "completed", "output": []object{message}, "error": nil, "incomplete_details": nil,
		"tools": []any{}, "tool_choice": "auto", "parallel_tool_calls": true,
		"usage": object{
			"input_tokens": a.in, "output_tokens": a.out, "total_tokens": a.in + a.out,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
		},
	}
	if !a.streamed() {
		return plainJSON, response.line()
	}
	begun := response.with(object{"status": "in_progress", "output": []any{}, "usage": nil})
	at := object{"item_id": message["id"], "output_index": 0, "content_index": 0}
	all := []object{
		{"type": "response.created", "response": begun},
		{"type": "response.in_progress", "response": begun},
		{"type": "response.output_item.added", "output_index": 0, "item": message.with(object{"status": "in_progress", "content": []any{}})},
		at.with(object{"type": "response.content_part.added", "part": part.with(object{"text": ""})}),
		at.with(object{"type": "response.output_text.delta", "delta": a.text, "logprobs": []any{}}),
		at.with(object{"type": "response.output_text.done", "text": a.text, "logprobs": []any{}}),
		at.with(object{"type": "response.content_part.done", "part": part}),
		{"type": "response.output_item.done", "output_index": 0, "item": message},
		{"type": "response.completed", "response": response},
	}
	for i, e := range all {
		e["sequence_number"] = i
	}
	return eventStream, events(all...)
}
