package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// Forgotten is what forgetting took, or would take.
type Forgotten struct {
	Memories []memory.Memory      // as they were
	Left     map[memory.ID]string // what stays of the messages that only lose some words
	Selected Selection            // by IDs and Parts; the others follow from these
	// Remaining counts the user's other memories that have names or numbers of these, which are Shared.
	Remaining int
	Shared    []string
	// Pending says why the words are still in the files, though nothing can read them through hamr.
	Pending error
}

// Forget erases memories, the replies that answered or repeated them, and all
// that was made from those. With preview, it only says what it would take.
func (e *Engine) Forget(ctx context.Context, scope memory.Scope, s Selection, preview bool) (all Forgotten, err error) {
	scopes, w := []memory.Scope{scope}, writer{author: cmp.Or(scope.User, ActorOf(ctx).User)}
	if s.User {
		scopes, err = e.leave(ctx, w.author, preview)
	} else if w, err = e.writerIn(ctx, scope); err == nil && s.Space {
		err = e.May(ctx, scope, memory.Moderate)
	}
	s.Conversation = e.Conversation(ctx, scope, s.Conversation)
	for i := 0; i < len(scopes) && err == nil; i++ {
		before, whole := all.Memories, s.empties(scopes[i])
		job := forgetting{Engine: e, scope: scopes[i], chase: !whole, choose: func(ix *index.Index) (Selection, error) {
			return e.chooseAll(ctx, scopes[i], ix, s, w)
		}}
		if preview {
			all, err = job.preview(ctx)
		} else {
			all, err = job.run(ctx)
		}
		if s.User && !whole { // the user may no longer be one who sees the rest of that space
			all = Forgotten{Memories: slices.DeleteFunc(all.Memories, func(m memory.Memory) bool { return m.Author != w.author })}
		}
		all.Memories = append(before, all.Memories...)
		if whole && !preview && err == nil {
			err = e.store.ClearViolations(ctx, scopes[i]) // also of turns that left no message
		}
	}
	if !preview && (err == nil || len(all.Memories) > 0) {
		all.Pending = e.scrub(context.WithoutCancel(ctx))
	}
	return all, err
}

// forgetting is the erasure of a selection in one scope.
type forgetting struct {
	*Engine
	scope  memory.Scope
	choose func(*index.Index) (Selection, error) // again whenever the scope has changed meanwhile
	chase  bool                                  // what repeats the words goes too
}

// plan drafts the erasure of memories, and returns what that takes.
func (j forgetting) plan(ctx context.Context, ix *index.Index, d *consolidate.Draft) (f Forgotten, err error) {
	if f.Selected, err = j.choose(ix); err != nil {
		return f, err
	}
	if j.chase {
		erasure, err := j.eraseWithEchoes(ctx, ix, d, f.Selected)
		if err != nil {
			return f, err
		}
		f.Memories = erasure.Apply()
		f.Remaining, f.Shared = erasure.Remaining()
	} else {
		f.Memories = d.Erase(slices.Clone(f.Selected.IDs), f.Selected.Parts).Apply()
	}
	keptIDs, kept := distinct(slices.Concat(f.Selected.notes, f.Selected.rules))
	f.Memories, f.Selected.IDs = append(kept, f.Memories...), slices.Concat(f.Selected.IDs, keptIDs)
	f.Left = map[memory.ID]string{}
	for _, m := range f.Memories {
		if left := d.Get(m.ID); m.Kind == memory.Message && left.Text != "" {
			f.Left[m.ID] = left.Text
		}
	}
	return f, nil
}

// eraseWithEchoes adds to a selection what a model's tools stored from it, and the replies that were shown it and repeat it.
func (j forgetting) eraseWithEchoes(ctx context.Context, ix *index.Index, d *consolidate.Draft, s Selection) (*consolidate.Erasure, error) {
	stored, err := j.storedByModel(ctx, j.scope, ix, s.IDs)
	if err != nil {
		return nil, err
	}
	erasure := d.Erase(append(stored, s.IDs...), s.Parts)
	for _, id := range s.IDs {
		section := ix.Get(id)
		if section == nil || section.Kind != memory.Document {
			continue
		}
		shown, err := j.store.Shown(ctx, j.scope, []memory.ID{id})
		if err != nil {
			return nil, err
		}
		if len(shown) > 0 {
			erasure.Quoted(section)
		}
	}
	traces := slices.Concat(s.notes, s.rules)
	if ids, kept := distinct(traces); len(kept) > 0 {
		shown, err := j.store.Shown(ctx, j.scope, ids)
		if err != nil {
			return nil, err
		}
		for _, t := range traces {
			erasure.Told(t.value)
		}
		erasure.Chase(shown)
	}
	// A reply that repeats the words may have been quoted in its turn.
	for chased := 0; len(erasure.Touched()) > chased; {
		touched := erasure.Touched()
		shown, err := j.store.Shown(ctx, j.scope, touched)
		if err != nil {
			return nil, err
		}
		erasure.Chase(shown)
		chased = len(touched)
	}
	return erasure, nil
}

func (j forgetting) preview(ctx context.Context) (Forgotten, error) {
	ix, draft, err := j.draft(ctx, j.scope, j.embedder.Load())
	if err != nil {
		return Forgotten{}, err
	}
	return j.plan(ctx, ix, draft)
}

// run stores the plan, and then erases the notes and the rules.
func (j forgetting) run(ctx context.Context) (f Forgotten, err error) {
	e, scope := j.Engine, j.scope
	revision, err := e.revise(ctx, scope, e.embedder.Load(), func(ix *index.Index, d *consolidate.Draft) (err error) {
		f, err = j.plan(ctx, ix, d)
		return err
	})
	if err == nil && (len(f.Selected.notes) > 0 || f.Selected.sweep) {
		err = e.eraseNotes(ctx, scope, f.Selected.notes, false)
	}
	if ids, _ := distinct(f.Selected.rules); err == nil {
		err = e.removeRules(ctx, scope, ids, memory.Forgetting)
	}
	if err != nil {
		return Forgotten{}, err
	}
	if len(revision.Erased) > 0 {
		e.eraseOpenBlocks(scope)
	}
	e.embedded.notify() // what is left is consolidated again
	return f, nil
}

// eraseOpenBlocks reaches the receipts of turns under way, which the store does not have yet.
func (e *Engine) eraseOpenBlocks(scope memory.Scope) {
	e.open.Range(func(key, value any) bool {
		if r := value.(memory.Receipt); key.(receiptKey).scope == scope && r.Block != "" {
			r.Erase()
			if _, open := e.open.Swap(key, r); !open {
				e.open.Delete(key)
			}
		}
		return true
	})
}

func (e *Engine) scrub(ctx context.Context) error {
	e.scrubbing.Lock()
	defer e.scrubbing.Unlock()
	if err := errors.Join(e.store.PruneDocuments(ctx), e.store.Scrub(ctx)); err != nil {
		return fmt.Errorf("erasure from the files is pending, and \"hamr serve\" keeps trying: %w", err)
	}
	return nil
}
