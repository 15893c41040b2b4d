package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	ollamaDefault = 4096 // Ollama's context below 23 GiB of video memory
	maxAnswer     = 8 << 20
)

// reading is one answer about a model.
type reading struct {
	Model
	loaded bool // Window is that of a loaded model, not a guess

	llama    bool      // the server is llama.cpp
	resident bool      // it is in memory
	until    time.Time // when Ollama will unload it
}

func loaded(window gjson.Result) reading {
	n := max(int(window.Int()), 0)
	return reading{Model: Model{Window: n}, loaded: n > 0, resident: n > 0}
}

// kinds has one way of asking for each kind of server, which reports whether
// the server answered as that kind. Imitators come before what they imitate:
// koboldcpp has Ollama's and llama.cpp's routes, and some llama.cpp /api/show.
var kinds = []func(*probe, context.Context) (reading, bool){
	(*probe).kobold, (*probe).llama, (*probe).ollama, (*probe).lmStudio, (*probe).lmStudioV0, (*probe).vLLM,
}

// probe is one round of questions about a model. None of them loads it.
type probe struct {
	server *Server
	name   string
	header http.Header
	failed bool // a route was out of reach, locked or busy, so silence proves nothing
	down   bool // no point in trying other routes
	status int  // of the last route that was locked or busy
}

func newProbe(s *Server, name string, client http.Header) *probe {
	header := http.Header{}
	for _, key := range []string{"Authorization", "X-Api-Key"} {
		if value := client.Get(key); value != "" && s.key == "" {
			header.Set(key, value)
		}
	}
	return &probe{server: s, name: name, header: header}
}

// run tries the likely kind, then the others.
func (p *probe) run(ctx context.Context, likely int) (r reading, kind int, ok bool) {
	if r, ok := kinds[likely](p, ctx); ok {
		return r, likely, true
	}
	for i, ask := range kinds {
		if i == likely {
			continue
		}
		failed := p.failed
		p.failed = false // once a kind answers, only its own routes count
		if r, ok := ask(p, ctx); ok {
			return r, i, true
		}
		p.failed = p.failed || failed
	}
	return reading{}, 0, false
}

// ask gets a route, or posts to it if there is a body. Anything but a 200 with
// JSON gives the empty result.
func (p *probe) ask(ctx context.Context, route string, body []byte) (answer gjson.Result) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, p.server.URL.String()+route, bytes.NewReader(body))
	if err != nil || p.down {
		return answer
	}
	r.Header = p.header.Clone()
	r.Header.Set("User-Agent", UserAgent)
	if body != nil {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/json")
	}
	reply, err := p.server.RoundTrip(r)
	if err != nil {
		p.failed, p.down = true, true
		return answer
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(io.LimitReader(reply.Body, maxAnswer))
	if err != nil || slices.Contains([]int{401, 429, 502, 503, 504}, reply.StatusCode) {
		p.failed, p.status = true, reply.StatusCode
	} else if reply.StatusCode == http.StatusOK && json.Valid(text) {
		answer = gjson.ParseBytes(text)
	}
	return answer
}

func (p *probe) kobold(ctx context.Context) (reading, bool) {
	r := loaded(p.ask(ctx, "/api/extra/true_max_context_length", nil).Get("value"))
	return r, r.loaded
}

func (p *probe) llama(ctx context.Context) (reading, bool) {
	props := p.ask(ctx, "/props?autoload=false&model="+url.QueryEscape(p.name), nil)
	window := props.Get("default_generation_settings.n_ctx")
	r := loaded(window)
	r.resident = r.resident && !props.Get("is_sleeping").Bool()
	r.llama = true
	return r, window.Exists()
}

func (p *probe) ollama(ctx context.Context) (reading, bool) {
	running := p.ask(ctx, "/api/ps", nil).Get("models")
	for _, m := range running.Array() {
		r := loaded(m.Get("context_length"))
		if r.loaded && ollamaName(cmp.Or(m.Get("name").Str, m.Get("model").Str)) == ollamaName(p.name) {
			r.Trims, r.until = true, m.Get("expires_at").Time()
			return r, true
		}
	}
	body, _ := json.Marshal(map[string]string{"model": p.name})
	show := p.ask(ctx, "/api/show", body)
	if show.Get("remote_host").Str != "" {
		return reading{Model: Model{Remote: true}}, true
	}
	window := ollamaDefault
	for line := range strings.Lines(show.Get("parameters").Str) {
		if f := strings.Fields(line); len(f) == 2 && f[0] == "num_ctx" {
			if n, _ := strconv.ParseFloat(f[1], 64); n >= 1 { // a million is printed as 1e+06
				window = int(n)
			}
		}
	}
	if trained := int(show.Get(`model_info.*\.context_length`).Int()); trained > 0 {
		window = min(window, trained)
	}
	ok := running.IsArray() || show.Get("model_info").IsObject() || show.Get("parameters").Str != "" || show.Get("modelfile").Exists()
	return reading{Model: Model{Window: window, Trims: true}}, ok
}

// ollamaName drops the parts of a name that Ollama fills in by default.
func ollamaName(name string) string {
	name = strings.TrimPrefix(strings.ToLower(name), "registry.ollama.ai/")
	return strings.TrimSuffix(strings.TrimPrefix(name, "library/"), ":latest")
}

func (p *probe) lmStudio(ctx context.Context) (r reading, ok bool) {
	for _, m := range p.ask(ctx, "/api/v1/models", nil).Get("models").Array() {
		instances := m.Get("loaded_instances")
		ok = ok || instances.IsArray()
		for _, instance := range instances.Array() {
			if instance.Get("id").Str == p.name || m.Get("key").Str == p.name && !r.loaded {
				r = loaded(instance.Get("config.context_length"))
			}
		}
	}
	return r, ok
}

func (p *probe) lmStudioV0(ctx context.Context) (reading, bool) {
	models := p.ask(ctx, "/api/v0/models", nil).Get("data")
	r := loaded(p.find(models).Get("loaded_context_length"))
	return r, r.loaded || models.Get("0.state").Exists()
}

func (p *probe) vLLM(ctx context.Context) (reading, bool) {
	models := p.ask(ctx, "/v1/models", nil).Get("data")
	r := loaded(p.find(models).Get("max_model_len"))
	return r, r.loaded || models.Get("0.max_model_len").Exists()
}

// find picks the model out of a list in OpenAI's shape.
func (p *probe) find(models gjson.Result) gjson.Result {
	for _, m := range models.Array() {
		if m.Get("id").Str == p.name {
			return m
		}
	}
	return gjson.Result{}
}
