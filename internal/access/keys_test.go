package access

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"hamr/internal/memory"
)

// oneKey is a store that can be made to fail.
type oneKey struct {
	memory.Keys
	key memory.Key
	err error
}

func (s *oneKey) FindKey(context.Context, string) (memory.Key, error) { return s.key, s.err }

func TestKeysOutliveTheStoreForAWhile(t *testing.T) {
	store, now, down := &oneKey{key: memory.Key{Kind: memory.AdminKey}}, time.Now(), errors.New("down")
	secret := NewKey(&store.key)
	guard := Guard{}.With(&Keyring{Store: store, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return now }}, nil)
	for i, step := range []struct {
		after        time.Duration
		store        error
		path, secret string
		want         int
	}{
		{0, down, "/api/chat", secret, 503},
		{0, nil, "/api/chat", secret, 0},
		{keyGrace, down, "/api/chat", secret, 0},
		{0, down, "/api/chat", secret + "A", 401},
		{0, down, "/hamr/v1/export", secret, 503},
		{time.Second, down, "/api/chat", secret, 503},
		{0, nil, "/api/chat", secret, 0},
		{0, memory.ErrNotFound, "/api/chat", secret, 401},
		{0, down, "/api/chat", secret, 503},
	} {
		now, store.err = now.Add(step.after), step.store
		r, _ := http.NewRequest(http.MethodPost, step.path, nil)
		r.Header.Set("X-Api-Key", step.secret)
		if _, got := guard.Admit(r); got == nil && step.want != 0 || got != nil && got.Status != step.want {
			t.Errorf("step %d: got %v, want the status %d", i, got, step.want)
		}
	}
}

func TestRecentIsBounded(t *testing.T) {
	var r recent[int, bool]
	for i := range 5 * recentHalf {
		r.put(i, true)
		if _, kept := r.get(0); !kept || len(r.young)+len(r.old) > 2*recentHalf {
			t.Fatalf("after %d: the one in use is kept: %v; %d entries", i, kept, len(r.young)+len(r.old))
		}
	}
}
