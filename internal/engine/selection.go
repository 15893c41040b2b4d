package engine

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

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

// chooseAll returns, by ids, the memories, notes and rules that a selection takes of one scope, as far as the writer may.
func (e *Engine) chooseAll(ctx context.Context, scope memory.Scope, ix *index.Index, s Selection, w writer) (Selection, error) {
	rest := s
	notes, rules, err := e.chooseKept(ctx, scope, ix, &rest)
	if err != nil {
		return rest, err
	}
	rest, err = e.choose(ctx, ix, rest)
	if s.Conversation != "" && len(notes)+len(rules) > 0 { // it may have nothing else
		err = nil
	}
	rest.notes, rest.rules, rest.sweep = notes, rules, s.empties(scope) && ix.Position() > 0
	if err != nil || !scope.Shared() || w.moderates {
		return rest, err
	}
	return w.limit(ix, s, rest)
}

// empties reports whether nothing of a scope is to stay.
func (s Selection) empties(scope memory.Scope) bool { return s.Space || s.User && !scope.Shared() }

// choose is chooseAll for memories alone.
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
	if state.reads(r.Query) {
		if r.Vector, err = state.embedder.Query(ctx, e.redact(query)); err != nil {
			return s, fmt.Errorf("%w: %w", ErrNoEmbedder, err)
		}
	}
	s.IDs, s.Parts = r.Narrow(ix, recall.Matching(ix, r))
	return s, nil
}
