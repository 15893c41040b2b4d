package engine

import (
	"context"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// NextUnrefined returns the memory that the memory model should take next, or memory.ErrNotFound.
func (e *Engine) NextUnrefined(ctx context.Context) (memory.Scope, memory.ID, error) {
	return e.store.NextUnrefined(ctx)
}

// Refine gives ask the words of an episode or a fact, and stores its answer if
// the memory still has those words. No lock is held while it runs. It gives ErrTaken
// if another process is refining in that scope.
func (e *Engine) Refine(ctx context.Context, scope memory.Scope, id memory.ID, ask func(consolidate.Excerpt) (consolidate.Refinement, error)) error {
	return e.alone(ctx, scope, memory.Refining, func(ctx context.Context) error { return e.refine(ctx, scope, id, ask) })
}

func (e *Engine) refine(ctx context.Context, scope memory.Scope, id memory.ID, ask func(consolidate.Excerpt) (consolidate.Refinement, error)) error {
	var excerpt consolidate.Excerpt
	_, err := e.revise(ctx, scope, e.embedder.Load(), func(_ *index.Index, d *consolidate.Draft) error {
		excerpt = d.Excerpt(id)
		return nil
	})
	if err != nil || excerpt.Kind == "" {
		return err
	}
	refinement, err := ask(excerpt)
	if err != nil {
		return err
	}
	_, err = e.revise(ctx, scope, e.embedder.Load(), func(_ *index.Index, d *consolidate.Draft) error {
		d.Refine(id, excerpt, refinement)
		return nil
	})
	return err
}

// MemoryModel is the state of the memory model, and of its work in a scope.
type MemoryModel struct {
	Model   string         `json:"model" doc:"auto, until there has been a chat"`
	State   string         `json:"state" enum:"waiting,testing,working,off"`
	Notice  string         `json:"notice,omitempty" doc:"What it waits for, or why it is off"`
	Pending int            `json:"pending" doc:"Episodes and facts that it has yet to refine"`
	Failed  int            `json:"failed" doc:"Those that it has given up; they stay as they were made"`
	Causes  map[string]int `json:"causes,omitempty" doc:"The last failure of each that is failed or pending, counted by cause"`
}

// ReportMemoryModel sets what MemoryModel returns for every scope.
func (e *Engine) ReportMemoryModel(model, state, notice string) {
	e.refiner.Store(&MemoryModel{Model: model, State: state, Notice: notice})
}

// MemoryModel returns nil if there is none.
func (e *Engine) MemoryModel(ctx context.Context, scope memory.Scope) (*MemoryModel, error) {
	reported := e.refiner.Load()
	if reported == nil {
		return nil, nil
	}
	m := *reported
	m.Causes = map[string]int{}
	counts, err := e.store.Unrefined(ctx, scope)
	for setback, n := range counts {
		if setback.Tries < memory.MaxTries {
			m.Pending += n
		} else {
			m.Failed += n
		}
		if setback.Tries > 0 {
			m.Causes[setback.Cause] += n
		}
	}
	return &m, err
}
