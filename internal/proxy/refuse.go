package proxy

import (
	"net/http"

	"hamr/internal/access"
	"hamr/internal/dialect"
)

// Refuse answers with a refusal in the form of the request's route.
func Refuse(w http.ResponseWriter, r *http.Request, refusal *access.Refusal) {
	allowOrigin(w, r)
	if r.Header.Get("Origin") != "" {
		w.Header().Add("Access-Control-Expose-Headers", "Retry-After")
	}
	refusal.SetHeaders(w.Header())
	dialect.WriteError(w, r.URL.Path, refusal.Status, refusal.Message)
}

// refused answers with a refusal, and reports whether there was one.
func refused(w http.ResponseWriter, r *http.Request, refusal *access.Refusal) bool {
	if refusal != nil {
		Refuse(w, r, refusal)
	}
	return refusal != nil
}
