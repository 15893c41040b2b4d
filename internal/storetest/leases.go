package storetest

import (
	"time"

	"hamr/internal/memory"
)

func (s suite) sharedWork() {
	s.append(ann, Thread("one", "two"))
	s.append(bob, Thread("three"))
	for i, step := range []struct {
		scope      memory.Scope
		work       memory.Work
		holder     int64
		at, length time.Duration
		held       bool
	}{
		{ann, memory.Consolidating, 1, 0, 20, true},
		{ann, memory.Consolidating, 2, 1, 20, false},
		{ann, memory.Refining, 2, 1, 20, true},
		{bob, memory.Consolidating, 2, 1, 20, true},
		{ann, memory.Consolidating, 1, 10, 20, true}, // renewed
		{ann, memory.Consolidating, 2, 11, 0, false}, // not its own to give up
		{ann, memory.Consolidating, 2, 25, 20, false},
		{ann, memory.Consolidating, 2, 30, 20, true}, // run out
		{ann, memory.Consolidating, 2, 31, 0, false},
		{ann, memory.Consolidating, 1, 32, 20, true},
		{ann, memory.Consolidating, 2, -3600, 20, true}, // the clock was set back
	} {
		held, err := s.store.Lease(s.Context(), step.scope, step.work, step.holder, noon.Add(step.at*time.Second), step.length*time.Second)
		s.equal([]any{i, held, err}, []any{i, step.held, nil})
	}
	s.is(s.store.Queued(s.Context()))(map[memory.Work]int{memory.Embedding: 3, memory.Consolidating: 3})
	for _, want := range []string{"two", "one"} {
		claimed, err := s.store.ClaimIn(s.Context(), ann, noon, time.Minute, 1)
		s.must(err)
		s.equal([]any{len(claimed), claimed[0].Text}, []any{1, want})
	}
	s.equal(s.claim(noon, 10), []string{"three"})
}
