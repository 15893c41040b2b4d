// Package dialect knows the wire formats of chat requests: how to read a turn,
// add a block and collect a reply, leaving all other bytes as they are.
package dialect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hamr/internal/memory"
)

// Dialect is one wire format.
type Dialect struct {
	// read adds the body's messages to the request, or says why it is not a turn.
	read func(body gjson.Result, r *Request) error
	// event returns the visible text in one JSON value of a reply, and whether the reply ends with it.
	event func(value gjson.Result) (text string, last bool)
}

// Routes match exactly: llama.cpp has others that begin like these.
var routes = map[string]*Dialect{
	"/api/chat":            &ollamaChat,
	"/api/generate":        &ollamaGenerate,
	"/v1/chat/completions": &openAIChat,
	"/chat/completions":    &openAIChat,
}

// Of returns the dialect of a chat request, and nil for any other request.
// Servers ignore the Content-Type, so it does too.
func Of(r *http.Request) *Dialect {
	if r.Method != http.MethodPost {
		return nil
	}
	return routes[r.URL.Path]
}

// WriteError answers in the form that a client of this path can show.
func WriteError(w http.ResponseWriter, path string, status int, message string) {
	var cause any = "hamr: " + message
	if !strings.HasPrefix(path, "/api/") {
		cause = map[string]any{"message": cause, "type": "hamr_error", "code": status}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": cause})
}

// Request is a chat request that holds a turn.
type Request struct {
	memory.Chat
	dialect *Dialect
	body    []byte
	at      int    // where the text of the user's newest message starts in body; 0 if it has none
	prefill string // the start of the reply, if the client supplied one
}

// Read parses a request's body. The error, which never quotes the body, says
// why the request should be forwarded as it is.
func (d *Dialect) Read(body []byte) (*Request, error) {
	if err := CheckNesting(body); err != nil {
		return nil, err
	}
	// gjson would answer from a body that is cut off.
	if !gjson.ValidBytes(body) {
		return nil, errors.New("the body is not JSON")
	}
	// Offsets count from the start of what is parsed.
	start := len(body) - len(bytes.TrimLeft(body, " \t\r\n"))
	root := gjson.ParseBytes(body[start:])
	r := &Request{dialect: d, body: body}
	r.Model = strings.Clone(root.Get("model").Str)
	if err := d.read(root, r); err != nil {
		return nil, err
	}
	if r.at == 0 {
		return nil, errors.New("there is no text from the user to answer")
	}
	r.at += start
	if slices.ContainsFunc(r.Messages[r.Newest():], func(m memory.Said) bool { return len(m.Text) > memory.MaxMessageBytes }) {
		return nil, fmt.Errorf("the message is larger than %d MiB", memory.MaxMessageBytes>>20)
	}
	return r, nil
}

// add appends a message, given the JSON strings that hold its text.
func (r *Request) add(role memory.Role, parts ...gjson.Result) {
	var texts []string
	at := 0
	for _, part := range slices.Backward(parts) {
		if strings.TrimSpace(part.Str) != "" {
			texts, at = append(texts, part.Str), part.Index+1
		}
	}
	slices.Reverse(texts)
	// The copy lets go of the body, whose images may be large.
	text := strings.Clone(strings.ToValidUTF8(strings.Join(texts, "\n"), "\ufffd"))
	if role == memory.User {
		r.at, r.Resumed = at, false
	} else {
		text, r.Resumed = withoutReasoning(text), true
	}
	if text != "" {
		r.Messages = append(r.Messages, memory.Said{Role: role, Text: text})
	}
}

// readMessages reads the array of {role, content} that Ollama and OpenAI share.
func readMessages(body gjson.Result, r *Request) error {
	messages := body.Get("messages")
	if !messages.IsArray() {
		return nil
	}
	open := false // the last message is a reply to be continued
	for _, m := range messages.Array() {
		before := len(r.Messages)
		role := memory.Role(strings.ToLower(m.Get("role").Str))
		switch role {
		case memory.User, memory.Assistant:
			r.add(role, textParts(m.Get("content"))...)
		case "tool", "function":
			r.Resumed = true
		}
		open = role == memory.Assistant && len(r.Messages) > before
	}
	if last := len(r.Messages) - 1; open {
		r.prefill, r.Messages = r.Messages[last].Text, r.Messages[:last]
	}
	return nil
}

// textParts returns the strings of a content that is a string or an array of parts.
func textParts(content gjson.Result) (parts []gjson.Result) {
	if !content.IsArray() {
		return []gjson.Result{content}
	}
	for _, part := range content.Array() {
		if part.Get("type").Str == "text" {
			parts = append(parts, part.Get("text"))
		}
	}
	return parts
}

// With returns the body with the block and a blank line before the user's
// text. Only that placement reaches every model, keeps its built-in system
// prompt, and leaves the start of the prompt in the upstream's cache.
func (r *Request) With(block string) []byte {
	if block == "" {
		return r.body
	}
	quoted := gjson.AppendJSONString(nil, block+"\n\n")
	return slices.Concat(r.body[:r.at], quoted[1:len(quoted)-1], r.body[r.at:])
}
