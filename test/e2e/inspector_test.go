package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"hamr/internal/recall"
	. "hamr/test/harness"
)

// What the pages do is tested in a browser, in test/browser.
func TestInspectorIsServed(t *testing.T) {
	t.Parallel()
	s := NewHome(t).Serve(NewUpstream(t).URL)

	t.Run("under a strict policy", func(t *testing.T) {
		page := s.Get("/hamr/")
		policy := page.Header.Get("Content-Security-Policy")
		Contains(t, policy, "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'")
		Lacks(t, policy, "unsafe", "*", "http", "data:")
		for name, want := range map[string]string{
			"Content-Type": "text/html; charset=utf-8", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			Equal(t, page.Header.Get(name), want)
		}
		Equal(t, s.Get("/hamr/v1/export").Header.Get("Cross-Origin-Resource-Policy"), "same-origin")
		Equal(t, s.With("If-None-Match", page.Header.Get("ETag")).Do("GET", "/hamr/", "").Status, http.StatusNotModified)
	})

	t.Run("with all that it refers to", func(t *testing.T) {
		refers := regexp.MustCompile(`(?:<link [^>]*href=|<script [^>]*src=|\bfrom ?|\bimport\(|url\()"([^"]+\.\w+)"`)
		paths := []string{"/u/a%20b/s/c/hamr/"}
		for i := 0; i < len(paths); i++ {
			base, _ := url.Parse(paths[i])
			for _, found := range refers.FindAllStringSubmatch(s.Get(paths[i]).Body, -1) {
				next, err := base.Parse(found[1])
				Must(t, err)
				if Equal(t, next.Host, ""); !slices.Contains(paths, next.EscapedPath()) {
					paths = append(paths, next.EscapedPath())
				}
			}
		}
		Contains(t, JSON(paths), "/hamr/lib/d3-timer.js", "/hamr/lib/source-serif.woff2")
	})

	t.Run("without its slash", func(t *testing.T) {
		for _, prefix := range []string{"", "/u/a%3Fb%25/s/%C3%A9"} {
			response, err := s.Open("GET", prefix+"/hamr", nil)
			Must(t, err)
			response.Body.Close()
			Equal(t, response.StatusCode, http.StatusOK)
			Equal(t, response.Request.URL.EscapedPath(), prefix+"/hamr/")
		}
	})

	t.Run("and nothing else", func(t *testing.T) {
		for _, path := range []string{"/hamr/nope", "/hamr/app", "/hamr/app/", "/hamr/package.json", "/hamr/lib/preact.d.ts", "/hamr/%2e%2e/inspector.go"} {
			reply := s.Do("GET", path, "")
			Equal(t, reply.Status, http.StatusNotFound)
			Contains(t, reply.Get("detail").Str, "/hamr/openapi.json")
		}
		Equal(t, s.Do("POST", "/hamr/", "").Status, http.StatusMethodNotAllowed)
	})

	t.Run("with words for every signal and failure", func(t *testing.T) {
		has := func(file string, names ...string) {
			code := s.Get("/hamr/app/parts/" + file).Body
			for _, name := range names {
				if !regexp.MustCompile(`\s"?` + name + `"?: "`).MatchString(code) {
					t.Errorf("%s has no words for %q", file, name)
				}
			}
		}
		has("signals.js", slices.Concat(recall.SignalNames[:], recall.EvidenceNames[:])...)
		for name := range s.Status("failures").Map() {
			has("health.js", name)
		}
	})

	t.Run("to no other site, save by a link", func(t *testing.T) {
		for _, c := range []struct {
			site, dest, method, path string
			want                     int
		}{
			{"same-origin", "empty", "GET", "/hamr/v1/status", 200},
			{"none", "document", "GET", "/hamr/v1/status", 200},
			{"cross-site", "document", "GET", "/hamr/", 200},
			{"same-site", "document", "GET", "/u/alice/hamr", 200},
			{"cross-site", "empty", "GET", "/api/tags", 200},
			{"cross-site", "document", "GET", "/hamr/v1/export", 403},
			{"cross-site", "document", "POST", "/hamr/", 403},
			{"cross-site", "iframe", "GET", "/hamr/", 403},
			{"cross-site", "script", "GET", "/hamr/app/main.js", 403},
			{"same-site", "image", "GET", "/u/alice/hamr/v1/memories", 403}, // another port of this machine
		} {
			if got := s.With("Sec-Fetch-Site", c.site).With("Sec-Fetch-Dest", c.dest).Do(c.method, c.path, "").Status; got != c.want {
				t.Errorf("%+v: got %d", c, got)
			}
		}
	})
}
