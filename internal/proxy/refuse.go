package proxy

import (
	"net/http"

	"hamr/internal/access"
	"hamr/internal/dialect"
)

// Refuse answers with a refusal in the form of the request's route.
func Refuse(w http.ResponseWriter, r *http.Request, refusal *access.Refusal) {
	if allowOrigin(w, r); r.Header.Get("Origin") != "" {
		w.Header().Add("Access-Control-Expose-Headers", "Retry-After")
	}
	refusal.SetHeaders(w.Header())
	dialect.WriteError(w, r.URL.Path, refusal.Status, refusal.Message)
}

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

// admitted refuses a request unless its caller may have it now.
func admitted(w http.ResponseWriter, r *http.Request, who access.Identity, need access.Need, bytes int) bool {
	refusal := who.Admit(r.Context(), need, bytes)
	if refusal != nil {
		Refuse(w, r, refusal)
	}
	return refusal == nil
}
