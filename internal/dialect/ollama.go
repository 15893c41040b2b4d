package dialect

import (
	"errors"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

var ollamaChat = Dialect{
	read: readMessages,
	event: func(value gjson.Result) (string, bool) {
		return value.Get("message.content").Str, value.Get("done").Bool()
	},
}

// ollamaGenerate is what "ollama run MODEL PROMPT" speaks.
var ollamaGenerate = Dialect{
	read: func(body gjson.Result, r *Request) error {
		// The ollama command sends suffix and template as empty strings.
		if body.Get("raw").Bool() || body.Get("suffix").Str != "" || body.Get("template").Str != "" {
			return errors.New("raw, suffix and template requests are completions, not chats")
		}
		r.add(memory.User, body.Get("prompt"))
		return nil
	},
	event: func(value gjson.Result) (string, bool) {
		return value.Get("response").Str, value.Get("done").Bool()
	},
}
