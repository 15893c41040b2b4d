package consolidate

import (
	"context"
	"slices"
	"testing"
	"time"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// stored is a store whose one scope has these messages.
type stored struct {
	memory.Store
	messages []memory.Memory
}

func (stored) Story(context.Context, memory.Scope) (bool, error) { return false, nil }

func (s stored) Follow(_ context.Context, _ memory.Scope, _ int64, _ string, visit func(memory.Memory, memory.Vectors)) (int64, error) {
	for _, m := range s.messages {
		visit(m, memory.Vectors{})
	}
	return 1, nil
}

// If Chase takes the index's read lock twice, a writer that comes between hangs them both.
func TestChaseInASharedSpaceWhileTheIndexIsWritten(t *testing.T) {
	var store stored
	say := func(author string, status memory.Status) memory.ID {
		m := memory.NewMessage(memory.User, "My locker code is 48213.", time.Unix(1e9, 0))
		m.ID, m.Author, m.Status = memory.ID(len(store.messages)+1), author, status
		m.Conversation.ID = m.ID
		store.messages = append(store.messages, m)
		return m.ID
	}
	said, edited := say("ann", memory.Current), say("ann", memory.Abandoned)
	for range 500 {
		say("bob", memory.Abandoned)
	}
	cache := index.NewCache(store, time.UTC, 0)
	defer cache.Close()
	ix, err := cache.Get(t.Context(), memory.Scope{Space: "@team"}, "", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for e := ix.Get(said); t.Context().Err() == nil; {
			ix.Embed(e, memory.Vectors{})
		}
	}()
	for range 100 {
		x := NewDraft(ix, Setting{Now: time.Unix(2e9, 0)}).Erase([]memory.ID{said}, nil)
		x.Chase(nil)
		if got, want := x.Touched(), []memory.ID{said, edited}; !slices.Equal(got, want) {
			t.Fatalf("it takes %v, want the author's own %v", got, want)
		}
	}
}
