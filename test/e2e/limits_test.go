package e2e

import (
	"strconv"
	"strings"
	"testing"

	. "hamr/test/harness"
)

// waysIn returns, by the field of its errors, a request on each route that stores a text.
func waysIn(text string) map[string][][3]string {
	line := JSON(M{"id": "c", "messages": Messages(text)})
	return map[string][][3]string{
		"error":         {{"POST", "/api/chat", chatOf(text)}},
		"error.message": {{"POST", "/v1/chat/completions", chatOf(text)}, {"POST", "/v1/messages", chatOf(text)}},
		"detail": {
			{"POST", "/hamr/v1/conversations", `{"conversations": [` + line + `]}`},
			{"POST", "/hamr/v1/memories", JSON(M{"text": text})},
			{"PUT", "/hamr/v1/notes/default/k", JSON(M{"value": text})},
			{"POST", "/hamr/v1/rules", JSON(M{"kind": "goal", "text": text})},
			{"POST", "/hamr/v1/import?name=a.txt", text},
			{"POST", "/hamr/v1/import", JSON([]M{{"id": "1", "memory": text, "user_id": "ann"}})},
			{"POST", "/hamr/v1/import", JSON(M{"kind": "message", "conversation": "c", "role": "user", "text": text})},
		},
	}
}

func refusedEverywhere(t *testing.T, c Client, text string, status int, words string) {
	t.Helper()
	for field, requests := range waysIn(text) {
		for _, r := range requests {
			reply := c.Do(r[0], r[1], r[2])
			wait, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
			if reply.Status != status || !strings.Contains(reply.Get(field).Str, words) || (wait > 0) != (status == 429) {
				t.Errorf("%s: %d, %v, %s", r[1], reply.Status, reply.Header, reply.Body)
			}
		}
	}
	c.MCP().Refused("remember", M{"text": text}, words)
	c.MCP().Refused("set_note", M{"key": "k", "value": text}, words)
	Contains(t, c.Chat("hamr: remember "+text).Body, words)
}

func TestRateLimit(t *testing.T) {
	s, _ := start(t, "--rate-limit", "1")
	ann := s.As(t, "ann")
	s.Post("/v1/chat/completions", JSON(M{"model": "m", "user": "ann", "messages": Messages("I play the cello.")}))
	refusedEverywhere(t, ann.At("/s/other"), "Hello.", 429, "1 request a minute")
	Equal(t, ann.Do("POST", "/api/embed", "{}").Status, 429)
	s.As(t, "bob").Chat("Hello.")
	Contains(t, ann.Get("/hamr/v1/export").Body, "cello")
	ann.Post("/hamr/v1/forget", `{"all": "user"}`)
	Equal(t, ann.Transcript(), "")
}

func TestStorageLimit(t *testing.T) {
	s, _ := start(t, "--storage-limit", "2kB")
	ann, text := s.As(t, "ann"), strings.Repeat("Rain fell. ", 40)
	ann.Tell("The cello is here. " + strings.Repeat("z", 1650))
	refusedEverywhere(t, ann.At("/s/other"), text, 413, "the limit of 2.0 kB")
	Equal(t, ann.At("/s/other").Transcript(), "")
	s.As(t, "bob").Chat(text)
	ann.With("X-Hamr-Memory", "read").Chat(text)
	Contains(t, ann.Block("cello"), "cello")
	Contains(t, ann.Get("/hamr/v1/export").Body, "cello")
	ann.Post("/hamr/v1/forget", `{"all": "space"}`)
	ann.Chat(text)
}
