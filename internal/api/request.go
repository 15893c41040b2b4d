package api

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"hamr/internal/dialect"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// checked gives every route the same limits, and the same form of refusal.
func checked(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		switch _, pattern := mux.Handler(r); pattern {
		case "":
			noRoute(w, r, mux)
			return
		case http.MethodPost + " " + importPath: // its body is any file, of any size
			mux.ServeHTTP(w, r)
			return
		}
		if slices.Contains(r.Header.Values("If-Match"), "") { // as from a script's unset variable
			WriteProblem(w, http.StatusBadRequest, "If-Match is empty; give an ETag, or leave the header out")
			return
		}
		data, status, err := readJSON(r)
		if err != nil {
			WriteProblem(w, status, err.Error())
			return
		}
		// A bare "curl -d" claims to send a form. Other sites' forms are stopped by their Origin.
		r.Header.Set("Content-Type", "application/json")
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
		mux.ServeHTTP(w, r)
	})
}

func noRoute(w http.ResponseWriter, r *http.Request, mux *http.ServeMux) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "" {
			w.Header().Add("Allow", method)
		}
	}
	if allowed := strings.Join(w.Header().Values("Allow"), " or "); allowed != "" {
		WriteProblem(w, http.StatusMethodNotAllowed, fmt.Sprintf("%s takes %s, not %s", r.URL.Path, allowed, r.Method))
		return
	}
	WriteProblem(w, http.StatusNotFound, "there is no route "+r.URL.Path+"; /hamr/openapi.json lists them")
}

func readJSON(r *http.Request) (data []byte, status int, err error) {
	if r.ContentLength <= memory.MaxBodyBytes {
		data, err = io.ReadAll(io.LimitReader(r.Body, memory.MaxBodyBytes+1))
	}
	if max(r.ContentLength, int64(len(data))) > memory.MaxBodyBytes {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than %d MiB; send it in parts", memory.MaxBodyBytes>>20)
	}
	if err == nil {
		data, err = lang.Decode(data)
	}
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("read the body: %w", err)
	}
	return data, http.StatusBadRequest, dialect.CheckNesting(data)
}
