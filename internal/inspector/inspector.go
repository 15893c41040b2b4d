// Package inspector serves the pages on which the owner sees and controls their memory.
package inspector

import (
	"net/http"

	"hamr/internal/api"
)

// Handler serves what is under /hamr/ and not the API's.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.WriteProblem(w, http.StatusNotFound, "there is no route "+r.URL.Path+"; /hamr/openapi.json lists them")
	})
}
