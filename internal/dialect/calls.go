package dialect

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// calling is how a dialect carries calls of tools, and what differs between the rounds of one reply. Its strings are paths in an event.
type calling struct {
	delta, whole string // the message, in a stream and otherwise
	ended        string // is true or a reason, if the event ends the reply
	unended      string // the JSON that it has otherwise
	index        string // in a call
	closing      []string
	first        []string // the client gets those of the first round
	summed       []string
	in, out      string // the counts of tokens
	sampling     string // the start of its paths, in a request
}

var ollamaCalling = calling{
	delta: "message", whole: "message", ended: "done", unended: "false", index: "function.index",
	closing: []string{"done_reason", "total_duration", "load_duration", "prompt_eval_count", "prompt_eval_duration", "eval_count", "eval_duration"},
	first:   []string{"prompt_eval_count", "prompt_eval_duration"},
	summed:  []string{"eval_count", "eval_duration", "total_duration", "load_duration"},
	in:      "prompt_eval_count", out: "eval_count", sampling: "options.",
}

var openAICalling = calling{
	delta: "choices.0.delta", whole: "choices.0.message", ended: "choices.0.finish_reason", unended: "null", index: "index",
	closing: []string{"usage", "timings"},
	first:   []string{"id", "created", "usage.prompt_tokens", "usage.prompt_tokens_details", "timings.cache_n", "timings.prompt_n", "timings.prompt_ms"},
	summed:  []string{"usage.completion_tokens", "usage.completion_tokens_details.reasoning_tokens", "timings.predicted_n", "timings.predicted_ms"},
	in:      "usage.prompt_tokens", out: "usage.completion_tokens",
}

// Call is a model's call of a tool.
type Call struct {
	Name, Arguments string
	id              string
	index           int64  // the upstream's
	passed          string // its index for the client, once it is known as a call of the client's
}

// take adds a call, or a fragment of one, to the round. It returns what the client is to get of it.
func (s *Splice) take(part gjson.Result) string {
	id, index := part.Get("id").Str, part.Get("index").Int()
	var c *Call
	for _, begun := range s.calls {
		// Some servers give every call the index 0, and tell them apart by id.
		if s.events && s.streamed && begun.index == index && (id == "" || id == begun.id) {
			c = begun
		}
	}
	if c == nil {
		c = &Call{id: id, index: index}
		s.calls = append(s.calls, c)
	}
	if name := part.Get("function.name").Str + part.Get("custom.name").Str; name != c.Name { // some repeat it
		c.Name += name
	}
	c.Arguments += part.Get("function.arguments").String()
	raw := part.Raw
	if c.passed == "" {
		if !slices.Contains(s.theirs, c.Name) {
			return ""
		}
		c.passed, s.passed = strconv.Itoa(s.passed), s.passed+1
		if part.Get("function").Exists() && part.Get("function.name").Str != c.Name { // its name came in pieces
			raw = s.written(c, c.Arguments).with(object{"index": 0}).json()
		}
	}
	if gjson.Get(raw, s.index).Exists() {
		raw = put(raw, s.index, c.passed)
	}
	return raw
}

// written returns a call as a message has it.
func (s *Splice) written(c *Call, arguments string) object {
	c.id = cmp.Or(c.id, rand.Text()[:9]) // Mistral's templates take no other length
	function := object{"name": c.Name, "arguments": arguments}
	if !s.events {
		function["arguments"] = json.RawMessage(arguments)
	}
	return object{"id": c.id, "type": "function", "function": function}
}

// answered returns the round's message, and one for the result of each of its calls.
func (s *Splice) answered(results []string) []string {
	var calls []object
	var messages []string
	for i, c := range s.calls {
		arguments := c.Arguments
		if !IsObject(arguments) { // the upstream would refuse the whole request
			arguments = "{}"
		}
		calls = append(calls, s.written(c, arguments))
		result := object{"role": "tool", "tool_call_id": c.id, "content": results[i]}
		if !s.events {
			result["tool_name"] = c.Name
		}
		messages = append(messages, result.json())
	}
	message := object{"role": "assistant", "content": "", "tool_calls": calls}
	for key, text := range s.said {
		message[key] = string(text)
	}
	return append([]string{message.json()}, messages...)
}
