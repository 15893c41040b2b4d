package storetest

import (
	"fmt"
	"time"

	"hamr/internal/memory"
)

const elsewhere memory.ID = 1 << 48 // where the ids of another scope begin

func (s suite) shelve(do func(memory.Shelf)) {
	s.Helper()
	s.must(s.store.Shelve(s.Context(), ann, do))
}

// furnish shelves a chat whose second message still waits, what was made of it, and an earlier chat.
func (s suite) furnish() {
	s.shelve(func(shelf memory.Shelf) {
		add := func(n memory.ID, m memory.Memory, waits ...memory.Work) {
			m.ID = elsewhere + n
			shelf.Add(&memory.Record{Memory: m, Waits: waits}, elsewhere)
		}
		said := memory.NewMessage(memory.User, "one", noon)
		said.Conversation, said.Key = shelf.Conversation(memory.Conversation{Key: "c"}), "k"
		add(1, said)
		reply := memory.NewMessage(memory.Assistant, "two", noon)
		reply.Conversation, reply.Parent = said.Conversation, elsewhere+1
		add(4, reply, memory.Embedding, memory.Consolidating)
		earlier := memory.NewMessage(memory.User, "zero", noon.Add(-time.Hour))
		earlier.Conversation = shelf.Conversation(memory.Conversation{ID: elsewhere + 5})
		add(6, earlier)
		made := memory.Facets{Sources: []memory.Source{{Message: elsewhere + 1}}}
		add(2, memory.Memory{Kind: memory.Episode, Text: "episode", Time: noon, Status: memory.Current, Conversation: said.Conversation, Facets: made})
		add(3, memory.Memory{Kind: memory.Fact, Text: "fact", Time: noon, Status: memory.Current, Digest: memory.Digest{3}, Facets: made})
	})
}

func (s suite) walked(order memory.Order) (all []string) {
	s.Helper()
	s.must(s.store.Walk(s.Context(), ann, order, func(r memory.Record) error {
		all = append(all, fmt.Sprint(int(r.ID-elsewhere), " ", r.Status, " ", r.Text, r.Waits))
		return nil
	}))
	return all
}

func (s suite) walks() {
	s.equal(len(s.walked(memory.ToRestore)), 0)
	s.furnish()
	s.shelve(func(shelf memory.Shelf) { shelf.Settle(elsewhere) })
	s.equal(s.walked(memory.ToRestore), []string{"1 current one[]", "4 current two[consolidate embed]", "6 current zero[]", "3 current fact[]", "2 current episode[]"})
	s.equal(s.walked(memory.ToRead), []string{"3 current fact[]", "6 current zero[]", "2 current episode[]", "1 current one[]", "4 current two[]"})

	visited := 0 // what is stored meanwhile is not among them
	s.must(s.store.Walk(s.Context(), ann, memory.ToRestore, func(memory.Record) error {
		visited++
		if visited == 1 {
			s.append(ann, Thread("later"))
		}
		return nil
	}))
	s.equal(visited, 5)
}

func (s suite) shelves() {
	s.furnish()
	s.shelve(func(shelf memory.Shelf) {
		reply := shelf.Get(elsewhere + 4)
		s.equal(reply.Conversation, shelf.Conversation(memory.Conversation{Key: "c"}))
		s.equal(shelf.Newest(memory.Message, reply.Conversation.ID), reply)
		s.equal(shelf.Newest(memory.Message, 0).Text, "zero")
		s.equal(shelf.Get(elsewhere+9).ID, memory.ID(0))

		s.equal(shelf.Like(&reply, 0), reply)
		s.equal(shelf.Like(&reply, reply.ID).ID, memory.ID(0))
		reply.Key = "k"
		s.equal(shelf.Like(&reply, 0).Text, "one")

		s.equal(shelf.MadeFrom(memory.Fact, []memory.Source{{Message: elsewhere + 1}}), []memory.Memory{shelf.Get(elsewhere + 3)})
		s.equal(len(shelf.MadeFrom(memory.Fact, []memory.Source{{Message: elsewhere + 4}})), 0)

		twin := shelf.Get(elsewhere + 6)
		s.equal(shelf.Twin(&twin), false)
		forgotten := twin
		forgotten.Forget(noon)
		shelf.Revise(&memory.Revision{Put: []memory.Memory{forgotten}})
		s.equal(shelf.Twin(&twin), true)
	})
	// The scope that the ids came from goes on counting too.
	s.equal(s.append(ann, Thread("later")).First > elsewhere+1<<30, true)
	s.equal(len(s.list(bob)), 0)
}

func (s suite) tombstones() {
	s.furnish()
	s.shelve(func(shelf memory.Shelf) {
		fact := shelf.Get(elsewhere + 3)
		shelf.Revise(&memory.Revision{Removed: []memory.ID{fact.ID}})
		want := memory.Memory{ID: fact.ID, Kind: memory.Fact, Time: noon, Status: memory.Forgotten, Digest: fact.Digest}
		s.equal(shelf.Get(fact.ID), want)
		s.equal(shelf.Like(&fact, 0), want)
	})
	s.equal(s.walked(memory.ToRestore)[4:], []string{"3 forgotten []"})
	s.shelve(func(shelf memory.Shelf) {
		shelf.Revise(&memory.Revision{Removed: []memory.ID{elsewhere + 3, elsewhere + 6}, Moved: true})
		s.equal(shelf.Get(elsewhere+3).ID+shelf.Get(elsewhere+6).ID, memory.ID(0))
	})
}

func (s suite) holds() {
	backlog := func() int {
		scopes, err := s.store.Backlog(s.Context(), memory.Consolidating)
		s.must(err)
		return len(scopes)
	}
	s.furnish()
	s.shelve(func(shelf memory.Shelf) { shelf.Hold(time.Minute) })
	s.equal(backlog(), 0)
	s.shelve(func(shelf memory.Shelf) {
		shelf.Unsettle(elsewhere + 6)
		shelf.Settle(elsewhere)
		shelf.Hold(0)
	})
	s.equal(backlog(), 1)

	// Vectors do not bring back what was settled.
	_, claimed, err := s.store.Claim(s.Context(), noon, time.Minute, 10)
	s.must(err)
	s.equal(len(claimed), 3)
	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{elsewhere + 1: vectors}))
	jobs, err := s.store.Jobs(s.Context(), ann, memory.Consolidating, 10)
	s.must(err)
	s.equal(jobs, []memory.ID{elsewhere + 4, elsewhere + 6})
}
