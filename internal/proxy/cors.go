package proxy

import (
	"net/http"
	"strings"

	"hamr/internal/dialect"
)

// Preflight reports whether a browser asks if its page may send a request.
func Preflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}

// AnswerPreflight says yes in the upstream's place.
func AnswerPreflight(w http.ResponseWriter, r *http.Request) {
	allowOrigin(w, r)
	w.Header().Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
}

// allowOrigin lets the page that sent a request, which was admitted, read a reply of hamr's own.
func allowOrigin(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Add("Vary", "Origin")
		allowOurHeaders(r, w.Header())
	}
}

// allowOurHeaders lets a page that the upstream accepts send our headers and read its receipt.
func allowOurHeaders(r *http.Request, reply http.Header) {
	if reply.Get("Access-Control-Allow-Origin") == "" {
		return
	}
	if dialect.Of(r) != nil {
		reply.Add("Access-Control-Expose-Headers", receiptHeader)
	}
	for name := range strings.SplitSeq(r.Header.Get("Access-Control-Request-Headers"), ",") {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		if strings.HasPrefix(name, headerPrefix) {
			const allow = "Access-Control-Allow-Headers"
			reply.Set(allow, strings.Join(append(reply.Values(allow), name), ","))
		}
	}
}
