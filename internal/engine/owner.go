package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// Amendment is a change to a memory by its owner.
type Amendment = consolidate.Amendment

// ErrRefused is matched by a change that cannot be made as it was asked for.
var ErrRefused = consolidate.ErrRefused

// MaxFactBytes bounds the text of a fact, which a block quotes whole.
const MaxFactBytes = 2000

func (e *Engine) factText(text string) (string, error) {
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd"))
	switch {
	case text == "":
		return "", fmt.Errorf("%w: the text is empty", ErrRefused)
	case len(text) > MaxFactBytes:
		return "", fmt.Errorf("%w: the text has %d bytes, and a fact may have %d; split it", ErrRefused, len(text), MaxFactBytes)
	}
	return e.redact(text), nil
}

// Remember stores a fact in the owner's words, with any marks, and returns it.
func (e *Engine) Remember(ctx context.Context, scope memory.Scope, text string, marks Amendment) (memory.Memory, error) {
	text, err := e.factText(text)
	if err != nil {
		return memory.Memory{}, err
	}
	return e.amend(ctx, scope, func(d *consolidate.Draft) (memory.ID, error) { return d.Remember(text, marks) })
}

// Amend changes a memory, and returns it.
func (e *Engine) Amend(ctx context.Context, scope memory.Scope, id memory.ID, a Amendment) (memory.Memory, error) {
	if a.Text != nil {
		text, err := e.factText(*a.Text)
		if err != nil {
			return memory.Memory{}, err
		}
		a.Text = &text
	}
	return e.amend(ctx, scope, func(d *consolidate.Draft) (memory.ID, error) {
		// Whoever moderates may mark what another said, and not put words into their mouth.
		if err := (writer{space: scope.Space, author: d.Author}).owns(d.Get(id)); err != nil && (a.Text != nil || e.May(ctx, scope, memory.Moderate) != nil) {
			return 0, err
		}
		return id, d.Amend(id, a)
	})
}

func (e *Engine) amend(ctx context.Context, scope memory.Scope, edit func(*consolidate.Draft) (memory.ID, error)) (memory.Memory, error) {
	var result memory.Memory
	var position int
	w, err := e.writerIn(ctx, scope)
	if err != nil {
		return result, err
	}
	revision, err := e.revise(ctx, scope, e.embedder.Load(), func(_ *index.Index, d *consolidate.Draft) error {
		d.Author, d.Name = w.author, w.name
		id, err := edit(d)
		if err == nil {
			result = d.Get(id).Memory
			position = slices.IndexFunc(d.Revision().Put, func(m memory.Memory) bool { return m.ID == id })
		}
		return err
	})
	if err == nil && position >= 0 {
		result = revision.Put[position] // with its ids
	}
	return result, err
}

// Get returns one memory.
func (e *Engine) Get(ctx context.Context, scope memory.Scope, id memory.ID) (memory.Memory, error) {
	found, err := e.store.List(ctx, scope, memory.Filter{Before: id + 1, Limit: 1})
	if err != nil {
		return memory.Memory{}, err
	}
	if len(found) == 0 || found[0].ID != id || found[0].Expired(e.Now()) {
		return memory.Memory{}, memory.ErrNotFound
	}
	return found[0], nil
}

// Memories returns those of these memories that exist. It loads no index.
func (e *Engine) Memories(ctx context.Context, scope memory.Scope, ids ...memory.ID) (found []memory.Memory, err error) {
	for _, id := range ids {
		if m, err := e.Get(ctx, scope, id); err == nil {
			found = append(found, m)
		} else if !errors.Is(err, memory.ErrNotFound) {
			return nil, err
		}
	}
	return found, nil
}

// Story reports whether a scope is a story.
func (e *Engine) Story(ctx context.Context, scope memory.Scope) (bool, error) {
	return e.store.Story(ctx, scope)
}

// SetStory marks a scope as a story, or unmarks it.
func (e *Engine) SetStory(ctx context.Context, scope memory.Scope, story bool) error {
	if err := e.May(ctx, scope, memory.Moderate); err != nil {
		return err
	}
	_, err := e.revise(ctx, scope, e.embedder.Load(), func(_ *index.Index, d *consolidate.Draft) error {
		d.SetStory(story)
		return nil
	})
	return err
}
