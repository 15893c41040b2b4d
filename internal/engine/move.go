package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
	}
	if from == to {
		return nil, fmt.Errorf("%w: that is where they are, with %s; name another user or space", ErrRefused, to.Describe())
	}
	source, err := e.writerIn(ctx, from)
	target, failed := e.writerIn(ctx, to)
	if err = cmp.Or(err, failed); err != nil {
		return nil, err
	}
	conversations = slices.Clone(conversations)
	renamed := map[string]string{"": ""} // what notes and rules call conversations; our own ids stay
	for i, name := range conversations {
		conversations[i] = e.Conversation(ctx, from, name)
	}
	rename := func(name string) string {
		if kept, ours := renamed[name]; ours {
			return kept
		}
		return target.adopts(source, name)
	}
	notes, err := e.notesIn(ctx, from, conversations)
	if err != nil {
		return nil, err
	}
	rules, err := e.rulesIn(ctx, from, conversations)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(notes, func(n memory.Note) bool { return n.Author != source.author }) {
		return nil, fmt.Errorf("%w: another member wrote a note of these, and only one's own can leave %s", memory.ErrForbidden, from.Space)
	}
	if err := e.governs(ctx, from, rules...); err != nil {
		return nil, err
	}
	if conversations == nil && len(rules) > 0 && !target.moderates {
		return nil, e.May(ctx, to, memory.Moderate)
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
		for _, id := range ids { // or one member's words would become another's
			if err := source.owns(ix.Get(id)); err != nil {
				return err
			} else if name, is := strings.CutPrefix(ix.Get(id).Conversation.Key, memory.DocumentPrefix); is && !target.moderates {
				if err := e.mayReplace(ctx, to, target, name); err != nil {
					return err
				}
			} else if c := ix.Get(id).Conversation; c.ID != 0 && c.Key == "" {
				renamed[nameOf(c)] = nameOf(c)
			}
		}
		counts, run = map[memory.Kind]int{}, merge.New()
		run.Trusted = true
		marks, remembered := e.marksOf(ix, source.author).of(conversations, ids)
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
				counts[r.Kind]++
				if r.Kind == memory.Fact && conversations != nil { // its rivals may stay
					r.Waits = append(r.Waits, memory.Consolidating)
				}
			}
			e.recast(source, target, &r.Memory)
			return copied.take(r)
		})
		if err != nil {
			return err
		}
		return copied.end()
	})
	if err == nil && len(notes) > 0 {
		counts[memory.NoteKind], err = e.moveNotes(ctx, from, to, conversations, func(n *memory.Note) {
			n.Author, n.Conversation = target.author, rename(n.Conversation)
		})
	}
	if err == nil && len(rules) > 0 {
		counts[memory.RulesKind], err = e.moveRules(ctx, from, to, conversations, rename)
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
	ix.Each(func(m *index.Entry) {
		if name := m.AsSource().Names.Conversation; conversations == nil {
			ids = append(ids, m.ID)
		} else if known, wanted := byName[name]; wanted && !m.Moved && (m.Kind == memory.Message || m.Kind == memory.Document) {
			byName[name] = append(known, m.ID)
		}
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
			run.On(shelf, e.Now())
			if !begun {
				run.Begin(story)
			}
			for _, r := range c.records {
				_, _ = run.Take(r) // a fact or an episode that does not fit is made again
			}
			begun, c.records, c.bytes = true, nil, 0
			if last {
				run.End(true)
			}
		})
	}
	return c
}

func (c *copier) take(r memory.Record) error {
	c.records, c.bytes = append(c.records, r), c.bytes+len(r.Text)
	if len(c.records) < RestoreRecords && c.bytes < RestoreBytes {
		return nil
	}
	return c.flush(false)
}

func (c *copier) end() error { return c.flush(true) }

// settleIn finishes a move where it ended: what was forgotten where it began is forgotten
// here, and changed facts settle, whether or not a server runs.
func (e *Engine) settleIn(ctx context.Context, scope memory.Scope, outlived []memory.ID) error {
	if len(outlived) > 0 {
		choose := func(*index.Index) (Selection, error) { return Selection{IDs: outlived}, nil }
		if _, err := (forgetting{Engine: e, scope: scope, chase: true, choose: choose}).run(ctx); err != nil {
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
