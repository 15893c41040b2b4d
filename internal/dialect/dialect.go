// Package dialect knows the wire formats of chat requests: how to read a turn,
// add a block and collect a reply, leaving all other bytes as they are.
package dialect

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Dialect is one wire format.
type Dialect struct {
	// read adds the body's messages to the request, or says why it is not a turn.
	read func(body gjson.Result, r *Request) error
	// event reads one JSON value of a reply.
	event func(value gjson.Result) event
	// answer returns the content type and the body of a reply of hamr's own.
	answer func(a answer) (contentType string, body []byte)
	// texts finds all that the model wrote in one JSON value of a reply.
	texts func(value gjson.Result, found *texts)
	// calling is nil unless hamr can offer its tools, and continue a reply.
	calling *calling
	events  bool // a stream is server-sent events, not JSON lines
	biased  bool // llama.cpp takes logit_bias in it
}

type event struct {
	text   string // that the person sees
	last   bool   // the reply ends with it
	prompt int64  // the upstream's count of the prompt's tokens, if it has one
}

// Routes match exactly: llama.cpp has others that begin like these.
var routes = map[string]*Dialect{
	"/api/chat":            &ollamaChat,
	"/api/generate":        &ollamaGenerate,
	"/v1/chat/completions": &openAIChat,
	"/chat/completions":    &openAIChat,
	"/v1/responses":        &openAIResponses,
	"/responses":           &openAIResponses,
	"/v1/messages":         &anthropicMessages,
}

// Of returns the dialect of a chat request, and nil for any other request.
// Servers ignore the Content-Type, so it does too.
func Of(r *http.Request) *Dialect {
	if r.Method != http.MethodPost {
		return nil
	}
	return routes[r.URL.Path]
}

// Routes returns the paths of chat requests.
func Routes() []string { return slices.Sorted(maps.Keys(routes)) }

// Sent returns the dialect of a chat request that is on its way to the server at a base URL.
func Sent(r *http.Request, base *url.URL) *Dialect {
	return routes[strings.TrimPrefix(r.URL.Path, strings.TrimSuffix(base.Path, "/"))]
}

// Preflight reports whether a browser asks if its page may send a chat request.
func Preflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && routes[r.URL.Path] != nil && r.Header.Get("Access-Control-Request-Method") != ""
}

// Bypasses reports whether a request asks a model for text on a route that has no dialect.
func Bypasses(r *http.Request) bool {
	endings := []string{"/completion", "/completions", "/api/v1/generate", "/generate/stream", "/api/v1/chat", "/v1/responses", "/v1/messages", "/api/chat/", "/completions/"}
	return r.Method == http.MethodPost && Of(r) == nil &&
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(r.URL.Path, ending) })
}

// WriteError answers in the form that a client of this path can show.
func WriteError(w http.ResponseWriter, path string, status int, message string) {
	var cause any = "hamr: " + message
	if !strings.HasPrefix(path, "/api/") {
		cause = map[string]any{"message": cause, "type": "hamr_error", "code": status}
	}
	body := map[string]any{"error": cause}
	if routes[path] == &anthropicMessages {
		body["type"] = "error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
