// Package storetest is the suite that every memory.Store must pass.
package storetest

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"hamr/internal/memory"
)

// Run tests the stores that open returns, each of them empty.
func Run(t *testing.T, open func(*testing.T) memory.Store) {
	for name, test := range map[string]func(suite){
		"messages": suite.messages, "skips": suite.skips, "scopes": suite.scopes,
		"changes": suite.changes, "leases": suite.leases, "receipts": suite.receipts,
		"blocks": suite.blocks, "statuses": suite.statuses, "unrefined": suite.unrefined, "revisions": suite.revisions, "conflicts": suite.conflicts,
		"erasure": suite.erasure, "twins": suite.twins, "outrun": suite.outrun, "jobs": suite.jobs, "due": suite.due,
		"stories": suite.stories, "overtaken": suite.overtaken,
		"walks": suite.walks, "shelves": suite.shelves, "tombstones": suite.tombstones, "holds": suite.holds,
		"violations": suite.violations, "keys": suite.keys, "sizes": suite.sizes, "members": suite.members,
		"odd bytes": suite.oddBytes, "long keys": suite.longKeys, "byte order": suite.byteOrder,
		"racing writes": suite.racingWrites, "racing claims": suite.racingClaims, "shared work": suite.sharedWork,
		"notes": suite.notes, "note limit": suite.noteLimit,
		"rules": suite.rules, "rule limits": suite.ruleLimits, "adopted rules": suite.adoptedRules,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	store memory.Store
}

var (
	ann     = memory.Scope{User: "ann", Space: "main"}
	bob     = memory.Scope{User: "bob", Space: "main"}
	noon    = time.Date(2026, 1, 8, 12, 0, 0, 0, time.UTC)
	vectors = memory.Vectors{Scales: []float32{0.5, 0.25}, Values: []int8{1, -127, 127, 0}}
)

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// Thread returns a batch in which the user says the texts, a second apart, at
// the end of one conversation.
func Thread(texts ...string) memory.Batch {
	thread := memory.Thread{Conversation: memory.Conversation{Key: "c"}, Parent: memory.Latest}
	for i, text := range texts {
		thread.Messages = append(thread.Messages, memory.NewMessage(memory.User, text, noon.Add(time.Duration(i)*time.Second)))
	}
	return memory.Batch{Threads: []memory.Thread{thread}}
}

func (s suite) append(scope memory.Scope, batch memory.Batch) memory.Appended {
	s.Helper()
	result, err := s.store.Append(s.Context(), scope, batch)
	s.must(err)
	return result
}

func (s suite) list(scope memory.Scope) []memory.Memory {
	s.Helper()
	found, err := s.store.List(s.Context(), scope, memory.Filter{Limit: 100})
	s.must(err)
	slices.Reverse(found)
	return found
}

func (s suite) follow(scope memory.Scope, after int64, embedder string) (seen map[string]int, position int64) {
	s.Helper()
	seen = map[string]int{}
	position, err := s.store.Follow(s.Context(), scope, after, embedder, func(m memory.Memory, v memory.Vectors) {
		seen[m.Text] = len(v.Scales)
		if len(v.Scales) > 0 {
			s.equal(v, vectors)
		}
	})
	s.must(err)
	return seen, position
}

func (s suite) claim(now time.Time, limit int) (texts []string) {
	s.Helper()
	_, claimed, err := s.store.Claim(s.Context(), now, time.Minute, limit)
	s.must(err)
	for _, m := range claimed {
		texts = append(texts, m.Text)
	}
	return texts
}

func (s suite) messages() {
	batch := Thread("one", "two \x00 🎻")
	want := &batch.Threads[0].Messages[1]
	want.Key, want.Name, want.Model, want.Partial, want.Importance = "k", "Ann", "m", true, 0.75
	result := s.append(ann, batch)
	found := s.list(ann)
	s.equal(result, memory.Appended{Stored: 2, First: found[0].ID, Last: found[1].ID})
	want.ID, want.Parent, want.Conversation = result.Last, result.First, memory.Conversation{ID: found[0].Conversation.ID, Key: "c"}
	s.equal(found[1], *want)

	s.append(ann, Thread("three"))
	s.equal(s.list(ann)[2].Parent, result.Last)
	page, err := s.store.List(s.Context(), ann, memory.Filter{Kind: memory.Message, Before: result.Last, Limit: 5})
	s.must(err)
	s.equal(page, found[:1])
}

func (s suite) skips() {
	keyed := Thread("one", "two")
	keyed.Threads[0].Messages[0].Key, keyed.Threads[0].Messages[1].Key = "1", "2"
	first := s.append(ann, keyed)
	s.equal(s.append(ann, keyed), memory.Appended{Skipped: 2, First: first.First, Last: first.Last})

	branch := Thread("two", "three")
	branch.Threads[0].Parent = first.First
	result := s.append(ann, branch)
	s.equal([]int{result.Stored, result.Skipped}, []int{1, 1})
	s.equal(s.list(ann)[2].Parent, first.Last)
}

func (s suite) scopes() {
	hers := s.append(ann, Thread("hers"))
	s.equal(len(s.list(bob)), 0)
	s.append(bob, Thread("his", "too"))
	s.must(s.store.SaveVectors(s.Context(), bob, "e", map[memory.ID]memory.Vectors{hers.First: vectors}))
	seen, _ := s.follow(ann, 0, "e")
	s.equal(seen, map[string]int{"hers": 0})
	counts, err := s.store.Count(s.Context(), ann)
	s.must(err)
	s.equal(counts, memory.Counts{Kinds: map[memory.Kind]int{memory.Message: 1}, Waiting: 1})
}

func (s suite) changes() {
	first := s.append(ann, Thread("one", "two"))
	s.claim(noon, 9)
	_, position := s.follow(ann, 0, "e")
	seen, again := s.follow(ann, position, "e")
	s.equal([]any{len(seen), again}, []any{0, position})

	s.append(ann, Thread("three"))
	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{first.First: vectors}))
	seen, _ = s.follow(ann, position, "e")
	s.equal(seen, map[string]int{"one": 2, "three": 0})
	seen, _ = s.follow(ann, 0, "another")
	s.equal(seen, map[string]int{"one": 0, "two": 0, "three": 0})
}

func (s suite) leases() {
	ids := s.append(ann, Thread("one", "two", "three"))
	s.equal(s.claim(noon, 2), []string{"three", "two"})
	s.equal(s.claim(noon, 2), []string{"one"})
	s.equal(s.claim(noon.Add(59*time.Second), 9), []string(nil))

	s.must(s.store.SaveVectors(s.Context(), ann, "e", map[memory.ID]memory.Vectors{ids.First: vectors, ids.Last: {}}))
	waiting, err := s.store.Waiting(s.Context(), ann, ids.First, ids.Last)
	s.must(err)
	s.equal(waiting, 1)
	s.equal(s.claim(noon.Add(time.Minute), 9), []string{"two"})
	s.equal(s.claim(noon.Add(-time.Hour), 9), []string{"two"}) // the clock was set back

	s.must(s.store.Requeue(s.Context(), "e"))
	s.equal(s.claim(noon.Add(-time.Hour), 9), []string(nil))
	s.must(s.store.Requeue(s.Context(), "another"))
	s.equal(s.claim(noon.Add(-time.Hour), 9), []string{"three", "one"})
}

func (s suite) receipts() {
	quoted := s.append(ann, Thread("one")).First
	want := memory.Receipt{ID: "r", Time: noon, Block: "one"}
	want.Outcome, want.Candidates = memory.Complete, []memory.Candidate{{Memory: quoted.String(), Score: 1, Verdict: memory.Injected}}
	batch := Thread("two")
	batch.Receipt = &want
	message := s.append(ann, batch).First
	s.equal(s.append(ann, batch).Stored, 0)

	got, err := s.store.Receipt(s.Context(), ann, "r")
	s.must(err)
	want.Message = message
	s.equal(got, want)
	s.append(bob, Thread("his"))
	_, err = s.store.Receipt(s.Context(), bob, "r")
	s.equal(errors.Is(err, memory.ErrNotFound), true)
}

func (s suite) blocks() {
	ids := s.append(ann, Thread("one", "two", "three"))
	give := func(id string, message memory.ID, block string, fresh bool) {
		r := memory.Receipt{ID: id, Message: message, Block: block}
		r.Fresh = fresh
		s.append(ann, memory.Batch{Receipt: &r})
	}
	give("z", ids.First, "old", false)
	give("a", ids.First, "new", false)
	give("b", ids.First+1, "", false)
	give("c", ids.Last, "", true)
	all := []memory.ID{ids.First, ids.First + 1, ids.Last}
	got, err := s.store.Blocks(s.Context(), ann, all)
	s.must(err)
	s.equal(got, map[memory.ID]memory.Block{ids.First: {Text: "new"}, ids.Last: {Fresh: true}})
	s.append(bob, Thread("his"))
	got, err = s.store.Blocks(s.Context(), bob, all)
	s.must(err)
	s.equal(len(got), 0)
}

func (s suite) statuses() {
	id := s.append(ann, Thread("one", "two")).First
	_, position := s.follow(ann, 0, "e")
	change := memory.Batch{Statuses: map[memory.ID]memory.Status{id: memory.Abandoned}}
	s.append(bob, change)
	s.equal(s.list(ann)[0].Status, memory.Current)
	s.append(ann, change)
	s.equal(s.list(ann)[0].Status, memory.Abandoned)
	seen, _ := s.follow(ann, position, "e")
	s.equal(seen, map[string]int{"one": 0})
}
