package api

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hamr/internal/access"
	"hamr/internal/archive"
	"hamr/internal/memory"
)

// download exports once it is its turn.
func (a *api) download(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
	select {
	case a.exporting <- struct{}{}:
		context.AfterFunc(ctx, func() { <-a.exporting })
		return &huma.StreamResponse{Body: func(c huma.Context) { a.export(c, in) }}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type exportInput struct {
	Format archive.Format `query:"format" enum:"jsonl,markdown" default:"jsonl" doc:"Only jsonl can be imported"`
	All    string         `query:"all" enum:"space,user" default:"space" doc:"This space, or every space of this user"`
}

func (a *api) export(c huma.Context, in *exportInput) {
	ctx := c.Context()
	selection := archive.Selection(access.Scope(ctx))
	if in.All == "user" {
		selection = archive.Selection{User: access.Who(ctx).User}
	}
	mediaType, extension := "application/x-ndjson", ".jsonl"
	if in.Format == archive.Markdown {
		mediaType, extension = "text/markdown; charset=utf-8", ".md"
	}
	name := "hamr-" + cmp.Or(selection.User, "shared") + "-" + cmp.Or(selection.Space, "all") + "-" + a.engine.Now().Format(time.DateOnly) + extension
	_, w := humago.Unwrap(c)
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	out := &download{ResponseWriter: w}
	switch err := archive.Export(ctx, a.engine, selection, in.Format, out); {
	case err == nil:
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	case out.begun:
		panic(http.ErrAbortHandler) // so that the client does not take it for whole
	default:
		w.Header().Del("Content-Disposition")
		problem := a.problem(ctx, err)
		WriteProblem(w, problem.Status, problem.Detail)
	}
}

// download gives up on a client that stops reading, since an export holds up erasure from the files.
type download struct {
	http.ResponseWriter
	begun bool
}

func (d *download) Write(p []byte) (int, error) {
	d.begun = true
	_ = http.NewResponseController(d.ResponseWriter).SetWriteDeadline(time.Now().Add(time.Minute))
	return d.ResponseWriter.Write(p)
}

type moveInput struct {
	Conversations []string `json:"conversations" minItems:"1" nullable:"false" doc:"As sources name them; a document's id serves too"`
	User          string   `json:"user,omitempty" doc:"Who gets them; by default, this user"`
	Space         string   `json:"space,omitempty" doc:"In which space; by default, the one with this one's name"`
}

// Moved is what a move took to another scope.
type Moved struct {
	Counts map[memory.Kind]int `json:"counts" doc:"The memories that went, by kind"`
}

func (a *api) move(ctx context.Context, in *body[moveInput]) (*body[Moved], error) {
	from := access.Scope(ctx)
	to, err := memory.NewScope(cmp.Or(in.Body.User, access.Who(ctx).User), cmp.Or(in.Body.Space, from.Space))
	if err != nil {
		return nil, invalid(http.StatusUnprocessableEntity, "body", err.Error())
	}
	var out Moved
	if to, err = a.engine.Resolve(ctx, to); err == nil {
		bytes := 0
		if to.User != from.User { // it must have room for something
			bytes = 1
		}
		err = a.reach(ctx, to, bytes)
	}
	if err == nil {
		out.Counts, err = a.engine.Move(ctx, from, to, in.Body.Conversations)
	}
	return answer(ctx, a, out, err)
}
