package api

import (
	"context"
	"strings"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// Status counts a scope's memories, and reports hamr's health.
type Status struct {
	Ready     bool                `json:"ready" doc:"The embedder is loaded, or is none"`
	Notice    string              `json:"notice,omitempty" doc:"Why the embedder is not ready"`
	Advice    []string            `json:"advice,omitempty" doc:"What the owner could change for better recall"`
	Bypassed  map[string]int      `json:"bypassed,omitempty" doc:"Requests for text that could get no memory since hamr started, by route"`
	Messages  int                 `json:"messages" doc:"How many the scope has"`
	Episodes  int                 `json:"episodes" doc:"How many the scope has"`
	Facts     int                 `json:"facts" doc:"How many the scope has"`
	Topics    int                 `json:"topics" doc:"How many the scope has"`
	Documents int                 `json:"documents" doc:"How many the scope has"`
	Notes     int                 `json:"notes" doc:"How many the scope has"`
	Rules     int                 `json:"rules" doc:"How many the scope has"`
	Jobs      map[memory.Work]int `json:"jobs" doc:"The work that waits in this scope: embed, consolidate and scrub"`
	Upstream  upstreamStatus      `json:"upstream,omitzero" doc:"Only for an administrator"`
	Pending   int                 `json:"pending" doc:"Messages that wait to be embedded"`
	Failures  *engine.Failures    `json:"failures,omitempty" doc:"For all users, since hamr started; only for an administrator"`

	Backup      *engine.Backup      `json:"backup,omitempty" doc:"Absent without --backup-to; only for an administrator"`
	MemoryModel *engine.MemoryModel `json:"memory_model,omitempty" doc:"Absent without --memory-model"`
	Survey      *ServerSurvey       `json:"survey,omitempty" doc:"Only with ?survey=true, and only for an administrator"`
}

// ServerSurvey is what a server runs with, and what it finds at its upstream.
type ServerSurvey struct {
	engine.Overview
	Upstream upstream.Survey `json:"upstream"`
}

type upstreamStatus struct {
	URL   string `json:"url" doc:"Without any password"`
	Error string `json:"error,omitempty" doc:"Why it does not answer; only with ?probe=true"`
}

// ReadStatus returns a scope's status, without the upstream's.
func ReadStatus(ctx context.Context, e *engine.Engine, scope memory.Scope) (Status, error) {
	s, err := e.Status(ctx, scope)
	out := Status{
		Ready: s.Ready, Pending: s.Waiting, Failures: &s.Failures, Advice: s.Advice, Bypassed: s.Bypassed, Jobs: s.Jobs, Documents: s.Documents, Notes: s.Notes, Rules: s.Rules,
		Messages: s.Kinds[memory.Message], Episodes: s.Kinds[memory.Episode], Facts: s.Kinds[memory.Fact], Topics: s.Kinds[memory.Topic],
	}
	out.Backup = e.Backup()
	if s.Embedder != nil {
		out.Notice = "recall is by keyword only, until the embedder is there: " + s.Embedder.Error()
	}
	if err == nil {
		out.MemoryModel, err = e.MemoryModel(ctx, scope)
	}
	return out, err
}

type statusInput struct {
	Probe  bool `query:"probe" doc:"Ask whether the upstream answers"`
	Survey bool `query:"survey" doc:"Add what hamr runs with, the advice of all scopes, and what the upstream has loaded"`
}

func (a *api) status(ctx context.Context, in *statusInput) (*body[Status], error) {
	out, err := ReadStatus(ctx, a.engine, access.Scope(ctx))
	if !access.Who(ctx).Admin() { // the rest is the operator's business, and tells of other users
		out.Failures, out.Backup, out.MemoryModel = nil, nil, nil
		out.Notice, _, _ = strings.Cut(out.Notice, ": ")
		return answer(ctx, a, out, err)
	}
	out.Upstream.URL = a.upstream.String()
	if in.Probe {
		if err := a.upstream.Probe(ctx); err != nil {
			out.Upstream.Error = err.Error()
		}
	}
	if in.Survey {
		out.Survey = &ServerSurvey{a.engine.Overview(), a.upstream.Survey(ctx)}
	}
	return answer(ctx, a, out, err)
}

func (a *api) consolidate(ctx context.Context, _ *struct{}) (*body[Status], error) {
	if err := a.engine.Consolidate(ctx, access.Scope(ctx)); err != nil {
		return nil, a.problem(ctx, err)
	}
	return a.status(ctx, new(statusInput))
}

type space struct {
	Story bool `json:"story" doc:"Both speakers' words count alike"`
}

func (a *api) space(ctx context.Context, _ *struct{}) (*body[space], error) {
	story, err := a.engine.Story(ctx, access.Scope(ctx))
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	return &body[space]{space{story}}, nil
}

func (a *api) mark(ctx context.Context, in *body[space]) (*body[space], error) {
	if err := a.engine.SetStory(ctx, access.Scope(ctx), in.Body.Story); err != nil {
		return nil, a.problem(ctx, err)
	}
	return in, nil
}
