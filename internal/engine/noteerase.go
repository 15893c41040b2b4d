package engine

import (
	"context"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// trace is a rule or a note, or what a receipt's block still has of a value that it had.
type trace struct {
	memory.Memory // stands for it in a preview
	label, value  string
	chat          bool // it is a note that a chat wrote
}

func traceOf(n *memory.Note) trace {
	return trace{memory.Memory{
		ID: n.ID, Kind: memory.NoteKind, Text: n.Name() + " = " + n.Value, Time: n.Time, Status: memory.Current, Expires: n.Expires,
		Importance: memory.DefaultImportance, Conversation: memory.Conversation{Key: n.Conversation}, Facets: memory.Facets{Author: n.Author},
	}, labelOf(n), n.Value, n.Chat}
}

// traces returns those that are wanted, a note before its past.
func (e *Engine) traces(ctx context.Context, scope memory.Scope, wanted func(*trace) bool) (found []trace, err error) {
	var all []trace
	err = e.EachNote(ctx, scope, memory.NoteFilter{Everywhere: true, Limit: 1000}, func(n memory.Note) error {
		all = append(all, traceOf(&n))
		return nil
	})
	if err != nil {
		return nil, err
	}
	receipts, err := e.store.NoteReceipts(ctx, scope)
	for _, r := range receipts {
		_, block := r.Fold.Split(r.Block)
		lines := noteLines(block)
		for i, shown := range r.Notes[:min(len(lines), len(r.Notes))] {
			if id, bad := memory.ParseID(shown.Note); bad == nil {
				m := memory.Memory{ID: id, Kind: memory.NoteKind, Text: lines[i][0] + lines[i][1], Time: r.Time, Status: memory.Outdated}
				all = append(all, trace{m, lines[i][0], strings.TrimPrefix(lines[i][1], " = "), false})
			}
		}
	}
	ids := map[memory.ID]bool{}
	for i := range all {
		ids[all[i].ID] = ids[all[i].ID] || wanted(&all[i])
	}
	return slices.DeleteFunc(all, func(t trace) bool { return !ids[t.ID] }), err
}

// chooseKept takes out of a selection the ids that are notes' or rules', and returns all of those that it selects.
func (e *Engine) chooseKept(ctx context.Context, scope memory.Scope, ix *index.Index, s *Selection) (notes, rules []trace, err error) {
	unknown := slices.DeleteFunc(slices.Clone(s.IDs), func(id memory.ID) bool { return ix.Get(id) != nil })
	if len(s.IDs)+len(s.Parts) > 0 && len(unknown) == 0 {
		return nil, nil, nil
	}
	words, names := memory.NoteWords(s.Query), map[string]bool{s.Conversation: true}
	if ours, err := memory.ParseID(s.Conversation); err == nil {
		for _, m := range ix.Where(func(m *index.Entry) bool { return m.Conversation.ID == ours }) {
			names[nameOf(m.Conversation)] = true
		}
	}
	wanted := func(t *trace) bool {
		if len(words) > 0 {
			has := memory.NoteWords(t.Text)
			if t.Kind == memory.RulesKind {
				has = ruleWords(t.value)
			}
			return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(has, word) })
		}
		return s.Space || s.User || t.Conversation.Key != "" && names[t.Conversation.Key] || slices.Contains(unknown, t.ID)
	}
	if notes, err = e.traces(ctx, scope, wanted); err == nil {
		rules, err = e.ruleTraces(ctx, scope, wanted, s.Spares)
	}
	spared := map[memory.ID]bool{}
	for _, t := range notes {
		spared[t.ID] = spared[t.ID] || s.SparesNotes && t.Status == memory.Current && !t.chat
	}
	notes = slices.DeleteFunc(notes, func(t trace) bool { return spared[t.ID] })
	found, _ := distinct(slices.Concat(notes, rules))
	s.IDs = slices.DeleteFunc(slices.Clone(s.IDs), func(id memory.ID) bool { return slices.Contains(found, id) })
	return notes, rules, err
}

// distinct returns the first trace of each note or rule.
func distinct(traces []trace) (ids []memory.ID, notes []memory.Memory) {
	seen := map[memory.ID]bool{}
	for _, t := range traces {
		if !seen[t.ID] {
			seen[t.ID], ids, notes = true, append(ids, t.ID), append(notes, t.Memory)
		}
	}
	return ids, notes
}

func (e *Engine) eraseNotes(ctx context.Context, scope memory.Scope, traces []trace, moved bool) error {
	var lines []string
	for _, t := range traces {
		lines = append(lines, "\n- "+t.label+noteGone)
	}
	ids, _ := distinct(traces)
	defer e.eraseOpenBlocks(scope)
	return e.store.EraseNotes(ctx, scope, ids, slices.Compact(slices.Sorted(slices.Values(lines))), moved, e.Now())
}

// notesIn returns those of some conversations; for nil, all.
func (e *Engine) notesIn(ctx context.Context, scope memory.Scope, conversations []string) (notes []memory.Note, err error) {
	err = e.EachNote(ctx, scope, memory.NoteFilter{Everywhere: true, Limit: 1000}, func(n memory.Note) error {
		if conversations == nil || n.Conversation != "" && slices.Contains(conversations, n.Conversation) {
			notes = append(notes, n)
		}
		return nil
	})
	return notes, err
}

// moveNotes reads them anew, since they may have changed while the memories moved.
func (e *Engine) moveNotes(ctx context.Context, from, to memory.Scope, conversations []string, recast func(*memory.Note)) (moved int, err error) {
	notes, err := e.notesIn(ctx, from, conversations)
	if err != nil {
		return 0, err
	}
	var traces []trace
	for some := range slices.Chunk(notes, RestoreRecords) {
		for i := range some {
			recast(&some[i])
		}
		if _, err := e.store.AdoptNotes(ctx, to, some, true); err != nil {
			return 0, err
		}
		for _, n := range some {
			traces = append(traces, traceOf(&n))
		}
	}
	return len(notes), e.eraseNotes(ctx, from, traces, true)
}

// RestoreNotes stores an export's notes, unless the scope has or has deleted them since, and reports which it did.
func (e *Engine) RestoreNotes(ctx context.Context, scope memory.Scope, notes []memory.Note) (stored []bool, err error) {
	w, err := e.writerIn(ctx, scope)
	if err != nil {
		return nil, err
	}
	for i := range notes {
		if n := &notes[i]; !scope.Shared() {
			n.Author, n.Conversation = "", w.adopts(writer{author: n.Author}, n.Conversation)
		} else if n.Author == "" || !ActorOf(ctx).Admin {
			n.Author = w.author
		}
	}
	return e.store.AdoptNotes(ctx, scope, notes, false)
}
