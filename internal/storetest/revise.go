package storetest

import (
	"errors"
	"fmt"
	"time"

	"hamr/internal/memory"
)

func (s suite) position(scope memory.Scope) int64 {
	s.Helper()
	_, position := s.follow(scope, 0, "")
	return position
}

// revise stores a revision that rests on the scope as it is now.
func (s suite) revise(scope memory.Scope, r memory.Revision) memory.Revision {
	s.Helper()
	r.Position = s.position(scope)
	s.must(s.store.Revise(s.Context(), scope, &r))
	return r
}

func (s suite) forget(m memory.Memory) {
	s.Helper()
	m.Forget(noon.Add(time.Hour))
	s.revise(ann, memory.Revision{Put: []memory.Memory{m}, Erased: []memory.ID{m.ID}, Queued: []memory.Job{{Work: memory.Scrubbing}}})
}

func (s suite) texts(scope memory.Scope) (texts []string) {
	s.Helper()
	for _, m := range s.list(scope) {
		texts = append(texts, m.Text)
	}
	return texts
}

// is takes what a call returns, and gives a check of it.
func (s suite) is(got any, err error) func(want any) {
	return func(want any) {
		s.Helper()
		s.must(err)
		s.equal(got, want)
	}
}

func fact(id memory.ID, text string) memory.Memory {
	return memory.Memory{ID: id, Kind: memory.Fact, Text: text, Time: noon, Status: memory.Current}
}

func (s suite) revisions() {
	s.append(ann, Thread("one"))
	s.claim(noon, 9)
	old, own := fact(-1, "old"), fact(-2, "own")
	old.Successor, old.Expires, old.Sources, own.Own = -2, noon, []memory.Source{s.list(ann)[0].AsSource()}, true
	r := s.revise(ann, memory.Revision{Put: []memory.Memory{old, own}})
	s.equal(s.list(ann)[1:], r.Put)
	s.equal(r.Put[0].Successor, r.Put[1].ID)
	s.equal(s.claim(noon, 9), []string{"own"})

	position := s.position(ann)
	r.Put[0].Text = "changed"
	s.revise(ann, memory.Revision{Put: r.Put[:1]})
	seen, _ := s.follow(ann, position, "")
	s.equal(seen, map[string]int{"changed": 0})
	s.revise(bob, memory.Revision{Removed: []memory.ID{r.Put[0].ID}})
	s.revise(ann, memory.Revision{Removed: []memory.ID{r.Put[1].ID}})
	s.equal(s.texts(ann), []string{"one", "changed"})

	first := s.list(ann)[0]
	s.revise(ann, memory.Revision{Put: []memory.Memory{{ID: -1, Kind: memory.Episode, Time: noon, Conversation: first.Conversation}}})
	s.append(ann, Thread("two"))
	s.equal(s.list(ann)[3].Parent, first.ID)
}

func (s suite) conflicts() {
	id := s.append(ann, Thread("one")).First
	conflicts := func(strict bool, meanwhile func()) bool {
		r := memory.Revision{Position: s.position(ann), Strict: strict, Put: []memory.Memory{fact(-1, "new")}}
		meanwhile()
		before := len(s.list(ann))
		err := s.store.Revise(s.Context(), ann, &r)
		if !errors.Is(err, memory.ErrConflict) {
			s.must(err)
			return false
		}
		s.equal([]any{len(s.list(ann)), r.Put[0].ID}, []any{before, memory.ID(-1)})
		return true
	}
	s.equal(conflicts(false, func() { s.append(ann, Thread("two")) }), false)
	s.equal(conflicts(true, func() { s.append(ann, Thread("three")) }), true)
	s.equal(conflicts(true, func() { s.append(bob, Thread("his")) }), false)
	s.equal(conflicts(false, func() { s.append(ann, memory.Batch{Statuses: map[memory.ID]memory.Status{id: memory.Abandoned}}) }), true)
	s.equal(conflicts(false, func() { s.revise(ann, memory.Revision{Put: []memory.Memory{fact(-1, "other")}}) }), true)
}

func (s suite) erasure() {
	ids := s.append(ann, Thread("one", "two", "three"))
	s.claim(noon, 9)
	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{ids.First: vectors, ids.Last: vectors}))
	s.append(ann, memory.Batch{Receipt: &memory.Receipt{ID: "a", Message: ids.Last, Block: "one", Quoted: []memory.ID{ids.First}}})
	s.append(ann, memory.Batch{Receipt: &memory.Receipt{ID: "b", Message: ids.First + 1, Block: "three", Quoted: []memory.ID{ids.Last}}})
	s.is(s.store.Shown(s.Context(), ann, []memory.ID{ids.First}))([]memory.ID{ids.Last})
	s.is(s.store.Shown(s.Context(), bob, []memory.ID{ids.First}))([]memory.ID(nil))
	position := s.position(ann)

	s.forget(s.list(ann)[0])
	_, err := s.store.Follow(s.Context(), ann, position, "e", nil)
	s.equal(errors.Is(err, memory.ErrPruned), true)
	s.append(ann, memory.Batch{Statuses: map[memory.ID]memory.Status{ids.First: memory.Current}})
	s.equal(s.texts(ann), []string{"two", "three"})
	s.is(s.store.Count(s.Context(), ann))(memory.Counts{Kinds: map[memory.Kind]int{memory.Message: 2}, Waiting: 1})
	r, err := s.store.Receipt(s.Context(), ann, "a")
	s.is([]any{r.Block, r.Erased}, err)([]any{"", true})
	s.is(s.store.Blocks(s.Context(), ann, []memory.ID{ids.First + 1, ids.Last}))(map[memory.ID]memory.Block{ids.First + 1: {Text: "three"}})

	// "two" is being embedded as it loses words.
	cut := s.list(ann)[0]
	cut.Text = "tw"
	s.revise(ann, memory.Revision{Put: []memory.Memory{cut}, Erased: []memory.ID{cut.ID}})
	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{cut.ID: vectors}))
	seen, _ := s.follow(ann, 0, "e")
	s.equal(seen, map[string]int{"": 0, "tw": 0, "three": 2})
	s.equal(s.claim(noon, 9), []string{"tw"})
	s.is(s.store.Blocks(s.Context(), ann, []memory.ID{cut.ID}))(map[memory.ID]memory.Block{})

	s.is(s.store.Backlog(s.Context(), memory.Scrubbing))([]memory.Scope{ann})
	s.must(s.store.Scrub(s.Context()))
	s.is(s.store.Backlog(s.Context(), memory.Scrubbing))([]memory.Scope(nil))
	s.equal(s.texts(ann), []string{"tw", "three"})
}

func (s suite) twins() {
	s.append(ann, Thread("one"))
	s.forget(s.list(ann)[0])
	stored := func(scope memory.Scope, conversation string, after time.Duration, imported bool) int {
		batch := Thread("one")
		batch.Imported, batch.Threads[0].Conversation.Key, batch.Threads[0].Messages[0].Time = imported, conversation, noon.Add(after)
		return s.append(scope, batch).Stored
	}
	s.equal(stored(ann, "c", 48*time.Hour, true), 0)
	s.equal(stored(ann, "d", time.Minute, true), 0)
	s.equal(stored(ann, "d", 48*time.Hour, true), 1)
	s.equal(stored(ann, "c", 0, false), 1)
	s.equal(stored(bob, "c", 0, true), 1)
}

func (s suite) outrun() {
	ids := s.append(ann, Thread("one", "two"))
	position := s.position(ann)
	s.forget(s.list(ann)[0])
	same, other := s.list(ann)[0].Conversation, memory.Conversation{Key: "other"}
	for i, c := range []struct {
		quoted   memory.ID
		replayed int
		position int64
		in       memory.Conversation
		kept     bool
	}{
		{ids.First, 0, position, other, false},
		{ids.Last, 0, position, other, true},
		{ids.Last, 0, position, same, false},
		{ids.Last, 1, position, other, false},
		{ids.First, 1, s.position(ann), same, true},
	} {
		batch := Thread("question", "reply")
		batch.Threads[0].Conversation = c.in
		batch.Threads[0].Messages[1].Role = memory.Assistant
		batch.Receipt = &memory.Receipt{ID: fmt.Sprint(i), Block: "block", Quoted: []memory.ID{c.quoted}, Position: c.position}
		batch.Receipt.Replayed = c.replayed
		s.append(ann, batch)
		r, err := s.store.Receipt(s.Context(), ann, fmt.Sprint(i))
		texts := s.texts(ann)
		s.is([]any{i, r.Block != "", texts[len(texts)-1] == "reply"}, err)([]any{i, c.kept, c.kept})
	}
}

func (s suite) jobs() {
	ids := s.append(ann, Thread("one", "two", "three"))
	his := s.append(bob, Thread("his")).First
	s.is(s.store.Jobs(s.Context(), ann, memory.Consolidating, 2))([]memory.ID{ids.First, ids.First + 1})
	s.is(s.store.Backlog(s.Context(), memory.Consolidating))([]memory.Scope{ann, bob})
	s.revise(bob, memory.Revision{Done: []memory.Job{{Work: memory.Consolidating, Subject: his}}})
	s.is(s.store.Backlog(s.Context(), memory.Consolidating))([]memory.Scope{ann})

	// One that is asked for again, while it is being done, stays.
	r := memory.Revision{Position: s.position(ann)}
	for id := ids.First; id <= ids.Last; id++ {
		r.Done = append(r.Done, memory.Job{Work: memory.Consolidating, Subject: id})
	}
	s.claim(noon, 9)
	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{ids.Last: vectors}))
	s.must(s.store.Revise(s.Context(), ann, &r))
	s.is(s.store.Jobs(s.Context(), ann, memory.Consolidating, 9))([]memory.ID{ids.Last})
}

func (s suite) due() {
	work, brief := memory.Scope{User: ann.User, Space: "work"}, fact(-1, "brief")
	brief.Expires = noon.Add(time.Hour)
	s.append(ann, Thread("one"))
	s.revise(bob, memory.Revision{Put: []memory.Memory{fact(-1, "lasting")}})
	s.revise(work, memory.Revision{Put: []memory.Memory{brief}})
	s.is(s.store.Spaces(s.Context(), ann.User))([]memory.Scope{ann, work})
	s.is(s.store.Due(s.Context(), noon, noon))([]memory.Scope(nil))
	s.is(s.store.Due(s.Context(), brief.Expires, time.Time{}))([]memory.Scope{work})
	s.is(s.store.Due(s.Context(), noon, noon.Add(time.Second)))([]memory.Scope{ann})
	s.forget(s.list(ann)[0])
	s.is(s.store.Due(s.Context(), noon, noon.Add(time.Second)))([]memory.Scope(nil))
}

func (s suite) stories() {
	batch := Thread("one", "reply")
	batch.Threads[0].Messages[1].Role = memory.Assistant
	ids := s.append(ann, batch)
	s.claim(noon, 9)
	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{ids.First: vectors, ids.Last: vectors}))
	position := s.position(ann)
	s.revise(ann, memory.Revision{Story: new(true)})
	s.is(s.store.Story(s.Context(), ann))(true)
	s.is(s.store.Story(s.Context(), bob))(false)
	_, err := s.store.Follow(s.Context(), ann, position, "e", nil)
	s.equal(errors.Is(err, memory.ErrPruned), true)
	s.equal(s.claim(noon, 9), []string{"reply"})
}

// overtaken erases while a scope is first being read: the reader must hear of it, then or at its next call.
func (s suite) overtaken() {
	s.append(ann, Thread("one", "two"))
	position, err := s.store.Follow(s.Context(), ann, 0, "", func(m memory.Memory, _ memory.Vectors) {
		if m.Text == "one" {
			s.forget(m)
		}
	})
	if err == nil {
		_, err = s.store.Follow(s.Context(), ann, position, "", func(memory.Memory, memory.Vectors) {})
	}
	s.equal(errors.Is(err, memory.ErrPruned), true)
}
