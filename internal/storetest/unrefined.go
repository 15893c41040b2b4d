package storetest

import (
	"time"

	"hamr/internal/memory"
)

func (s suite) unrefined() {
	_, _, err := s.store.NextUnrefined(s.Context())
	s.equal(err, memory.ErrNotFound)

	once, often := memory.Setback{Tries: 1, Cause: "a"}, memory.Setback{Tries: memory.MaxTries, Cause: "b"}
	var r memory.Revision
	for i, facets := range []memory.Facets{{}, {}, {Setback: once}, {Setback: often}, {Refined: true}, {Own: true}} {
		r.Put = append(r.Put, memory.Memory{
			ID: memory.ID(-1 - i), Kind: memory.Fact, Status: memory.Current, Time: noon.Add(time.Duration(i) * time.Hour), Facets: facets,
		})
	}
	s.append(ann, Thread("one"))
	s.must(s.store.Revise(s.Context(), bob, &r))

	scope, id, err := s.store.NextUnrefined(s.Context())
	s.equal([]any{scope, id, err}, []any{bob, r.Put[1].ID, nil})
	for scope, want := range map[memory.Scope]map[memory.Setback]int{ann: {}, bob: {{}: 2, once: 1, often: 1}} {
		got, err := s.store.Unrefined(s.Context(), scope)
		s.must(err)
		s.equal(got, want)
	}
}
