package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hamr/internal/engine"
	"hamr/internal/memory"
)

// WriteProblem answers with an RFC 9457 problem.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(newProblem(status, detail))
}

// problem maps an error of the engine to a status.
func (a *api) problem(ctx context.Context, err error) *huma.ErrorModel {
	status := http.StatusInternalServerError
	switch {
	case refusalIn(err) != nil:
		status = refusalIn(err).Status
	case errors.Is(err, memory.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, memory.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, engine.ErrRefused):
		status = http.StatusUnprocessableEntity
	case errors.Is(err, engine.ErrNoEmbedder):
		status = http.StatusServiceUnavailable
	case ctx.Err() == nil:
		a.log.Error("an API request failed", "err", err)
	}
	return newProblem(status, err.Error())
}

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

// invalid refuses a field that the schema cannot check.
func invalid(status int, location, message string) error {
	return huma.NewError(status, "validation failed", &huma.ErrorDetail{Location: location, Message: message})
}

// withoutValues keeps a refusal short: huma would quote every wrong value,
// which can be the whole body. It also puts the first cause into the detail,
// which is all that some clients show.
func withoutValues(_ huma.Context, _ string, v any) (any, error) {
	if p, ok := v.(*huma.ErrorModel); ok && len(p.Errors) > 0 {
		p.Errors = p.Errors[:min(len(p.Errors), 20)]
		for _, e := range p.Errors {
			e.Value = nil
		}
		p.Detail = p.Errors[0].Location + ": " + p.Errors[0].Message
	}
	return v, nil
}
