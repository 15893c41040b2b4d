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

// Has reports whether a request is for one of the inspector's files, which are the same for everybody.
func Has(r *http.Request) bool {
	_, _, found := file(r)
	return found && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

// ServeStranger serves a file to someone without a key. The page itself has the status 401, and asks for one.
func ServeStranger(w http.ResponseWriter, r *http.Request) {
	data, kind, _ := file(r)
	if kind != types[".html"] || r.URL.Path == "/hamr" {
		serve(w, r)
		return
	}
	protect(w.Header())
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("WWW-Authenticate", "Bearer")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = w.Write(data)
}

func file(r *http.Request) (data []byte, kind string, found bool) {
	name, ours := strings.CutPrefix(r.URL.Path, "/hamr")
	if name == "" || name == "/" {
		name = "/index.html"
	}
	data, err := web.ReadFile("web" + name)
	kind = types[path.Ext(name)]
	return data, kind, ours && err == nil && kind != ""
}

func protect(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
}

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	protect(header)
	switch data, kind, found := file(r); {
	case !found:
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
