package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"hamr/internal/memory"
)

const (
	retryPause   = time.Second
	retryBytes   = 256 << 20 // of the turns that wait for the store
	retryWorkers = 4
	// A turn that has failed this often may never be stored, and later ones no longer wait for it.
	retriesInOrder = 5
)

// retry is a turn that the store has yet to take.
type retry struct {
	*Turn
	bytes    int
	stored   chan struct{}
	failures int // guarded by retries.mu
	err      error
}

// retries holds each scope's turns in the order in which they finished, since a
// turn is threaded onto the one before it.
type retries struct {
	mu           sync.Mutex
	byScope      map[memory.Scope][]*retry
	turns, bytes int
	due          chan struct{}
}

func (q *retries) wake() {
	select {
	case q.due <- struct{}{}:
	default:
	}
}

// add returns nil if there is no room.
func (q *retries) add(t *Turn, err error) *retry {
	const fixed = 8 << 10
	r := &retry{Turn: t, err: err, stored: make(chan struct{}), bytes: fixed + len(t.chat.System) + len(t.Receipt.Block)}
	for _, m := range t.chat.Messages {
		r.bytes += 2 * len(m.Text) // it may keep the request's body alive
	}
	if t.reply != nil {
		r.bytes += len(t.reply.Text)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.turns > 0 && q.bytes+r.bytes > retryBytes {
		return nil
	}
	q.byScope[t.scope], q.turns, q.bytes = append(q.byScope[t.scope], r), q.turns+1, q.bytes+r.bytes
	return r
}

// holdsUp reports whether a new turn of the scope must wait for an earlier one.
func (q *retries) holdsUp(scope memory.Scope) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.byScope[scope], func(r *retry) bool { return r.failures < retriesInOrder })
}

// settle records a try, and reports whether the turns after it may have theirs.
func (q *retries) settle(r *retry, err error) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		r.failures, r.err = r.failures+1, err
		return r.failures >= retriesInOrder
	}
	q.byScope[r.scope] = slices.DeleteFunc(q.byScope[r.scope], func(other *retry) bool { return other == r })
	if len(q.byScope[r.scope]) == 0 {
		delete(q.byScope, r.scope)
	}
	q.turns, q.bytes = q.turns-1, q.bytes-r.bytes
	close(r.stored)
	return true
}

func (q *retries) all() (scopes [][]*retry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, turns := range q.byScope {
		scopes = append(scopes, slices.Clone(turns))
	}
	return scopes
}

// Unstored counts the turns that wait to be tried again.
func (e *Engine) Unstored() int {
	e.retries.mu.Lock()
	defer e.retries.mu.Unlock()
	return e.retries.turns
}

// Drain returns once no turn waits to be stored, or ctx ends.
func (e *Engine) Drain(ctx context.Context) {
	for e.Unstored() > 0 && ctx.Err() == nil {
		sleep(ctx, 20*time.Millisecond, nil)
	}
}

// runRetries stores queued turns. At the end each gets one more try.
func (e *Engine) runRetries(ctx context.Context) {
	for sleep(ctx, retryPause, e.retries.due) {
		e.retryAll(ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*commitPatience)
	defer cancel()
	e.beginUptime() // nobody watches any more
	e.retryAll(ctx)
	for _, r := range slices.Concat(e.retries.all()...) {
		e.lose(r.Turn, r.err)
	}
}

func (e *Engine) retryAll(ctx context.Context) {
	var workers errgroup.Group
	workers.SetLimit(retryWorkers)
	for _, turns := range e.retries.all() {
		workers.Go(func() error {
			for more := true; more && len(turns) > 0 && e.Down() == nil; turns = turns[1:] {
				trying, cancel := e.patient(ctx, storePatience)
				more = e.retries.settle(turns[0], e.commit(trying, turns[0].Turn))
				cancel()
			}
			return nil
		})
	}
	_ = workers.Wait() // none fails
}
