package mcp

import (
	"context"
	"fmt"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Options are what the owner allows agents.
type Options struct {
	ForgetAll bool // to forget any memory, and to overwrite or delete any note
}

// Agent is a scope's memory as an agent may use it. Its errors are written for a model.
type Agent struct {
	Engine *engine.Engine
	Scope  memory.Scope
	Actor  engine.Actor
	Options
	Caller *access.Identity // nil on the command line, which may do everything
	InChat bool             // the agent is a chat's model
}

// admit says why the agent may not, or not now, do what has these needs.
func (a Agent) admit(ctx context.Context, need access.Need, bytes int) error {
	if a.Caller == nil {
		return nil
	}
	if a.InChat { // the chat has been counted
		need &^= access.Computes
	}
	if refusal := a.Caller.Admit(ctx, need, bytes); refusal != nil {
		return fmt.Errorf("%w (%d)", refusal, refusal.Status)
	}
	return nil
}

// enter heeds the links and memberships as they are now, which may have changed since the agent started.
func (a Agent) enter(ctx context.Context) (context.Context, Agent, error) {
	ctx, visit, err := a.Engine.Enter(ctx, a.Actor, a.Scope.Space)
	a.Scope = visit.Scope
	return ctx, a, err
}
