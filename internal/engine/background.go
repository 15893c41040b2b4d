package engine

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"time"

	"hamr/internal/memory"
)

// indexIdle is how long an unused index is kept.
const indexIdle = time.Hour

// Run does the background work until ctx ends. Call it once; without it,
// nothing is embedded and a failed commit is not tried again.
func (e *Engine) Run(ctx context.Context) {
	defer e.Close()
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { e.watchDatabase(ctx) })
	workers.Go(func() { e.runRetries(ctx) })
	e.StandIn(ctx)
}

// StandIn does a server's background work until ctx ends. It is for a process that
// takes no turns and does not Run, and may be called again.
func (e *Engine) StandIn(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for _, work := range []func(context.Context){e.runEmbedding, e.runExpiry, e.consolidateInUse, e.consolidateOthers} {
		workers.Go(func() { work(ctx) })
	}
	for sleep(ctx, time.Minute, nil) {
		if e.indexes.Evict(time.Now().Add(-indexIdle)) {
			debug.FreeOSMemory() // an idle server would not get to it
		}
	}
}

// workLease is the time after which a dead process's work is free again.
const workLease = 20 * time.Second

// ErrTaken means that another process is doing that work.
var ErrTaken = errors.New("another replica is at work on it")

// alone runs do unless another process does such work on the scope. The index
// that it uses pushes none of those out of the cache that requests use.
func (e *Engine) alone(ctx context.Context, scope memory.Scope, work memory.Work, do func(context.Context) error) error {
	holder := rand.Int64()
	lease := func(ctx context.Context, d time.Duration) (bool, error) {
		ctx, cancel := e.patient(ctx, workLease/3)
		defer cancel()
		return e.store.Lease(ctx, scope, work, holder, time.Now(), d)
	}
	if held, err := lease(ctx, workLease); err != nil {
		return cmp.Or(e.Down(), err)
	} else if !held {
		return ErrTaken
	}
	working, done := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		// Work that has lost its lease is only done twice: the store refuses the second revision.
		for sleep(working, workLease/3, nil) {
			_, _ = lease(working, workLease)
		}
	})
	defer func() {
		done()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitPatience)
		defer cancel()
		_, _ = lease(ctx, 0) // else it runs out
	}()
	ctx, giveBack := e.indexes.Borrow(ctx, scope, e.embedder.Load().format())
	defer giveBack()
	return do(ctx)
}

func unlessTaken(err error) error {
	if errors.Is(err, ErrTaken) {
		return nil
	}
	return err
}

// consolidateInUse does a batch for each scope that this process has in use, in turn.
func (e *Engine) consolidateInUse(ctx context.Context) {
	e.runConsolidation(ctx, func(scopes []memory.Scope) (busy bool, err error) {
		for _, scope := range scopes {
			if e.indexes.InUse(scope, e.embedder.Load().format()) {
				more, failed := e.consolidateAlone(ctx, scope, 0)
				busy, err = busy || more, errors.Join(err, failed)
			}
		}
		return busy, err
	})
}

// consolidateOthers takes the scopes whose indexes must be loaded for it, in turn: what was imported, or
// left by a process that died. It first gives a moment to any process that has them loaded.
func (e *Engine) consolidateOthers(ctx context.Context) {
	const grace, stay = 5 * time.Second, time.Second
	var seen map[memory.Scope]time.Time // since when each has waited
	e.runConsolidation(ctx, func(scopes []memory.Scope) (busy bool, err error) {
		before, now := seen, time.Now()
		seen = map[memory.Scope]time.Time{}
		for _, scope := range scopes {
			since, known := before[scope]
			if !known && before != nil { // what waited at the start has waited long enough
				since = now
			}
			seen[scope] = since
			if !e.indexes.InUse(scope, e.embedder.Load().format()) && (now.Sub(since) >= grace || e.locals.peek(scope).written.Load()) {
				more, failed := e.consolidateAlone(ctx, scope, stay)
				busy, err = busy || more, errors.Join(err, failed)
			}
		}
		return busy, err
	})
}

// runConsolidation gives pass the scopes that have work waiting, whenever there may be some.
func (e *Engine) runConsolidation(ctx context.Context, pass func([]memory.Scope) (busy bool, err error)) {
	for failing := false; ; {
		changed, start := e.embedded.wait(), time.Now()
		scopes, err := e.store.Backlog(ctx, memory.Consolidating)
		looking, busy := time.Since(start), false
		if err == nil {
			busy, err = pass(scopes)
		}
		if err != nil && ctx.Err() == nil {
			e.failures.consolidations.Add(1)
			if !failing {
				e.Log.Warn("cannot make episodes and facts; messages are recalled meanwhile", "err", err)
			}
		}
		// A long backlog takes long to look through, and that gets a tenth of the time at most.
		failing = err != nil
		if (!busy || failing) && (!sleep(ctx, embedPoll, changed) || !sleep(ctx, min(max(consolidatePause, 10*looking), embedPoll), nil)) {
			return
		}
	}
}

// consolidateAlone does a batch, and more of them for a while, and reports whether any are left.
func (e *Engine) consolidateAlone(ctx context.Context, scope memory.Scope, stay time.Duration) (more bool, err error) {
	ids, err := e.consolidatable(ctx, scope)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	err = e.alone(ctx, scope, memory.Consolidating, func(ctx context.Context) error {
		start := time.Now()
		err := e.consolidateBatch(ctx, scope, ids)
		if stay > 0 { // long enough to be worth loading the index for
			stay = max(stay, 4*time.Since(start))
		}
		for more = len(ids) == consolidateBatch; more && err == nil && time.Since(start) < stay; more = len(ids) == consolidateBatch {
			if ids, err = e.consolidatable(ctx, scope); err == nil {
				err = e.consolidateBatch(ctx, scope, ids)
			}
		}
		return err
	})
	e.locals.peek(scope).written.Store(more)
	return more, unlessTaken(err)
}
