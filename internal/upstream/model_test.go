package upstream

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

type routes map[string]string

func (m routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, cmp.Or(m[r.URL.Path], `{"error":"unexpected endpoint"}`))
}

// serve returns a server and the count of its requests.
func serve(t *testing.T, handle http.HandlerFunc) (*Server, *atomic.Int32) {
	var n atomic.Int32
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.Add(1)
		handle(w, r)
	}))
	t.Cleanup(fake.Close)
	base, _ := url.Parse(fake.URL)
	return New(base, ""), &n
}

// settle waits for the probe of model "m", if one is running.
func settle(s *Server) {
	c := &s.models
	c.mu.Lock()
	done := c.entry("m").probing
	c.mu.Unlock()
	if done != nil {
		<-done
	}
}

// describe is Model, however long the probe takes.
func describe(s *Server, client http.Header) Model {
	s.Model(context.Background(), "m", client)
	settle(s)
	return s.models.entry("m").Model
}

const (
	running = `{"models":[{"name":"other","context_length":1},{"name":"m:latest","context_length":8192}]}`
	props   = `{"default_generation_settings":{"n_ctx":2048}}`
)

func TestModelOnEachKindOfServer(t *testing.T) {
	for name, c := range map[string]struct {
		routes routes
		want   Model
	}{
		"Ollama loaded":    {routes{"/api/ps": running}, Model{Window: 8192, Trims: true}},
		"Ollama idle":      {routes{"/api/ps": `{"models":[]}`}, Model{Window: 4096, Trims: true}},
		"Ollama Modelfile": {routes{"/api/show": `{"parameters":"stop \"x\"\nnum_ctx    6000"}`}, Model{Window: 6000, Trims: true}},
		"Ollama small":     {routes{"/api/show": `{"model_info":{"a.b":1,"llama.context_length":512}}`}, Model{Window: 512, Trims: true}},
		"Ollama remote":    {routes{"/api/show": `{"remote_host":"https://cloud.example"}`}, Model{Remote: true}},
		"llama.cpp":        {routes{"/props": props}, Model{Window: 2048}},
		"koboldcpp":        {routes{"/api/extra/true_max_context_length": `{"value":300}`, "/api/ps": running, "/props": props}, Model{Window: 300}},
		"vLLM":             {routes{"/v1/models": `{"data":[{"id":"x","max_model_len":1},{"id":"m","max_model_len":400}]}`}, Model{Window: 400}},
		"LM Studio":        {routes{"/api/v1/models": `{"models":[{"key":"m","loaded_instances":[{"config":{"context_length":500}}]}]}`}, Model{Window: 500}},
		"LM Studio v0":     {routes{"/api/v0/models": `{"data":[{"id":"m","loaded_context_length":600}]}`}, Model{Window: 600}},
		"unknown":          {nil, Model{}},
	} {
		s, n := serve(t, c.routes.ServeHTTP)
		got, asked := describe(s, nil), n.Load()
		if got != c.want || s.Model(t.Context(), "m", nil) != got || n.Load() != asked {
			t.Errorf("%s: got %+v, want %+v; %d requests, then %d", name, got, c.want, asked, n.Load())
		}
	}
}

func TestAnsweredRefreshesAGuessOnce(t *testing.T) {
	for ps, want := range map[string]int{running: 8192, `{"models":[]}`: 4096} {
		var chatted atomic.Bool
		s, n := serve(t, func(w http.ResponseWriter, r *http.Request) {
			routes{"/api/ps": map[bool]string{false: `{"models":[]}`, true: ps}[chatted.Load()]}.ServeHTTP(w, r)
		})
		describe(s, nil)
		chatted.Store(true)
		n.Store(0)
		for range 5 {
			s.Answered("m", nil)
			settle(s)
		}
		if got := describe(s, nil); got.Window != want || n.Load() > 2 {
			t.Errorf("window %d after %d requests, want %d", got.Window, n.Load(), want)
		}
		e := s.models.entry("m")
		e.asked = e.asked.Add(-2 * knownFor)
		n.Store(0)
		s.Answered("m", nil)
		if settle(s); n.Load() == 0 {
			t.Error("an old value was not refreshed")
		}
	}
}

func TestProbeCarriesOnlyTheKeyAndForgetsARefusal(t *testing.T) {
	s, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") != "" || r.URL.Path == "/props" && r.FormValue("autoload") != "false" {
			t.Errorf("unexpected probe %s %v", r.URL, r.Header)
		}
		if r.Header.Get("X-Api-Key") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		routes{"/props": props}.ServeHTTP(w, r)
	})
	if without, with := describe(s, nil), describe(s, http.Header{"X-Api-Key": {"k"}, "Cookie": {"c"}}); without.Window != 0 || with.Window != 2048 {
		t.Errorf("%+v without the key, %+v with it", without, with)
	}
}

func TestSlowProbeIsSharedAndOutlivesItsCallers(t *testing.T) {
	release := make(chan struct{})
	s, n := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = io.WriteString(w, `{"value":300}`)
	})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { s.Model(t.Context(), "m", nil) })
	}
	callers.Wait()
	close(release)
	if got := describe(s, nil); got.Window != 300 || n.Load() != 1 {
		t.Errorf("%+v after %d requests", got, n.Load())
	}
}

func TestCloudNamesAndLearnedWindows(t *testing.T) {
	s, n := serve(t, http.NotFound)
	if !s.Model(t.Context(), "m:cloud", nil).Remote || !s.Model(t.Context(), "m:20b-cloud", nil).Remote || n.Load() > 0 {
		t.Error("cloud names must be remote, with no probe")
	}
	for i := range 2 * maxModels {
		s.Learn(strconv.Itoa(i), 1)
	}
	s.Learn("m", 700)
	if got, kept := describe(s, nil), len(s.models.entries); got.Window != 700 || kept > maxModels {
		t.Errorf("%+v among %d entries", got, kept)
	}
}

func TestOverflowed(t *testing.T) {
	for body, want := range map[string]int{
		`{"error":{"type":"exceed_context_size_error","n_prompt_tokens":5000,"n_ctx":2048}}`:             2048,
		`This model's maximum context length is 8192 tokens. However, you requested 9000 tokens`:         8192,
		`The decoder prompt (length 5000) is longer than the maximum model length of 4096.`:              4096,
		`prompt is too long: 200251 tokens > 200000 maximum`:                                             200000,
		`when context the overflows. However, the model is loaded with context length of only 77 tokens`: 77,
		`Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)`:                                     7424,
		`{"error":"the input length exceeds the context length"}`:                                        0,
		`{"error":"model not found"}`:                                                                    -1,
	} {
		if window, is := Overflowed(400, []byte(body)); is != (want >= 0) || window != max(want, 0) {
			t.Errorf("%s: got %d, %v", body, window, is)
		}
	}
	if _, is := Overflowed(413, nil); !is {
		t.Error("413 is an overflow")
	}
}
