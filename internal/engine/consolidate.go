package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// revise stores the changes that edit makes to a draft of the scope. Edit is
// called again if another process changes the scope meanwhile.
func (e *Engine) revise(ctx context.Context, scope memory.Scope, state *embedderState, edit func(*index.Index, *consolidate.Draft) error) (_ *memory.Revision, err error) {
	defer contain(&err)
	defer e.revising.lock(scope)()
	for try := 1; ; try++ {
		ix, draft, err := e.draft(ctx, scope, state)
		if err == nil {
			err = edit(ix, draft)
		}
		if err != nil {
			return nil, err
		}
		revision := draft.Revision()
		if revision.Empty() {
			return revision, nil
		}
		const strictTries, tries = 20, 200 // a long import must not keep a forgetting waiting for ever
		revision.Strict = revision.Strict && try <= strictTries
		err = e.store.Revise(ctx, scope, revision)
		if !errors.Is(err, memory.ErrConflict) || try == tries {
			e.indexes.Refresh(scope, state.format())
			e.wakeEmbedding()
			return revision, err
		}
		if !sleep(ctx, rand.N(time.Duration(try)*time.Millisecond), nil) {
			return nil, ctx.Err()
		}
	}
}

func (e *Engine) draft(ctx context.Context, scope memory.Scope, state *embedderState) (*index.Index, *consolidate.Draft, error) {
	ix, err := e.indexes.Get(ctx, scope, state.format(), storePatience)
	if err != nil {
		return nil, nil, err
	}
	return ix, consolidate.NewDraft(ix, consolidate.Setting{
		Now: e.Now().UTC().Truncate(time.Microsecond), Ontology: e.Ontology, Scale: state.scale, Without: e.Without, Reader: state.reader.Load(),
		Embed: func(texts []string) ([][]float32, error) { return state.embedder.Bulk(ctx, texts) },
	}), nil
}

const (
	consolidateBatch = 100
	// A turn's message and reply are consolidated together, and its commit has the disk to itself.
	consolidatePause = 200 * time.Millisecond
)

// consolidatable returns a batch of the scope's oldest jobs, up to the first message that still waits for its vectors.
func (e *Engine) consolidatable(ctx context.Context, scope memory.Scope) ([]memory.ID, error) {
	state := e.embedder.Load()
	if errors.Is(state.err, ErrLoading) {
		return nil, nil
	}
	ids, err := e.store.Jobs(ctx, scope, memory.Consolidating, consolidateBatch)
	if err == nil && len(ids) > 0 && state.embedder != nil {
		var waiting []memory.ID
		waiting, err = e.store.Jobs(ctx, scope, memory.Embedding, 1)
		if len(waiting) > 0 {
			ids = slices.DeleteFunc(ids, func(id memory.ID) bool { return id >= waiting[0] })
		}
		if err == nil && len(ids) > 0 {
			err = e.fitReader(ctx, state)
		}
	}
	return ids, err
}

func (e *Engine) consolidateBatch(ctx context.Context, scope memory.Scope, ids []memory.ID) error {
	if len(ids) == 0 {
		return nil
	}
	defer e.timed("consolidate")()
	_, err := e.revise(ctx, scope, e.embedder.Load(), func(_ *index.Index, d *consolidate.Draft) error {
		// Another caller may have done them while this one waited.
		open, err := e.store.Jobs(ctx, scope, memory.Consolidating, consolidateBatch)
		if err != nil {
			return err
		}
		return d.Consolidate(slices.DeleteFunc(open, func(id memory.ID) bool { return !slices.Contains(ids, id) }))
	})
	return err
}

// fitReader gives the state its classifier, the first time that one is needed.
func (e *Engine) fitReader(ctx context.Context, state *embedderState) error {
	state.fitting.Lock()
	defer state.fitting.Unlock()
	if state.reader.Load() != nil {
		return nil
	}
	reader, err := e.Ontology.Fit(ctx, state.embedder, e.CacheDir)
	if err != nil {
		return fmt.Errorf("%w: fit the classifier of facts: %w", ErrNoEmbedder, err)
	}
	state.reader.Store(reader)
	return nil
}

// Consolidate returns once episodes, facts and topics cover all that the scope
// held at the call. If the embedder cannot be had, that is without facts.
func (e *Engine) Consolidate(ctx context.Context, scope memory.Scope) error {
	newest, err := e.store.List(ctx, scope, memory.Filter{Limit: 1})
	if err != nil || len(newest) == 0 {
		return err
	}
	for last := newest[0].ID; ; {
		state := e.embedder.Load()
		if err := e.AwaitEmbedded(ctx, scope, memory.Appended{Last: last}); err != nil && (state.embedder != nil || !errors.Is(err, ErrNoEmbedder)) {
			return err
		}
		next, err := e.store.Jobs(ctx, scope, memory.Consolidating, 1)
		if err != nil || len(next) == 0 || next[0] > last {
			return err
		}
		ids, err := e.consolidatable(ctx, scope)
		if err == nil {
			err = e.consolidateBatch(ctx, scope, ids)
		}
		if err != nil {
			return err
		}
		if len(ids) == 0 && !sleep(ctx, 20*time.Millisecond, nil) {
			return ctx.Err()
		}
	}
}
