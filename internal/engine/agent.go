package engine

import (
	"context"
	"fmt"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// RememberForAgent stores a fact that is marked as an agent's, and returns it. It retires no other.
func (e *Engine) RememberForAgent(ctx context.Context, scope memory.Scope, text string) (memory.Memory, error) {
	text, err := e.factText(text)
	if err != nil {
		return memory.Memory{}, err
	}
	return e.amend(ctx, scope, func(d *consolidate.Draft) (memory.ID, error) { return d.RememberForAgent(text), nil })
}

// ForgetForAgent erases a fact that an agent wrote, unless the owner has pinned it.
// It chases no echoes, since the replies that repeat it are not an agent's to take.
func (e *Engine) ForgetForAgent(ctx context.Context, scope memory.Scope, id memory.ID) (Forgotten, error) {
	w, err := e.writerIn(ctx, scope)
	if err != nil {
		return Forgotten{}, err
	}
	f, err := forgetting{Engine: e, scope: scope, choose: func(ix *index.Index) (Selection, error) {
		s, err := e.choose(ctx, ix, Selection{IDs: []memory.ID{id}})
		if m := ix.Get(id); err == nil && !m.Agent {
			err = fmt.Errorf("%w: no agent wrote memory %s", ErrRefused, id)
		} else if err == nil && m.Pinned {
			err = fmt.Errorf("%w: the user has pinned memory %s", ErrRefused, id)
		} else if err == nil && !w.moderates {
			err = w.owns(m)
		}
		return s, err
	}}.run(ctx)
	if err == nil {
		f.Pending = e.scrub(context.WithoutCancel(ctx))
	}
	return f, err
}

// CoreFacts returns the facts that say who the user is, most important first.
func (e *Engine) CoreFacts(ctx context.Context, scope memory.Scope) (facts []memory.Memory, err error) {
	ix, err := e.index(ctx, scope)
	if err != nil {
		return nil, err
	}
	core, _ := recall.Profile(ix, authorIn(ctx, scope), e.Ontology, e.Now())
	for _, fact := range core {
		if !fact.Expired(e.Now()) {
			facts = append(facts, fact.Memory)
		}
	}
	return facts, nil
}
