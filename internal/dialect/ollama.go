package dialect

import (
	"errors"
	"regexp"

	"github.com/tidwall/gjson"
)

var ollamaChat = Dialect{read: readMessages, event: ollamaEvent("message.content")}

var fillInTheMiddle = regexp.MustCompile(`<[|｜]?fim|<PRE>|\[SUFFIX\]`)

// ollamaGenerate is what "ollama run MODEL PROMPT" speaks.
var ollamaGenerate = Dialect{
	read: func(body gjson.Result, r *Request) error {
		// The ollama command sends suffix and template as empty strings.
		switch raw, prompt := body.Get("raw").Bool(), body.Get("prompt"); {
		case body.Get("suffix").Str != "", raw && fillInTheMiddle.MatchString(prompt.Str):
			return errors.New("code completions are side tasks")
		case raw, body.Get("template").Str != "":
			return ErrCompletion
		default:
			r.message("system", []gjson.Result{body.Get("system")})
			r.message("user", []gjson.Result{prompt})
			return nil
		}
	},
	event: ollamaEvent("response"),
}

func ollamaEvent(text string) func(gjson.Result) event {
	return func(value gjson.Result) event {
		e := event{text: value.Get(text).Str, last: value.Get("done").Bool()}
		if e.last {
			e.prompt = value.Get("prompt_eval_count").Int()
		}
		return e
	}
}
