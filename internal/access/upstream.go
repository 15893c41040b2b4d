package access

import (
	"net/http"
	"path"
	"slices"
	"strings"
)

// asking are the upstream's routes that put a question to a model, without any /v1.
// What is not listed may manage the server, as Ollama's /api/pull and /api/delete do.
var asking = strings.Fields(`/api/chat /api/generate /api/embed /api/embeddings /api/show
	/chat/completions /completions /completion /responses /messages /messages/count_tokens /responses/input_tokens /chat/completions/input_tokens
	/embeddings /embedding /rerank /reranking /infill /tokenize /detokenize /apply-template /moderations
	/audio/speech /audio/transcriptions /audio/translations /images/generations /images/edits`)

// revealing are the starts of those that show what other users have sent, or how much.
var revealing = strings.Fields("slots metrics logs stream streams responses chat conversations files batches threads vector_stores")

// UpstreamNeed returns what a request for one of the upstream's routes needs.
func UpstreamNeed(r *http.Request) Need {
	route := strings.TrimPrefix(path.Clean(r.URL.Path), "/v1")
	first, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(route), "/"), "/")
	switch reads := r.Method == http.MethodGet || r.Method == http.MethodHead; {
	case r.Method == http.MethodOptions, reads && !slices.Contains(revealing, first) && r.Header.Get("Upgrade") == "":
		return Reads
	case reads:
		return Administers
	case r.Method != http.MethodPost || !slices.Contains(asking, route) || strings.Contains(r.URL.Path, ".."):
		return Administers | Changes
	case route == "/api/show": // clients repeat it for every model
		return Reads
	}
	return Computes
}
