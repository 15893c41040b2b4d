package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/upstream"
)

// KeyVariable is the variable from which the command takes Model.Key.
const KeyVariable = "HAMR_UPSTREAM_KEY"

// Model is the model under test.
type Model struct {
	Upstream  *upstream.Server
	Name      string
	Key       string // sent as a bearer token, if set
	MaxTokens int
}

// Reply is a model's answer to a case.
type Reply struct {
	Text         string  `json:"text"` // without reasoning
	Passed       bool    `json:"passed"`
	Verdict      Verdict `json:"verdict,omitempty"` // only of a reply to a probe
	Fault        string  `json:"fault,omitempty"`
	CutOff       bool    `json:"cut_off,omitempty"`        // by the limit on tokens
	Thinking     bool    `json:"still_thinking,omitempty"` // it was cut off before any answer
	PromptTokens int     `json:"prompt_tokens,omitempty"`  // if the upstream counts them
	FirstToken   float64 `json:"first_token_ms"`           // reasoning counts

	receipt string
}

// Choose checks that the upstream answers and, if the model has no name, takes the only one listed.
func (m *Model) Choose(ctx context.Context) error {
	if err := m.Upstream.Probe(ctx); errors.Is(err, upstream.ErrLoop) {
		return err
	}
	names, err := m.list(ctx)
	switch {
	case m.Name != "" && (err == nil || errors.Is(err, errRefused)): // a server may take names that it does not list
		return nil
	case err != nil:
		return fmt.Errorf("list the models: %w", err)
	case len(names) == 0:
		return fmt.Errorf("the upstream at %s lists no models; give it one, or name one with --model", m.Upstream)
	case len(names) > 1:
		return fmt.Errorf("choose a model with --model: %s", strings.Join(names, ", "))
	}
	m.Name = names[0]
	return nil
}

func (m *Model) list(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, m.Upstream.URL.JoinPath("v1/models").String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := m.send(m.Upstream, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
	for _, id := range gjson.GetBytes(body, "data.#.id").Array() {
		names = append(names, id.Str)
	}
	return names, err
}

var errRefused = errors.New("the upstream answered")

// send returns a response with the status 200, or else an error.
func (m *Model) send(via http.RoundTripper, r *http.Request) (*http.Response, error) {
	if m.Key != "" {
		r.Header.Set("Authorization", "Bearer "+m.Key)
	}
	response, err := via.RoundTrip(r)
	if err != nil {
		return nil, m.Upstream.Unreachable(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	err = fmt.Errorf("%w %s: %s", errRefused, response.Status, m.complaint(string(body)))
	if response.StatusCode == http.StatusUnauthorized {
		err = fmt.Errorf("%w; put its key in %s", err, KeyVariable)
	}
	return nil, err
}

// complaint quotes the message in an upstream's error. Some repeat the key in it.
func (m *Model) complaint(body string) string {
	text := cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "error").Str, body)
	if m.Key != "" {
		text = strings.ReplaceAll(text, m.Key, "[key]")
	}
	return fmt.Sprintf("%.300q", strings.TrimSpace(text))
}

// ask sends a chat through the hamr at base, with this value of X-Hamr-Memory.
func (m *Model) ask(ctx context.Context, base, mode string, chat []message) (*Reply, error) {
	body, err := json.Marshal(map[string]any{
		"model": m.Name, "messages": chat, "temperature": 0, "max_tokens": m.MaxTokens,
		"stream": true, "stream_options": map[string]bool{"include_usage": true},
	})
	if err != nil {
		return nil, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, base+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Hamr-Memory", mode)
	start := time.Now()
	response, err := m.send(http.DefaultTransport, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	reply := &Reply{receipt: response.Header.Get("X-Hamr-Receipt")}
	var reasoned, ended bool
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		event, found := strings.CutPrefix(lines.Text(), "data:")
		if !found {
			continue
		}
		if gjson.Get(event, "error").Type != gjson.Null {
			return nil, fmt.Errorf("the upstream failed in mid-reply: %s", m.complaint(event))
		}
		choice := gjson.Get(event, "choices.0")
		finish := choice.Get("finish_reason").Str
		reply.Text += choice.Get("delta.content").Str
		reply.CutOff = reply.CutOff || finish == "length"
		reply.PromptTokens = max(reply.PromptTokens, int(gjson.Get(event, "usage.prompt_tokens").Int()))
		reasoned = reasoned || choice.Get("delta.reasoning").Str != "" || choice.Get("delta.reasoning_content").Str != ""
		ended = ended || finish != "" || strings.TrimSpace(event) == "[DONE]"
		if reply.FirstToken == 0 && (reply.Text != "" || reasoned || ended) {
			reply.FirstToken = float64(time.Since(start).Microseconds()) / 1000
		}
	}
	if !ended {
		return nil, fmt.Errorf("the upstream did not stream a whole reply: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
	}
	// Some servers leave the reasoning in the text, and a template may have opened its tag.
	if _, answer, closed := strings.Cut(reply.Text, "</think>"); closed || strings.HasPrefix(strings.TrimSpace(reply.Text), "<think>") {
		reply.Text, reasoned = answer, true
	}
	reply.Text = strings.TrimSpace(reply.Text)
	reply.Thinking = reply.CutOff && reasoned && reply.Text == ""
	return reply, nil
}
