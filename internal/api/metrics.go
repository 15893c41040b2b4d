package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hamr/internal/access"
)

const metricsPath = "/hamr/metrics"

func (a *api) metricsRoute(routes huma.API) {
	metrics := promhttp.HandlerFor(a.engine.Metrics, promhttp.HandlerOpts{})
	huma.Register(routes, huma.Operation{
		Method: http.MethodGet, Path: metricsPath, OperationID: "metrics", Summary: "Report this process's metrics, for Prometheus",
		Middlewares: huma.Middlewares{needing(access.Administers)},
	}, func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(c huma.Context) {
			r, w := humago.Unwrap(c)
			metrics.ServeHTTP(w, r)
		}}, nil
	})
}
