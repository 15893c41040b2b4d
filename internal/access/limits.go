package access

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/time/rate"

	"hamr/internal/memory"
)

// sizeLife is how long a user's measured size is carried forward. Replies, and
// what other processes store, count from the next measurement.
const sizeLife = 10 * time.Second

// Limits holds each user to a rate and a size. Zero is no limit.
type Limits struct {
	PerMinute int
	Bytes     int64
}

// meter is what one process knows of users' use.
type meter struct {
	mu    sync.Mutex
	rates recent[string, *rate.Limiter]
	sizes recent[memory.Scope, size]
}

type size struct {
	bytes    int64
	measured time.Time
}

// Admit says why the caller may not, or not now, do what has these needs and stores so many bytes. Else it counts that.
func (who Identity) Admit(ctx context.Context, need Need, bytes int) *Refusal {
	if refusal := who.May(need); refusal != nil {
		return refusal
	}
	if need&Computes != 0 && who.guard.Limits.PerMinute > 0 {
		if refusal := who.guard.pace(who.User); refusal != nil {
			return refusal
		}
	}
	if need&grows != 0 {
		return who.Room(ctx, who.Scope, bytes)
	}
	return nil
}

func (g *Guard) pace(user string) *Refusal {
	n, now, m := g.Limits.PerMinute, g.keys.Now(), g.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	limiter, known := m.rates.get(user)
	if !known {
		limiter = rate.NewLimiter(rate.Limit(n)/60, n)
		m.rates.put(user, limiter)
	}
	if limiter.AllowN(now, 1) {
		return nil
	}
	seconds := int(math.Ceil((1 - limiter.TokensAt(now)) * 60 / float64(n)))
	return &Refusal{
		http.StatusTooManyRequests,
		fmt.Sprintf("this user has reached the limit of %s a minute; try again in %s", memory.Count(n, "request"), memory.Count(seconds, "second")),
		time.Duration(seconds) * time.Second,
	}
}

// Room says why a scope cannot take so many more bytes, or counts them. A user's spaces count together, and a shared one by itself.
func (who Identity) Room(ctx context.Context, scope memory.Scope, bytes int) *Refusal {
	g, whose := who.guard, "this space"
	if g.Limits.Bytes == 0 {
		return nil
	}
	if scope.Shared() {
		scope.User = ""
	} else {
		scope.Space, whose = "", "this user"
	}
	now, m := g.keys.Now(), g.meter
	take := func(s size) bool {
		fits := s.bytes+int64(bytes) <= g.Limits.Bytes
		if fits {
			s.bytes += int64(bytes)
		}
		m.sizes.put(scope, s)
		return fits
	}
	m.mu.Lock()
	last, _ := m.sizes.get(scope)
	fits := now.Sub(last.measured) < sizeLife && take(last)
	m.mu.Unlock()
	if fits {
		return nil
	}
	// Nothing is refused on an estimate, so forgetting makes room at once.
	stored, err := g.users.Size(ctx, scope)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil { // chats go on while the store is away
		stored = last.bytes
	}
	if take(size{stored, now}) {
		return nil
	}
	return refuse(http.StatusRequestEntityTooLarge, "%s has %s stored, and %s more would pass the limit of %s; forget something to make room",
		whose, humanize.Bytes(uint64(stored)), humanize.Bytes(uint64(bytes)), humanize.Bytes(uint64(g.Limits.Bytes)))
}
