package upstream

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// The kinds of server for which there is advice of their own.
const (
	Ollama   = "Ollama"
	LlamaCpp = "llama.cpp"
)

// Survey is what a server says of itself, whatever the model.
type Survey struct {
	Error   string   `json:"error,omitempty" doc:"Why it does not answer"`
	Loop    bool     `json:"loop,omitempty" doc:"It is a hamr"`
	Kind    string   `json:"kind,omitempty" doc:"Such as Ollama or llama.cpp; absent if it answers as none that hamr knows"`
	Refusal int      `json:"refusal,omitempty" doc:"The status with which it turned hamr's questions away, being locked or busy"`
	Keyed   bool     `json:"keyed,omitempty" doc:"hamr has credentials of its own for it"`
	Empty   bool     `json:"empty,omitempty" doc:"It is an Ollama without any model"`
	Models  []Loaded `json:"models,omitempty" doc:"The chat models that are loaded, as far as it tells their windows"`
}

// Loaded is a model in the server's memory.
type Loaded struct {
	Name   string `json:"name"`
	Window int    `json:"window"`
}

// Survey asks the server what it is, and what it has loaded. It loads nothing.
func (s *Server) Survey(ctx context.Context) Survey {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	found := Survey{Keyed: s.key != "" || s.URL.User != nil}
	err := s.Probe(ctx)
	if errors.Unwrap(err) != nil { // else it has answered, if only with a 404 at its path
		found.Error, found.Loop = err.Error(), errors.Is(err, ErrLoop)
		return found
	}
	p := newProbe(s, "", http.Header{})
	found.Kind = p.survey(ctx, &found)
	// A gateway may lock every route but its own. llama.cpp lists its model to anyone.
	if found.Kind == "" || found.Kind == LlamaCpp && found.Models == nil {
		found.Refusal = p.status
	}
	if err != nil && found.Kind == "" && found.Refusal == 0 {
		found.Error = err.Error()
	}
	return found
}

// survey returns the server's kind, and adds its models. The order is that of kinds, for the same reason.
func (p *probe) survey(ctx context.Context, found *Survey) (kind string) {
	get := func(route, field string) gjson.Result { return p.ask(ctx, route, nil).Get(field) }
	add := func(name string, window int64) {
		if window > 0 {
			found.Models = append(found.Models, Loaded{cmp.Or(name, "its model"), int(window)})
		}
	}
	if get("/running", "running").IsArray() {
		return "llama-swap"
	}
	if r, ok := p.kobold(ctx); ok {
		add("", int64(r.Window))
		return "koboldcpp"
	}
	if props := p.ask(ctx, "/props?autoload=false", nil); props.Get("default_generation_settings").Exists() {
		add(props.Get("model_alias").Str, props.Get("default_generation_settings.n_ctx").Int())
		return LlamaCpp
	}
	if running := get("/api/ps", "models"); running.IsArray() {
		for _, m := range running.Array() {
			name := cmp.Or(m.Get("name").Str, m.Get("model").Str)
			if !strings.Contains(m.Get("details.family").Str, "bert") && !strings.Contains(name, "embed") { // an embedder's window is small, and gets no block
				add(name, m.Get("context_length").Int())
			}
		}
		found.Empty = get("/api/tags", "models.#").Raw == "0"
		return Ollama
	}
	if models := get("/api/v0/models", "data"); models.Get("0.state").Exists() {
		for _, m := range models.Get(`#(type!="embeddings")#`).Array() {
			add(m.Get("id").Str, m.Get("loaded_context_length").Int())
		}
		return "LM Studio"
	}
	models := get("/v1/models", "data")
	for _, m := range models.Array() {
		add(m.Get("id").Str, m.Get("max_model_len").Int())
	}
	switch {
	case found.Models != nil:
		return "vLLM"
	case models.Get("0.owned_by").Str == "llamacpp":
		return LlamaCpp
	case models.IsArray():
		return "an OpenAI-compatible server"
	}
	return ""
}
