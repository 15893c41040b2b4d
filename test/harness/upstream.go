package harness

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Upstream is a scripted model server that records what it receives.
type Upstream struct {
	*httptest.Server
	mu      sync.Mutex
	last    Received
	handler http.HandlerFunc
}

// Received is a request as the upstream saw it.
type Received struct {
	*http.Request
	Body string
}

// NewUpstream returns an upstream that answers every chat with "Noted."
func NewUpstream(t testing.TB) *Upstream {
	u := &Upstream{}
	u.Says("Noted.")
	u.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead && r.URL.Path == "/" {
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		u.mu.Lock()
		u.last = Received{r, string(body)}
		handler := u.handler
		u.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(u.Close)
	return u
}

// Last returns the newest request.
func (u *Upstream) Last() Received {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.last
}

// Does replaces the script.
func (u *Upstream) Does(handler http.HandlerFunc) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.handler = handler
}

// Says answers every chat with the text, in the dialect of its path.
func (u *Upstream) Says(text string) {
	u.Does(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d := DialectOf(r.URL.Path)
		stream := gjson.GetBytes(body, "stream")
		contentType, reply := d.Reply(text, stream.Bool() || !stream.Exists() && d.streamsByDefault)
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, reply)
	})
}

// Dialect writes requests and replies in one wire format.
type Dialect struct {
	Name, Path string
	// Request returns a body that holds the texts, the user's and the assistant's by turns.
	Request func(model string, stream bool, texts ...string) string
	// Prompt is the path of the newest user text in a request.
	Prompt string
	// Text returns what a reply's body says.
	Text func(body string) string

	streamsByDefault bool
	streamType       string
	whole            func(text string) string
	event            func(text, thinking string) string
	end              string
}

// Reply returns a reply that thinks first, and then says the text.
func (d Dialect) Reply(text string, stream bool) (contentType, body string) {
	if !stream {
		return "application/json", d.whole(text)
	}
	body = d.event("", "Private reasoning…")
	for word := range strings.SplitAfterSeq(text, " ") {
		body += d.event(word, "")
	}
	return d.streamType, body + d.end
}

// Event returns one event of a stream, and the stream's content type.
func (d Dialect) Event(text string) (contentType, event string) {
	return d.streamType, d.event(text, "")
}

// DialectOf returns the dialect of a path, or else Ollama's chat.
func DialectOf(path string) Dialect {
	for _, d := range Dialects {
		if d.Path == path {
			return d
		}
	}
	return Dialects[0]
}

// Dialects are all that hamr speaks.
var Dialects = []Dialect{
	ollama("chat", chatRequest, "messages|@reverse|0.content", "message.content", func(text, thinking string) M {
		return M{"message": M{"role": "assistant", "content": text, "thinking": thinking}}
	}),
	ollama("generate", func(model string, stream bool, texts ...string) string {
		return JSON(M{"model": model, "stream": stream, "prompt": texts[len(texts)-1], "suffix": "", "system": "", "template": ""})
	}, "prompt", "response", func(text, thinking string) M { return M{"response": text, "thinking": thinking} }),
	openAI("openai", "/v1/chat/completions"),
	openAI("llama.cpp", "/chat/completions"),
}

func chatRequest(model string, stream bool, texts ...string) string {
	return JSON(M{"model": model, "stream": stream, "messages": Messages(texts...)})
}

func ollama(name string, request func(string, bool, ...string) string, prompt, text string, fields func(text, thinking string) M) Dialect {
	line := func(text, thinking string, done bool) string {
		m := fields(text, thinking)
		m["done"] = done
		return JSON(m) + "\n"
	}
	return Dialect{
		Name: name, Path: "/api/" + name, Request: request, Prompt: prompt, Text: joined(text),
		streamsByDefault: true, streamType: "application/x-ndjson",
		whole: func(text string) string { return line(text, "Private reasoning…", true) },
		event: func(text, thinking string) string { return line(text, thinking, false) },
		end:   line("", "", true),
	}
}

func openAI(name, path string) Dialect {
	event := func(choice M) string { return "data: " + JSON(M{"choices": []M{choice}}) + "\n\n" }
	return Dialect{
		Name: name, Path: path, Request: chatRequest, Prompt: "messages|@reverse|0.content",
		Text: joined("choices.0.delta.content", "choices.0.message.content"), streamType: "text/event-stream",
		whole: func(text string) string {
			return JSON(M{"choices": []M{{"finish_reason": "stop", "message": M{"content": text, "reasoning_content": "Private reasoning…"}}}})
		},
		event: func(text, thinking string) string {
			return event(M{"finish_reason": nil, "delta": M{"content": text, "reasoning": thinking}})
		},
		end: event(M{"finish_reason": "stop", "delta": M{}}) + "data: [DONE]\n\n",
	}
}

// joined returns a function that joins the texts at these paths in every line of a body.
func joined(paths ...string) func(string) string {
	return func(body string) string {
		var text strings.Builder
		for line := range strings.Lines(body) {
			for _, value := range gjson.GetMany(strings.TrimPrefix(line, "data: "), paths...) {
				text.WriteString(value.Str)
			}
		}
		return text.String()
	}
}

// EachDialect runs a test for every dialect, streamed and not. The name suits a user.
func EachDialect(t *testing.T, test func(t *testing.T, d Dialect, stream bool, name string)) {
	for _, d := range Dialects {
		for _, stream := range []bool{true, false} {
			name := fmt.Sprintf("%s-stream-%v", d.Name, stream)
			t.Run(name, func(t *testing.T) { test(t, d, stream, name) })
		}
	}
}

// As returns the server's client for a subtest and a user of its own.
func (s *Server) As(t testing.TB, user string) Client {
	return Client{T: t, URL: s.URL + "/u/" + user}
}
