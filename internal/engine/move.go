package engine

import (
	"context"
	"fmt"
	"slices"

	"hamr/internal/consolidate"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/merge"
)

// Move takes conversations, named as sources name them, to another scope, with what was made
// from them; for nil, all that the scope has. It copies and then erases, so a
// repeat finishes one that broke off. It returns how many memories went.
func (e *Engine) Move(ctx context.Context, from, to memory.Scope, conversations []string) (counts map[memory.Kind]int, err error) {
	if conversations != nil && len(conversations) == 0 {
		return nil, fmt.Errorf("%w: no conversation is named", ErrRefused)
	} else if from == to {
		return nil, fmt.Errorf("%w: that is where they are, with user %q in space %q; name another user or space", ErrRefused, to.User, to.Space)
	}
	notes, err := e.notesIn(ctx, from, conversations)
	if err != nil {
		return nil, err
	}
	rules, err := e.rulesIn(ctx, from, conversations)
	if err != nil {
		return nil, err
	}
	keeps := func(name string) bool {
		return slices.ContainsFunc(notes, func(n memory.Note) bool { return n.Conversation == name }) ||
			slices.ContainsFunc(rules, func(r memory.Rule) bool { return r.Conversation == name })
	}
	var run *merge.Run
	_, err = e.revise(ctx, from, e.embedder.Load(), func(ix *index.Index, d *consolidate.Draft) error {
		ids, err := departing(ix, conversations, keeps)
		if err != nil {
			return err
		}
		counts, run = map[memory.Kind]int{}, merge.New()
		run.Trusted = true
		marks, remembered := e.marksOf(ix).of(conversations, ids)
		leaving, copied := d.Depart(append(ids, remembered...), conversations == nil), e.copier(ctx, to, run, ix.Story)
		err = e.store.Walk(ctx, from, memory.ToRestore, func(r memory.Record) error {
			m, leaves := leaving[r.ID]
			switch tombstone := r.Status == memory.Forgotten && r.Conversation.ID == 0; {
			case tombstone && conversations == nil:
				d.Discard([]memory.ID{r.ID})
			case marks[r.ID]: // they hold on both sides
			case !leaves:
				return nil
			case r.Status != memory.Forgotten: // else it was forgotten just now, and the draft will be made again
				r.Memory = m
				if counts[r.Kind]++; r.Kind == memory.Fact && conversations != nil { // its rivals may stay
					r.Waits = append(r.Waits, memory.Consolidating)
				}
			}
			return copied.take(r)
		})
		if err != nil {
			return err
		}
		return copied.end()
	})
	if err == nil && len(notes) > 0 {
		counts[memory.NoteKind], err = e.moveNotes(ctx, from, to, conversations)
	}
	if err == nil && len(rules) > 0 {
		counts[memory.RulesKind], err = e.moveRules(ctx, from, to, conversations)
	}
	if err != nil {
		return nil, err
	}
	e.embedded.notify()
	if err := e.settleIn(ctx, to, run.Outlived); err != nil {
		return counts, err
	}
	_ = e.scrub(context.WithoutCancel(ctx)) // the words are still in the store, so this can wait
	return counts, nil
}

// departing returns the messages and sections of conversations, the Forgotten too. One may have none, if it keeps notes or rules.
func departing(ix *index.Index, conversations []string, keeps func(conversation string) bool) (ids []memory.ID, err error) {
	byName := map[string][]memory.ID{}
	for _, name := range conversations {
		byName[name] = nil
	}
	ix.Where(func(m *index.Entry) bool {
		if name := m.AsSource().Names.Conversation; conversations == nil {
			ids = append(ids, m.ID)
		} else if known, wanted := byName[name]; wanted && !m.Moved && (m.Kind == memory.Message || m.Kind == memory.Document) {
			byName[name] = append(known, m.ID)
		}
		return false
	})
	for _, name := range conversations {
		if byName[name] == nil && !keeps(name) {
			return nil, fmt.Errorf("conversation %.80q: %w", name, memory.ErrNotFound)
		}
		ids = append(ids, byName[name]...)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// copier gathers records into short transactions.
type copier struct {
	flush   func(last bool) error
	records []memory.Record
	bytes   int
}

func (e *Engine) copier(ctx context.Context, to memory.Scope, run *merge.Run, story bool) *copier {
	c, begun := new(copier), false
	c.flush = func(last bool) error {
		if !begun && len(c.records) == 0 && !story {
			return nil
		}
		defer e.stored(to)
		return e.store.Shelve(ctx, to, func(shelf memory.Shelf) {
			if run.On(shelf, e.Now()); !begun {
				run.Begin(story)
			}
			for _, r := range c.records {
				_, _ = run.Take(r) // a fact or an episode that does not fit is made again
			}
			if begun, c.records, c.bytes = true, nil, 0; last {
				run.End(true)
			}
		})
	}
	return c
}

func (c *copier) take(r memory.Record) error {
	if c.records, c.bytes = append(c.records, r), c.bytes+len(r.Text); len(c.records) < RestoreRecords && c.bytes < RestoreBytes {
		return nil
	}
	return c.flush(false)
}

func (c *copier) end() error { return c.flush(true) }

// settleIn finishes a move where it ended: what was forgotten where it began is forgotten
// here, and changed facts settle, whether or not a server runs.
func (e *Engine) settleIn(ctx context.Context, scope memory.Scope, outlived []memory.ID) error {
	if len(outlived) > 0 {
		_, err := e.forget(ctx, scope, false, true, func(*index.Index) (Selection, error) { return Selection{IDs: outlived}, nil })
		if err != nil {
			return err
		}
	}
	waiting, err := e.store.Jobs(ctx, scope, memory.Consolidating, index.All)
	for ids := range slices.Chunk(waiting, 10*consolidateBatch) {
		if err == nil {
			_, err = e.revise(ctx, scope, e.embedder.Load(), func(_ *index.Index, d *consolidate.Draft) error {
				d.Settle(ids)
				return nil
			})
		}
	}
	e.embedded.notify()
	return err
}
