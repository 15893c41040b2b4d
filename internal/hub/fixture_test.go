package hub_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hamr/internal/hub"
)

const weightsPath = "deep/weights.bin"

var (
	weights = []byte(strings.Repeat("0123456789abcdefghijklmnopqrstuvwxyz!", 100))[:3000]
	model   = hub.Model{Repo: "acme/tiny", Revision: "c0ffee", Files: []hub.File{pin(weightsPath, weights)}}
	// damaged has the right size, so that only its hash gives it away.
	damaged = bytes.ToUpper(weights)
)

func pin(path string, content []byte) hub.File {
	return hub.File{Path: path, Hash: fmt.Sprintf("%x", sha256.Sum256(content)), Size: int64(len(content))}
}

// A fixture is an empty home directory and a hub on loopback.
type fixture struct {
	t    *testing.T
	home string
	env  map[string]string

	mu       sync.Mutex
	requests []http.Header
}

// newFixture answers successive requests with successive replies, and then
// keeps to the last.
func newFixture(t *testing.T, replies ...http.HandlerFunc) *fixture {
	f := &fixture{t: t, home: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if want := "/acme/tiny/resolve/c0ffee/" + weightsPath; r.URL.Path != want {
			t.Errorf("request for %s, want %s", r.URL.Path, want)
		}
		f.mu.Lock()
		reply := replies[min(len(f.requests), len(replies)-1)]
		f.requests = append(f.requests, r.Header.Clone())
		f.mu.Unlock()
		reply(w, r)
	}))
	t.Cleanup(server.Close)
	f.env = map[string]string{"HF_ENDPOINT": server.URL + "/", "HOME": f.home, "XDG_CACHE_HOME": f.path("cache")}
	return f
}

// Where the weights are, or would be, under the home directory.
const (
	ownFile     = "cache/hamr/models/acme/tiny/c0ffee/" + weightsPath
	partialFile = ownFile + ".incomplete"
	snapshot    = "models--acme--tiny/snapshots/c0ffee/"
	hubFile     = "cache/huggingface/hub/" + snapshot + weightsPath
)

func (f *fixture) path(name string) string { return filepath.Join(f.home, name) }

func (f *fixture) write(name string, content []byte) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o700); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), content, 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) getenv(name string) string { return f.env[name] }

func (f *fixture) client() *hub.Client {
	f.t.Helper()
	c, err := hub.New(f.getenv)
	if err != nil {
		f.t.Fatal(err)
	}
	c.SetBackoff(0)
	return c
}

func (f *fixture) fetch() (fs.FS, error) { return f.client().Fetch(f.t.Context(), model) }

// wantWeights checks the results of Fetch or Cached.
func (f *fixture) wantWeights(files fs.FS, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Error(err)
	} else if got, err := fs.ReadFile(files, weightsPath); err != nil || !bytes.Equal(got, weights) {
		f.t.Errorf("read %d bytes that are not the weights, error %v", len(got), err)
	}
}

// wantRequests checks how many requests came, and the named header of each.
func (f *fixture) wantRequests(header string, want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	var got []string
	for _, h := range f.requests {
		got = append(got, h.Get(header))
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("%s of each request = %q, want %q", header, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

// Replies

func serve(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// stream sends content with status 200 and no length, whatever range was asked for.
func stream(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(content)
		w.(http.Flusher).Flush()
	}
}

// interrupted sends the next n bytes of the weights, and leaves the rest to then.
func interrupted(n int, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		serve(weights)(whole, r)
		w.Header().Set("Content-Range", whole.Header().Get("Content-Range"))
		w.WriteHeader(whole.Code)
		stream(whole.Body.Next(n))(w, r)
		then(w, r)
	}
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
