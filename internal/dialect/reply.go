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
}

// Reply returns a collector for the request's reply, which has this content type.
func (r *Request) Reply(contentType string) *Reply {
	return &Reply{request: r, byLine: strings.Contains(contentType, "ndjson") || strings.Contains(contentType, "event-stream")}
}

// Collect takes the next bytes, and reports whether the reply is now complete.
// It notices the last event at its closing bracket, as a client might.
func (r *Reply) Collect(chunk []byte) (done bool) {
	for _, c := range chunk {
		if r.done {
			break
		}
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
			if r.scanner.step(c); r.scanner.depth == 0 {
				r.event()
			}
		}
	}
	return r.done
}

func (r *Reply) event() {
	var text string
	text, r.done = r.request.dialect.event(gjson.ParseBytes(r.value))
	if r.text.Len() < 2*memory.MaxMessageBytes { // reasoning may come first
		r.text.WriteString(text)
	}
}

// Text returns the reply so far, as the client will send it back.
func (r *Reply) Text() string {
	text, prefill := withoutReasoning(strings.ToValidUTF8(r.text.String(), "\ufffd")), r.request.prefill
	// llama.cpp repeats a prefill when it does not stream.
	return prefill + strings.TrimPrefix(text, prefill)
}

// withoutReasoning drops the thinking that some servers leave at the start of
// a reply. A template may have opened the tag itself, and a cut may leave it open.
func withoutReasoning(text string) string {
	before, after, closed := strings.Cut(text, "</think>")
	opened := strings.HasPrefix(strings.TrimSpace(before), "<think>")
	if opened || closed && !strings.Contains(before, "<think>") {
		return strings.TrimSpace(after)
	}
	return text
}
