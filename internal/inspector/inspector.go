// Package inspector serves the pages on which the owner sees and controls their memory.
// They are plain files in web/, and know of hamr only its API.
package inspector

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"hamr/internal/api"
)

//go:embed web
var web embed.FS

// policy lets the page load our own files and call our own routes, and nothing
// else. With no Trusted Types policy allowed, no string can ever become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// types are stated here since the system's may be wrong: Windows often has .js as text/plain.
var types = map[string]string{
	".html":  "text/html; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".css":   "text/css; charset=utf-8",
	".woff2": "font/woff2",
	".svg":   "image/svg+xml",
	".txt":   "text/plain; charset=utf-8",
}

// Handler serves what is under /hamr/ and not the API's.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")

	name := strings.TrimPrefix(r.URL.Path, "/hamr")
	if name == "" || name == "/" {
		name = "/index.html"
	}
	data, err := web.ReadFile("web" + name)
	switch kind := types[path.Ext(name)]; {
	case err != nil || kind == "":
		api.WriteProblem(w, http.StatusNotFound, "there is no route "+r.URL.Path+"; /hamr/openapi.json lists them")
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		api.WriteProblem(w, http.StatusMethodNotAllowed, fmt.Sprintf("%s takes GET, not %s", r.URL.Path, r.Method))
	case r.URL.Path == "/hamr":
		// Relative, so that the browser keeps any prefix, ours or a reverse proxy's.
		header.Set("Location", "hamr/")
		w.WriteHeader(http.StatusFound)
	default:
		header.Set("Content-Type", kind)
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}
