package harness

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"hamr/internal/upstream"
)

// Upstream is a scripted model server that records what it receives.
type Upstream struct {
	*httptest.Server
	mu      sync.Mutex
	last    Received
	handler http.HandlerFunc
	facts   map[string]string // what it tells hamr's probes, by path
	Probes  atomic.Int64
	Chats   atomic.Int64 // and other requests that hamr passed on
}

// Received is a request as the upstream saw it.
type Received struct {
	*http.Request
	Body string
}

// NewUpstream returns an upstream that answers every chat with "Noted."
func NewUpstream(t testing.TB) *Upstream {
	u := &Upstream{facts: map[string]string{}}
	u.Says("Noted.")
	u.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead && r.URL.Path == "/" {
			return
		}
		if r.UserAgent() == upstream.UserAgent {
			u.probed(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		u.mu.Lock()
		u.Chats.Add(1)
		u.last = Received{r, string(body)}
		handler := u.handler
		u.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(u.Close)
	return u
}

// Tells answers hamr's probes of a path.
func (u *Upstream) Tells(path, body string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.facts[path] = body
}

func (u *Upstream) probed(w http.ResponseWriter, r *http.Request) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.Probes.Add(1); u.facts[r.URL.Path] == "" {
		w.WriteHeader(http.StatusNotFound)
	}
	fmt.Fprint(w, u.facts[r.URL.Path])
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

// As returns the server's client for a subtest and a user of its own.
func (s *Server) As(t testing.TB, user string) Client {
	return Client{T: t, URL: s.URL + "/u/" + user}
}
