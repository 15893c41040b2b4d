package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// M is a JSON object.
type M = map[string]any

// JSON returns v encoded.
func JSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Client calls hamr or an upstream.
type Client struct {
	T       testing.TB
	URL     string
	headers []string
}

// At returns a client whose paths start with the prefix.
func (c Client) At(prefix string) Client {
	c.URL += prefix
	return c
}

// With returns a client that sends a further header.
func (c Client) With(name, value string) Client {
	c.headers = append(slices.Clone(c.headers), name, value)
	return c
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Get returns a value in the JSON body.
func (r Reply) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

var web = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}}

// Open sends a request, and leaves the response to the caller.
func (c Client) Open(method, path string, body io.Reader) (*http.Response, error) {
	r, err := http.NewRequest(method, c.URL+path, body)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(c.headers, 2) {
		r.Header.Add(pair[0], pair[1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	return web.Do(r)
}

// Do sends a request, and reads the response.
func (c Client) Do(method, path, body string) Reply {
	c.T.Helper()
	response, err := c.Open(method, path, strings.NewReader(body))
	Must(c.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	Must(c.T, err)
	return Reply{response.StatusCode, response.Header, string(data)}
}

func (c Client) ok(r Reply) Reply {
	c.T.Helper()
	if r.Status != http.StatusOK {
		c.T.Fatalf("status %d: %.2000s", r.Status, r.Body)
	}
	return r
}

// Get must succeed.
func (c Client) Get(path string) Reply {
	c.T.Helper()
	return c.ok(c.Do(http.MethodGet, path, ""))
}

// Post must succeed.
func (c Client) Post(path, body string) Reply {
	c.T.Helper()
	return c.ok(c.Do(http.MethodPost, path, body))
}

// Messages returns texts as those of the user and the assistant by turns.
func Messages(texts ...string) (messages []M) {
	for i, text := range texts {
		messages = append(messages, M{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	return messages
}

// Chat sends a conversation to /api/chat.
func (c Client) Chat(texts ...string) Reply {
	c.T.Helper()
	return c.Post("/api/chat", JSON(M{"model": "m", "messages": Messages(texts...)}))
}

// Tell stores each text as a conversation in which the user says it, and waits for its vectors.
func (c Client) Tell(texts ...string) {
	c.T.Helper()
	var conversations []M
	for _, text := range texts {
		conversations = append(conversations, M{"id": text[:min(len(text), 200)], "messages": Messages(text)})
	}
	c.Post("/hamr/v1/conversations?wait=true", JSON(M{"conversations": conversations}))
}

// TellAt stores a conversation that took place at a time in RFC 3339.
func (c Client) TellAt(time string, texts ...string) {
	c.T.Helper()
	messages := Messages(texts...)
	for _, m := range messages {
		m["time"] = time
	}
	c.Post("/hamr/v1/conversations?wait=true", JSON(M{"conversations": []M{{"id": time, "messages": messages}}}))
}

// BlockAt returns what a new chat would be given at a time in RFC 3339.
func (c Client) BlockAt(time, query string) string {
	c.T.Helper()
	return c.Post("/hamr/v1/recall", JSON(M{"query": query, "time": time})).Get("block").Str
}

// Given sends a conversation, and returns the block that it gets.
func (c Client) Given(texts ...string) string {
	c.T.Helper()
	return c.Receipt(c.Chat(texts...).Header).Get("block").Str
}

// Recall returns the ranking and the block for a query.
func (c Client) Recall(query string) Reply {
	c.T.Helper()
	return c.Post("/hamr/v1/recall", JSON(M{"query": query}))
}

// Block returns what a new chat would be given.
func (c Client) Block(query string) string {
	c.T.Helper()
	return c.Recall(query).Get("block").Str
}

// Receipt returns the receipt of a chat.
func (c Client) Receipt(header http.Header) Reply {
	c.T.Helper()
	return c.Get("/hamr/v1/receipts/" + header.Get("X-Hamr-Receipt"))
}

// Status returns a field of the scope's status.
func (c Client) Status(field string) gjson.Result {
	c.T.Helper()
	return c.Get("/hamr/v1/status").Get(field)
}

// Stored returns the scope's messages, first stored first.
func (c Client) Stored() (messages []gjson.Result) {
	c.T.Helper()
	for cursor := ""; ; {
		page := c.Get("/hamr/v1/memories?kind=message&cursor=" + cursor)
		messages = append(messages, page.Get("memories").Array()...)
		if cursor = page.Get("next").Str; cursor == "" {
			slices.Reverse(messages)
			return messages
		}
	}
}

// Transcript returns the stored messages as one line: those of a conversation
// joined by "; ", and conversations by " | ". Abandoned ones are in brackets.
func (c Client) Transcript() string {
	c.T.Helper()
	var ids, conversations []string
	for _, m := range c.Stored() {
		id, text := m.Get("sources.0.conversation").Str, m.Get("text").Str
		if m.Get("status").Str == "abandoned" {
			text = "(" + text + ")"
		}
		if i := slices.Index(ids, id); i >= 0 {
			conversations[i] += "; " + text
		} else {
			ids, conversations = append(ids, id), append(conversations, text)
		}
	}
	return strings.Join(conversations, " | ")
}
