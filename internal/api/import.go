package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hamr/internal/access"
	"hamr/internal/importer"
	"hamr/internal/memory"
)

const importPath = base + "/import"

// Imported is a line of an import's progress.
type Imported struct {
	*importer.Report
	Finished bool   `json:"finished,omitempty" doc:"In the last line, if all went well"`
	Error    string `json:"error,omitempty" doc:"In the last line, if the import broke off"`
}

// ShowImported returns the last line.
func ShowImported(report *importer.Report, err error) Imported {
	if err != nil {
		return Imported{Report: report, Error: err.Error()}
	}
	return Imported{Report: report, Finished: true}
}

// importRoute registers by hand, since huma would read the whole body.
func (a *api) importRoute(routes huma.API) {
	schema := func(v any) *huma.Schema {
		return routes.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(v), true, "")
	}
	op := &huma.Operation{
		Method: http.MethodPost, Path: importPath, OperationID: "import", Summary: "Import an export, a document, or a zip of them",
		Parameters: []*huma.Param{{Name: "name", In: "query", Description: "The file's name, which a document is kept under", Schema: &huma.Schema{Type: huma.TypeString}}},
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
			"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		}},
		Responses: map[string]*huma.Response{
			"200":     {Description: "A line of progress, a few times a second", Content: map[string]*huma.MediaType{"application/x-ndjson": {Schema: schema(Imported{})}}},
			"default": {Description: "Nothing was stored", Content: map[string]*huma.MediaType{"application/problem+json": {Schema: schema(huma.ErrorModel{})}}},
		},
	}
	routes.OpenAPI().AddOperation(op)
	routes.Adapter().Handle(op, func(ctx huma.Context) {
		needing(access.Stores)(ctx, func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			a.upload(w, r)
		})
	})
}

func (a *api) upload(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		WriteProblem(w, http.StatusUnsupportedMediaType, "send the file itself as the body, as curl's --data-binary does, and not in a form")
		return
	}
	started := false
	send := func(line Imported) {
		started = true
		w.Header().Set("Content-Type", "application/x-ndjson")
		_ = json.NewEncoder(w).Encode(line)
		_ = http.NewResponseController(w).Flush()
	}
	who, name := access.Who(r.Context()), r.URL.Query().Get("name")
	report, err := importer.Run(r.Context(), a.engine, []importer.Input{{Name: cmp.Or(name, "the upload"), As: name, Stream: r.Body}}, importer.Options{
		Scope: who.Kept(), UserNamed: who.UserNamed, SpaceNamed: who.SpaceNamed,
		Allow: func(scope memory.Scope, bytes int) error { return a.reach(r.Context(), scope, bytes) }, NoLinks: !who.Admin(),
		Progress: func(report *importer.Report) {
			if len(report.Scopes) > 0 { // until then it may yet be refused
				send(Imported{Report: report})
			}
		},
	})
	_, refused := errors.AsType[*importer.Refusal](err)
	switch {
	case err == nil || started || len(report.Stored) > 0:
		send(ShowImported(report, err))
	case refusalIn(err) != nil:
		WriteProblem(w, refusalIn(err).Status, err.Error())
	case errors.Is(err, importer.ErrUnknown):
		WriteProblem(w, http.StatusUnsupportedMediaType, err.Error())
	case errors.Is(err, importer.ErrTooLarge):
		WriteProblem(w, http.StatusRequestEntityTooLarge, err.Error())
	case refused && !errors.Is(err, memory.ErrForbidden):
		WriteProblem(w, http.StatusUnprocessableEntity, err.Error())
	default:
		problem := a.problem(r.Context(), err)
		WriteProblem(w, problem.Status, problem.Detail)
	}
}
