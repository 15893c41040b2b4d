package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Selection says what to forget. One field is set.
type Selection struct {
	IDs          []memory.ID
	Conversation string // the caller's id for it, or ours
	Query        string // all that matches
	Space, User  bool   // all of the scope; all of its user's scopes
}

// Valid reports whether just one field is set.
func (s Selection) Valid() bool {
	return len(slices.DeleteFunc([]bool{len(s.IDs) > 0, s.Conversation != "", s.Query != "", s.Space, s.User}, func(set bool) bool { return !set })) == 1
}

// Forgotten is what forgetting took, or would take.
type Forgotten struct {
	Memories []memory.Memory // as they were
	Selected []memory.ID     // the others follow from these
	// Pending says why the words are still in the files, though nothing can read them through hamr.
	Pending error
}

// Forget erases memories, the replies that answered or repeated them, and all
// that was made from those. With preview, it only says what it would take.
func (e *Engine) Forget(ctx context.Context, scope memory.Scope, s Selection, preview bool) (all Forgotten, err error) {
	scopes := []memory.Scope{scope}
	if s.User {
		scopes, err = e.store.Spaces(ctx, scope.User)
	}
	for i := 0; i < len(scopes) && err == nil; i++ {
		var f Forgotten
		f, err = e.forget(ctx, scopes[i], preview, !s.Space && !s.User, func(ix *index.Index) ([]memory.ID, error) { return e.choose(ctx, ix, s) })
		all.Memories, all.Selected = append(all.Memories, f.Memories...), append(all.Selected, f.Selected...)
	}
	if !preview && (err == nil || len(all.Memories) > 0) {
		all.Pending = e.scrub(context.WithoutCancel(ctx))
	}
	return all, err
}

func (e *Engine) forget(ctx context.Context, scope memory.Scope, preview, chase bool, choose func(*index.Index) ([]memory.ID, error)) (f Forgotten, err error) {
	plan := func(ix *index.Index, d *consolidate.Draft) (err error) {
		if f.Selected, err = choose(ix); err != nil {
			return err
		}
		erasure := d.Erase(f.Selected)
		// A reply that repeats the words may have been quoted in its turn.
		for chased := 0; chase && len(erasure.Touched()) > chased; {
			touched := erasure.Touched()
			shown, err := e.store.Shown(ctx, scope, touched)
			if err != nil {
				return err
			}
			erasure.Chase(shown)
			chased = len(touched)
		}
		f.Memories = erasure.Apply()
		return nil
	}
	if preview {
		ix, draft, err := e.draft(ctx, scope, e.embedder.Load())
		if err == nil {
			err = plan(ix, draft)
		}
		return f, err
	}
	revision, err := e.revise(ctx, scope, e.embedder.Load(), plan)
	if err != nil {
		return Forgotten{}, err
	}
	e.open.Range(func(key, value any) bool { // turns under way have their receipts here
		if r := value.(memory.Receipt); key.(receiptKey).scope == scope && r.Block != "" && len(revision.Erased) > 0 {
			r.Erase()
			if _, open := e.open.Swap(key, r); !open {
				e.open.Delete(key)
			}
		}
		return true
	})
	e.embedded.notify() // what is left is consolidated again
	return f, nil
}

func (e *Engine) choose(ctx context.Context, ix *index.Index, s Selection) ([]memory.ID, error) {
	switch {
	case s.Space || s.User:
		return idsWhere(ix, func(*index.Entry) bool { return true }), nil
	case s.Query != "":
		return e.matching(ctx, ix, s.Query)
	case s.Conversation != "":
		ids := idsWhere(ix, func(m *index.Entry) bool { return m.Kind == memory.Message && m.Conversation.Key == s.Conversation })
		if ours, err := memory.ParseID(s.Conversation); len(ids) == 0 && err == nil {
			ids = idsWhere(ix, func(m *index.Entry) bool { return m.Kind == memory.Message && m.Conversation.ID == ours })
		}
		if len(ids) == 0 {
			return nil, fmt.Errorf("conversation %q: %w", s.Conversation, memory.ErrNotFound)
		}
		return ids, nil
	}
	for _, id := range s.IDs {
		if m := ix.Get(id); m == nil || m.Status == memory.Forgotten {
			return nil, fmt.Errorf("memory %s: %w", id, memory.ErrNotFound)
		}
	}
	return s.IDs, nil
}

func idsWhere(ix *index.Index, keep func(*index.Entry) bool) (ids []memory.ID) {
	for _, m := range ix.Where(func(m *index.Entry) bool { return m.Status != memory.Forgotten && keep(m) }) {
		ids = append(ids, m.ID)
	}
	return ids
}

func (e *Engine) matching(ctx context.Context, ix *index.Index, query string) ([]memory.ID, error) {
	state := e.embedder.Load()
	r := recall.Request{Query: recall.Literal(query), Scale: state.scale, Ontology: e.Ontology}
	if state.embedder != nil && (!r.Foreign || !state.embedder.English()) {
		var err error
		if r.Vector, err = state.embedder.Query(ctx, e.redact(query)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoEmbedder, err)
		}
	}
	return recall.Matching(ix, r), nil
}

func (e *Engine) scrub(ctx context.Context) error {
	e.scrubbing.Lock()
	defer e.scrubbing.Unlock()
	if err := e.store.Scrub(ctx); err != nil {
		return fmt.Errorf("erasure from the files is pending, and \"hamr serve\" keeps trying: %w", err)
	}
	return nil
}

// runExpiry forgets what has expired or grown too old, and finishes erasures that were held up.
func (e *Engine) runExpiry(ctx context.Context) {
	// Each sweep by age may write the database anew, so they are few.
	sweep := min(e.Retention/20, 6*time.Hour)
	for swept := (time.Time{}); ; {
		var oldest time.Time
		if e.Retention > 0 && time.Since(swept) >= sweep {
			swept, oldest = time.Now(), e.Now().Add(-e.Retention)
		}
		pause := embedPoll
		if err := e.expire(ctx, oldest); err != nil && ctx.Err() == nil {
			e.failures.consolidations.Add(1)
			e.Log.Warn("cannot forget all that is due yet", "err", err)
			pause, swept = 30*time.Second, time.Time{}
		}
		if !sleep(ctx, pause, nil) {
			return
		}
	}
}

func (e *Engine) expire(ctx context.Context, oldest time.Time) error {
	now := e.Now()
	scopes, err := e.store.Due(ctx, now, oldest)
	for _, scope := range scopes {
		_, failed := e.forget(ctx, scope, false, true, func(ix *index.Index) ([]memory.ID, error) {
			return idsWhere(ix, func(m *index.Entry) bool { return m.Expired(now) }), nil
		})
		if err = errors.Join(err, failed); oldest.IsZero() {
			continue
		}
		// Later replies are not chased: they grow old in their turn.
		_, failed = e.forget(ctx, scope, false, false, func(ix *index.Index) ([]memory.ID, error) {
			kept := map[memory.ID]bool{}
			for _, m := range ix.Where(func(m *index.Entry) bool { return m.Pinned || m.Own }) {
				for _, id := range m.Origins() {
					kept[id] = true
				}
			}
			return idsWhere(ix, func(m *index.Entry) bool {
				return m.Kind == memory.Message && m.Time.Before(oldest) && !kept[m.ID]
			}), nil
		})
		err = errors.Join(err, failed)
	}
	return errors.Join(err, e.scrub(ctx))
}
