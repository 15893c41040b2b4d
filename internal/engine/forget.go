package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Selection says what to forget. One field is set, or IDs and Parts.
type Selection struct {
	IDs          []memory.ID
	Parts        []recall.Part
	Conversation string // the caller's id for it, or ours
	Query        string // all that matches
	Space, User  bool   // all of the scope; all that the user has anywhere
	// Spares, if set, reports whether a rule is out of the caller's reach.
	Spares func(memory.Rule) bool
	// SparesNotes puts out of its reach the notes that no chat wrote.
	SparesNotes bool

	notes, rules []trace // once it is chosen
	sweep        bool    // the files are scrubbed in any case, since deleted notes and rules may be left in them
}

// Valid reports whether just one field is set.
func (s Selection) Valid() bool {
	return len(slices.DeleteFunc([]bool{len(s.IDs)+len(s.Parts) > 0, s.Conversation != "", s.Query != "", s.Space, s.User}, func(set bool) bool { return !set })) == 1
}

// Add selects a memory by its id, or a part of a message as a preview named it.
func (s *Selection) Add(text string) error {
	if part, ok := recall.ParsePart(text); ok {
		s.Parts = append(s.Parts, part)
		return nil
	}
	id, err := memory.ParseID(text)
	s.IDs = append(s.IDs, id)
	return err
}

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
		before, whole := all.Memories, s.Space || s.User && !scopes[i].Shared()
		all, err = e.forget(ctx, scopes[i], preview, !whole, func(ix *index.Index) (Selection, error) {
			rest := s
			notes, rules, err := e.chooseKept(ctx, scopes[i], ix, &rest)
			if err != nil {
				return rest, err
			}
			if rest, err = e.choose(ctx, ix, rest); s.Conversation != "" && len(notes)+len(rules) > 0 { // it may have nothing else
				err = nil
			}
			rest.notes, rest.rules, rest.sweep = notes, rules, whole && ix.Position() > 0
			if err != nil || !scopes[i].Shared() || w.moderates {
				return rest, err
			}
			return w.limit(ix, s, rest)
		})
		if s.User && !whole { // the user may no longer be one who sees the rest of that space
			all = Forgotten{Memories: slices.DeleteFunc(all.Memories, func(m memory.Memory) bool { return m.Author != w.author })}
		}
		if all.Memories = append(before, all.Memories...); whole && !preview && err == nil {
			err = e.store.ClearViolations(ctx, scopes[i]) // also of turns that left no message
		}
	}
	if !preview && (err == nil || len(all.Memories) > 0) {
		all.Pending = e.scrub(context.WithoutCancel(ctx))
	}
	return all, err
}

func (e *Engine) forget(ctx context.Context, scope memory.Scope, preview, chase bool, choose func(*index.Index) (Selection, error)) (f Forgotten, err error) {
	plan := func(ix *index.Index, d *consolidate.Draft) (err error) {
		if f.Selected, err = choose(ix); err != nil {
			return err
		}
		var stored []memory.ID
		if chase {
			if stored, err = e.storedByModel(ctx, scope, ix, f.Selected.IDs); err != nil {
				return err
			}
		}
		erasure := d.Erase(append(stored, f.Selected.IDs...), f.Selected.Parts)
		for _, id := range f.Selected.IDs {
			if section := ix.Get(id); chase && section != nil && section.Kind == memory.Document {
				if shown, err := e.store.Shown(ctx, scope, []memory.ID{id}); err != nil {
					return err
				} else if len(shown) > 0 {
					erasure.Quoted(section)
				}
			}
		}
		traces := slices.Concat(f.Selected.notes, f.Selected.rules)
		keptIDs, kept := distinct(traces)
		if chase && len(kept) > 0 {
			shown, err := e.store.Shown(ctx, scope, keptIDs)
			if err != nil {
				return err
			}
			for _, t := range traces {
				erasure.Told(t.value)
			}
			erasure.Chase(shown)
		}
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
		if f.Memories = erasure.Apply(); chase {
			f.Remaining, f.Shared = erasure.Remaining()
		}
		f.Memories, f.Selected.IDs = append(kept, f.Memories...), slices.Concat(f.Selected.IDs, keptIDs)
		f.Left = map[memory.ID]string{}
		for _, m := range f.Memories {
			if left := d.Get(m.ID); m.Kind == memory.Message && left.Text != "" {
				f.Left[m.ID] = left.Text
			}
		}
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

func (e *Engine) choose(ctx context.Context, ix *index.Index, s Selection) (Selection, error) {
	switch {
	case s.Space || s.User:
		return selectWhere(ix, func(*index.Entry) bool { return true }), nil
	case s.Query != "":
		return e.matching(ctx, ix, s.Query)
	case s.Conversation != "":
		member := func(m *index.Entry) bool { return m.Kind == memory.Message || m.Kind == memory.Document }
		found := selectWhere(ix, func(m *index.Entry) bool { return member(m) && m.Conversation.Key == s.Conversation })
		if ours, err := memory.ParseID(s.Conversation); len(found.IDs) == 0 && err == nil {
			found = selectWhere(ix, func(m *index.Entry) bool { return member(m) && m.Conversation.ID == ours })
		}
		if len(found.IDs) == 0 {
			return s, fmt.Errorf("conversation %q: %w", s.Conversation, memory.ErrNotFound)
		}
		return found, nil
	}
	for _, id := range s.IDs {
		if m := ix.Get(id); m == nil || m.Status == memory.Forgotten {
			return s, fmt.Errorf("memory %s: %w", id, memory.ErrNotFound)
		}
	}
	for _, p := range s.Parts {
		if m := ix.Get(p.Message); m == nil || m.Kind != memory.Message || len(m.Text) != p.Of || !utf8.ValidString(p.In(m.Text)) {
			return s, fmt.Errorf("part %s: %w", p, memory.ErrNotFound)
		}
	}
	return s, nil
}

func selectWhere(ix *index.Index, keep func(*index.Entry) bool) (s Selection) {
	for _, m := range ix.Where(func(m *index.Entry) bool { return m.Status != memory.Forgotten && keep(m) }) {
		s.IDs = append(s.IDs, m.ID)
	}
	return s
}

func (e *Engine) matching(ctx context.Context, ix *index.Index, query string) (s Selection, err error) {
	state := e.embedder.Load()
	r := recall.Request{Query: recall.Literal(query), Scale: state.scale, Ontology: e.Ontology}
	if state.embedder != nil && (!r.Foreign || !state.embedder.English()) {
		if r.Vector, err = state.embedder.Query(ctx, e.redact(query)); err != nil {
			return s, fmt.Errorf("%w: %w", ErrNoEmbedder, err)
		}
	}
	s.IDs, s.Parts = r.Narrow(ix, recall.Matching(ix, r))
	return s, nil
}

func (e *Engine) scrub(ctx context.Context) error {
	e.scrubbing.Lock()
	defer e.scrubbing.Unlock()
	if err := errors.Join(e.store.PruneDocuments(ctx), e.store.Scrub(ctx)); err != nil {
		return fmt.Errorf("erasure from the files is pending, and \"hamr serve\" keeps trying: %w", err)
	}
	return nil
}
