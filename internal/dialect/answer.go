package dialect

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/lang"
)

const (
	plainJSON   = "application/json; charset=utf-8"
	eventStream = "text/event-stream"
)

// answer is a reply that hamr gives in the model's place.
type answer struct {
	request         gjson.Result
	id, model, text string
	time            time.Time
	in, out         int // estimated tokens
}

// Answer returns a whole reply to the request that says the text, streamed if the request wants that.
func (r *Request) Answer(id, text string, now time.Time) (contentType string, body []byte) {
	return r.dialect.answer(answer{r.root(), id, r.Model, text, now, r.Prompt, lang.Tokens(text)})
}

func (r *Request) root() gjson.Result { return gjson.ParseBytes(r.body[r.indent:]) }

func (a answer) streamed() bool { return a.request.Get("stream").Bool() }

type object map[string]any

// with returns a copy that has further fields.
func (o object) with(more object) object {
	o = maps.Clone(o)
	maps.Copy(o, more)
	return o
}

func (o object) line() []byte {
	data, _ := json.Marshal(o) // it holds only plain values, and JSON that was checked
	return append(data, '\n')
}

// events returns server-sent events, named by their types if they have any.
func events(all ...object) (body []byte) {
	for _, e := range all {
		if name, named := e["type"]; named {
			body = fmt.Appendf(body, "event: %s\n", name)
		}
		body = fmt.Appendf(body, "data: %s\n", e.line())
	}
	return body
}
