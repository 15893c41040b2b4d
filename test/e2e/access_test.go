package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestNothingCrossesScopes(t *testing.T) {
	s, up := start(t)
	ann := s.At("/u/Ann%20%C3%98/s/work")
	receipt := ann.Chat("I play the cello.").Header.Get("X-Hamr-Receipt")
	Equal(t, up.Last().RequestURI, "/api/chat")

	for _, same := range []Client{
		s.With("X-Hamr-User", "Ann Ø").With("X-Hamr-Space", "work"),
		s.At("/s/work").With("X-Hamr-User", "Ann Ø").With("X-Hamr-Space", "other"),
		s.At("/u/Ann%20%C3%98/").With("X-Hamr-User", "bob").With("X-Hamr-Space", "work"),
	} {
		Contains(t, same.Block("cello"), "I play the cello.")
	}
	for _, other := range []Client{s.Client, s.At("/u/Ann%20%C3%98"), s.At("/s/work"), s.At("/u/ann%20%C3%98/s/work")} {
		Equal(t, other.Transcript(), "")
		Equal(t, other.Recall("cello").Get("results.#").Int(), 0)
		Equal(t, other.Do("GET", "/hamr/v1/receipts/"+receipt, "").Status, http.StatusNotFound)
		other.Chat("Do I play the cello?")
		Lacks(t, up.Last().Body, "What you remember")
	}
}

func TestBadNames(t *testing.T) {
	s, up := start(t)
	for why, c := range map[string]Client{
		"user's name is empty":  s.At("/u/"),
		"space's name is empty": s.With("X-Hamr-Space", ""),
		"slash":                 s.At("/u/a%2Fb"),
		"control":               s.At("/s/a%0Ab"),
		"UTF-8":                 s.At("/u/%ff"),
		"longer than 128":       s.With("X-Hamr-User", strings.Repeat("a", 129)),
		"a name after its @":    s.At("/s/@"),
	} {
		for path, message := range map[string]string{"/api/chat": "error", "/v1/chat/completions": "error.message", "/hamr/v1/recall": "detail"} {
			reply := c.Do("POST", path, "{}")
			Equal(t, reply.Status, http.StatusBadRequest)
			Contains(t, reply.Get(message).Str, why)
		}
	}
	Equal(t, up.Last().Request, nil)
}

func TestGuard(t *testing.T) {
	type request struct {
		header, value string
		theirs, ours  int
	}
	for flags, requests := range map[string][]request{
		"": {
			{"Host", "localhost:11435", 200, 200},
			{"Host", "[::1]:11435", 200, 200},
			{"Host", "host.docker.internal", 200, 200},
			{"Host", "evil.example", 403, 403},
			{"Host", "localhost.evil.example:11435", 403, 403},
			{"Origin", "SELF", 200, 200},
			{"Origin", "http://localhost:3000", 200, 403},
			{"Origin", "vscode-webview://abc", 200, 403},
			{"Origin", "https://evil.example", 403, 403},
			{"Origin", "http://localhost.evil.example", 403, 403},
			{"Origin", "null", 403, 403},
			{"X-Forwarded-For", "127.0.0.1", 401, 401},
			{"Forwarded", "for=127.0.0.1", 401, 401},
			{"Authorization", "Bearer hamr_unknown", 401, 401},
			{"X-Api-Key", "hamr_unknown", 401, 401},
			{"X-Api-Key", "theirs", 200, 200},
		},
		"--allow-host *.home.example --allow-host nas --allow-origin https://chat.example/,chrome-extension://*": {
			{"Host", "Box.Home.Example:80", 200, 200},
			{"Host", "nas", 200, 200},
			{"Host", "home.example.evil.example", 403, 403},
			{"Origin", "https://chat.example", 200, 403},
			{"Origin", "chrome-extension://abc", 200, 403},
			{"Origin", "https://chat.example.evil.example", 403, 403},
		},
		"--trust 127.0.0.1":    {{"X-Forwarded-For", "192.0.2.1", 200, 200}},
		"--trust 192.0.2.0/24": {{"Accept", "*/*", 401, 401}, {"X-Forwarded-For", "192.0.2.1", 401, 401}},
		"--trust none":         {{"Accept", "*/*", 401, 401}},
	} {
		t.Run(flags, func(t *testing.T) {
			s, up := start(t, strings.Fields(flags)...)
			for _, r := range requests {
				c, before := s.With(r.header, strings.Replace(r.value, "SELF", s.URL, 1)), up.Last()
				got := request{r.header, r.value, c.Do("GET", "/api/tags", "").Status, c.Do("GET", "/u/ann/hamr/v1/status", "").Status}
				if got != r || (up.Last() != before) != (r.theirs == 200) {
					t.Errorf("got %v, want %v; reached the upstream: %v", got, r, up.Last() != before)
				}
			}
		})
	}
}

func TestPagesCanUseOurHeaders(t *testing.T) {
	s, up := start(t)
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
	})
	page := s.With("Origin", "http://localhost:3000")
	preflight := page.With("Access-Control-Request-Headers", "content-type, x-hamr-user, x-other").Do("OPTIONS", "/api/chat", "")
	Equal(t, preflight.Header.Get("Access-Control-Allow-Headers"), "Content-Type,X-Hamr-User")
	Equal(t, page.Chat("hello").Header.Get("Access-Control-Expose-Headers"), "X-Hamr-Receipt")
}

func TestRedirectsStayInTheScope(t *testing.T) {
	s, up := start(t)
	for user, location := range map[string]string{"ann": "/api/chat", "bob": up.URL + "/api/chat"} {
		up.Does(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/chat/" {
				http.Redirect(w, r, location, http.StatusTemporaryRedirect)
			}
		})
		c := s.As(t, user).At("/s/a%20b")
		c.Post("/api/chat/", JSON(M{"messages": Messages("hello")}))
		Equal(t, c.Transcript(), "hello")
	}
}

func TestMemoryHeader(t *testing.T) {
	s, up := start(t)
	s.Tell("I play the cello.")
	Contains(t, s.Receipt(s.With("X-Hamr-Memory", "off").Chat("My cello?").Header).Get("skipped").Str, "off")
	Lacks(t, up.Last().Body, "I play")
	s.With("X-Hamr-Memory", "Read").Chat("My cello?")
	Contains(t, up.Last().Body, "I play")
	Equal(t, s.With("X-Hamr-Memory", "false").Do("POST", "/api/chat", "{}").Status, http.StatusBadRequest)
	Equal(t, s.Transcript(), "I play the cello.")
}
