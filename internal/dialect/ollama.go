package dialect

import (
	"encoding/json"
	"errors"
	"regexp"
	"time"

	"github.com/tidwall/gjson"
)

var ollamaChat = Dialect{read: readMessages, calling: &ollamaCalling, texts: ollamaTexts, event: ollamaEvent("message.content"), answer: func(a answer) (string, []byte) {
	return ollamaAnswer(a, func(text string, _ bool) object {
		return object{"message": object{"role": "assistant", "content": text}}
	})
}}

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
			r.Stateful = body.Get("context.0").Exists()
			r.message("system", []gjson.Result{body.Get("system")})
			r.message("user", []gjson.Result{prompt})
			return nil
		}
	},
	event: ollamaEvent("response"),
	texts: ollamaTexts,
	answer: func(a answer) (string, []byte) {
		return ollamaAnswer(a, func(text string, done bool) object {
			// The client sends back the context that it gets, and so goes on from before the command.
			if context := a.request.Get("context"); done && context.IsArray() {
				return object{"response": text, "context": json.RawMessage(context.Raw)}
			}
			return object{"response": text}
		})
	},
}

func ollamaAnswer(a answer, fields func(text string, done bool) object) (string, []byte) {
	line := func(text string, done bool) []byte {
		o := fields(text, done).with(object{"model": a.model, "created_at": a.time.UTC(), "done": done})
		if done { // clients divide by the durations
			o = o.with(object{
				"done_reason": "stop", "prompt_eval_count": a.in, "eval_count": a.out,
				"total_duration": 2 * time.Millisecond, "load_duration": 0, "prompt_eval_duration": time.Millisecond, "eval_duration": time.Millisecond,
			})
		}
		return o.line()
	}
	if a.request.Get("stream").Type == gjson.False {
		return plainJSON, line(a.text, true)
	}
	return "application/x-ndjson", append(line(a.text, false), line("", true)...)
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
