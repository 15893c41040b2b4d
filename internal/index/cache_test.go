package index

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"hamr/internal/memory"
)

// generated is a store in which a scope has a hundred messages for each letter of its user's name.
type generated struct {
	memory.Store
	words, dimensions int // in a message; of a vector
}

func (generated) Story(context.Context, memory.Scope) (bool, error) { return false, nil }

func (g generated) Follow(_ context.Context, scope memory.Scope, after int64, _ string, visit func(memory.Memory, memory.Vectors)) (int64, error) {
	vocabulary := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 3, 20_000)
	for id := 1; after == 0 && id <= 100*len(scope.User); id++ {
		var text strings.Builder
		for i := range g.words {
			fmt.Fprint(&text, "word", vocabulary.Uint64(), map[bool]string{false: " ", true: ". Then "}[i%12 == 11])
		}
		m := message(2*id, strings.Clone(text.String()))
		m.Parent = m.ID - 2
		var v memory.Vectors
		if g.dimensions > 0 {
			v.Append(make([]float32, g.dimensions))
		}
		if visit(m, v); id%5 == 0 {
			fact := memory.Memory{ID: m.ID + 1, Kind: memory.Fact, Text: strings.Clone(m.Text[:len(m.Text)/2])}
			fact.Sources = []memory.Source{m.AsSource()}
			visit(fact, memory.Vectors{})
		}
	}
	return 1, nil
}

func use(ctx context.Context, t *testing.T, c *Cache, user string) {
	t.Helper()
	if _, err := c.Get(ctx, memory.Scope{User: user}, "", time.Minute); err != nil {
		t.Fatal(err)
	}
}

func TestSizeIsNearTheHeap(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, g := range []generated{{words: 8, dimensions: 384}, {words: 40}, {words: 200, dimensions: 384}} {
		for _, sizes := range [][]int{{1, 3, 10}, {80}} { // the last has slabs and a sketch
			c, before := NewCache(g, time.UTC, 0), heap()
			for _, hundreds := range sizes {
				use(t.Context(), t, c, strings.Repeat("a", hundreds))
			}
			ratio := float64(heap()-before) / float64(c.Stats().Bytes)
			if t.Logf("%d words: the heap is %.2f of the estimate", g.words, ratio); ratio < 0.85 || ratio > 1.15 {
				t.Fail()
			}
		}
	}
}

func TestTheLeastRecentlyUsedMakeRoom(t *testing.T) {
	ctx, store := t.Context(), generated{words: 8}
	c := NewCache(store, time.UTC, 0)
	use(ctx, t, c, "a")
	c = NewCache(store, time.UTC, c.Stats().Bytes*5/2)
	holds := func(want string) {
		t.Helper()
		var users []string
		c.mu.Lock()
		defer c.mu.Unlock()
		for place := c.order.Front(); place != nil; place = place.Next() {
			users = append(users, place.Value.(*slot).key.scope.User)
		}
		if got := strings.Join(users, " "); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	for _, user := range []string{"a", "b", "a", "c"} {
		use(ctx, t, c, user)
	}
	holds("c a")

	borrowed, giveBack := c.Borrow(ctx, memory.Scope{User: "d"}, "")
	use(borrowed, t, c, "d")
	use(borrowed, t, c, "a")
	holds("c a d")
	giveBack()
	holds("c a")

	use(ctx, t, c, "large")
	use(ctx, t, c, "a")
	holds("a large c")
	use(ctx, t, c, "larger")
	use(ctx, t, c, "larger")
	holds("larger a c")
	if s := c.Stats(); s.Hits != 3 || s.Misses != 5 || s.Evictions != 3 {
		t.Errorf("got %+v", s)
	}
	c.Evict(time.Now().Add(time.Second))
	holds("larger")
	if c.Drop(memory.Scope{User: "larger"}); c.Stats().Bytes != 0 {
		t.Errorf("got %+v", c.Stats())
	}
}
