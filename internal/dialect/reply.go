package dialect

import (
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

// Reply collects the visible text of a reply as its bytes go by. It takes JSON
// lines, server-sent events and a plain JSON body alike, cut anywhere.
type Reply struct {
	request *Request
	byLine  bool
	scanner scanner
	comment bool   // inside a comment line of server-sent events
	value   []byte // the JSON value being read
	text    strings.Builder
	done    bool
	prompt  int64
}

// Reply returns a collector for the request's reply, which has this content type.
func (r *Request) Reply(contentType string) *Reply {
	return &Reply{request: r, byLine: byLine(contentType)}
}

func byLine(contentType string) bool {
	return strings.Contains(contentType, "ndjson") || strings.Contains(contentType, "event-stream")
}

// Collect takes the next bytes, and reports whether the reply is now complete.
// It notices the last event at its closing bracket, as a client might.
func (r *Reply) Collect(chunk []byte) (done bool) {
	for _, c := range chunk {
		outside := r.scanner.depth == 0
		switch {
		case c == '\n' && (outside || r.byLine): // a broken line spoils only itself
			r.scanner, r.value, r.comment = scanner{}, r.value[:0], false
		case outside && c == ':':
			r.comment = r.comment || len(r.value) == 0
		case outside && (r.comment || c != '{' && c != '['):
			r.value = append(r.value[:0], c) // marks that the line has begun
		default:
			if outside {
				r.value = r.value[:0]
			}
			if len(r.value) < memory.MaxBodyBytes {
				r.value = append(r.value, c)
			}
			r.scanner.step(c)
			if r.scanner.depth == 0 {
				r.event()
			}
		}
	}
	return r.done
}

func (r *Reply) event() {
	e := r.request.dialect.event(gjson.ParseBytes(r.value))
	if !r.done && r.text.Len() < 2*memory.MaxMessageBytes { // reasoning may come first
		r.text.WriteString(e.text)
	}
	r.done, r.prompt = r.done || e.last, max(r.prompt, e.prompt)
}

// PromptTokens returns the upstream's count of the prompt, or 0. It may come after the reply's end.
func (r *Reply) PromptTokens() int { return int(min(r.prompt, 1<<30)) }

// Text returns what the reply has said so far, without any prefill.
func (r *Reply) Text() string {
	text := r.request.table.Said(strings.ToValidUTF8(r.text.String(), "\ufffd"))
	if messages := r.request.Messages; r.request.Prefill { // llama.cpp repeats it when it does not stream
		return strings.TrimPrefix(text, messages[len(messages)-1].Text)
	}
	return text
}
