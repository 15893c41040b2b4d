package storetest

import (
	"errors"
	"slices"
	"time"

	"hamr/internal/memory"
)

func (s suite) keys() {
	ctx := s.Context()
	first := memory.Key{ID: "b", Hash: "1", Kind: memory.UserKey, User: "ann", ReadOnly: true, Label: "phone", Created: noon}
	second := memory.Key{ID: "a", Hash: "2", Kind: memory.AdminKey, Created: noon.Add(time.Hour)}
	s.must(errors.Join(s.store.AddKey(ctx, first), s.store.AddKey(ctx, second)))
	if s.store.AddKey(ctx, first) == nil {
		s.Error("an id was taken twice")
	}
	if all, err := s.store.ListKeys(ctx); !slices.Equal(all, []memory.Key{first, second}) {
		s.Errorf("got %v, %v", all, err)
	}
	s.must(s.store.RevokeKey(ctx, "b"))
	if _, err := s.store.FindKey(ctx, "b"); !errors.Is(err, memory.ErrNotFound) || !errors.Is(s.store.RevokeKey(ctx, "b"), memory.ErrNotFound) {
		s.Errorf("a revoked key gives %v", err)
	}
	if found, err := s.store.FindKey(ctx, "a"); found != second {
		s.Errorf("got %v, %v", found, err)
	}
}

func (s suite) sizes() {
	ctx := s.Context()
	_, err := s.store.Append(ctx, ann, memory.Batch{Threads: []memory.Thread{{Messages: []memory.Memory{memory.NewMessage(memory.User, "café", noon)}}}})
	s.must(err)
	_, err = s.store.SetNote(ctx, ann, memory.Note{Namespace: "n", Key: "hp", Value: "12", Time: noon}, memory.NoteCondition{})
	s.must(err)
	for scope, want := range map[memory.Scope]int64{ann: 9, bob: 0} {
		if got, err := s.store.Size(ctx, scope); got != want || err != nil {
			s.Errorf("%v has %d bytes, want %d: %v", scope, got, want, err)
		}
	}
}
