package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
)

// AskerAgent marks the memory model's requests.
const AskerAgent = "hamr-memory-model"

// Question is a prompt whose answer follows a JSON Schema.
type Question struct {
	System, User string
	Schema       json.RawMessage
	MaxTokens    int
	Temperature  float64
}

// StatusError is an answer other than 200. Its body is left out, as it may quote the prompt.
type StatusError int

func (e StatusError) Error() string { return fmt.Sprintf("the upstream answered %d", int(e)) }

// Final reports whether the same request would fail again.
func (e StatusError) Final() bool {
	return e < http.StatusInternalServerError && e != http.StatusRequestTimeout && e != http.StatusTooManyRequests
}

var errNoAnswer = errors.New("the upstream did not answer, or not in time")

// Ask returns the content of the model's answer, without any reasoning that the server has set apart.
func (m *Resident) Ask(ctx context.Context, q Question) (string, error) {
	type object = map[string]any
	messages := []object{{"role": "system", "content": q.System}, {"role": "user", "content": q.User}}
	if m.ollama {
		// A keep_alive would replace the client's own for its later chats too.
		fields := m.loading(object{"temperature": q.Temperature, "num_predict": q.MaxTokens})
		fields["messages"], fields["format"], fields["think"] = messages, q.Schema, false
		answer, err := m.post(ctx, "/api/chat", fields)
		return answer.Get("message.content").Str, err
	}
	answer, err := m.post(ctx, "/v1/chat/completions", object{
		"model": m.Name, "stream": false, "messages": messages, "temperature": q.Temperature, "max_tokens": q.MaxTokens,
		"response_format":      object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": q.Schema}},
		"chat_template_kwargs": object{"enable_thinking": false},
	})
	return answer.Get("choices.0.message.content").Str, err
}

// Unload tells Ollama that the model's time is up.
func (m *Resident) Unload(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := m.post(ctx, "/api/generate", map[string]any{"model": m.Name, "keep_alive": 0})
	return err
}

func (m *Resident) post(ctx context.Context, route string, fields map[string]any) (answer gjson.Result, err error) {
	const maxBytes = 256 << 10
	body, _ := json.Marshal(fields)
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, m.server.URL.String()+route, bytes.NewReader(body))
	if err != nil {
		return answer, errNoAnswer
	}
	r.Header = m.header.Clone()
	r.Header.Set("User-Agent", AskerAgent)
	r.Header.Set("Content-Type", "application/json")
	reply, err := m.server.RoundTrip(r)
	if err != nil {
		return answer, errNoAnswer
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return answer, StatusError(reply.StatusCode)
	}
	if body, err = io.ReadAll(io.LimitReader(reply.Body, maxBytes)); err != nil {
		return answer, errNoAnswer
	}
	return gjson.ParseBytes(body), nil
}
