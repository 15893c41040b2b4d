package engine

import (
	"context"
	"errors"
	"math"
	"time"

	"hamr/internal/memory"
)

// Reset is the change that tells a reader that it has missed some, and must read the scope anew.
const Reset = "reset"

// Present is the position of a reader who wants only what is yet to come.
const Present = -1

// Follow gives deliver a scope's changes after a position, in order, and the position reached; also
// when there are none, a few times a second. Other processes write too, so it asks the store.
// No transaction is open while deliver runs. It ends with ctx, or with an error.
func (e *Engine) Follow(ctx context.Context, scope memory.Scope, after int64, deliver func([]memory.Change, int64) error) error {
	const batch, poll = 500, 200 * time.Millisecond
	for {
		now, err := e.Resolve(ctx, scope)
		if err != nil {
			return err
		}
		if now != scope && after != Present { // the user was linked, and positions in one log mean nothing in another
			after = math.MaxInt64
		}
		scope = now
		changes, last, err := e.store.Changes(ctx, scope, after, batch)
		if denied := e.stillIn(ctx, scope); denied != nil { // after the reading, so that nothing of a later time gets out
			return denied
		}
		switch pruned := errors.Is(err, memory.ErrPruned); {
		case pruned && after == Present:
			after = last
		case pruned:
			changes, after = []memory.Change{{Position: last, What: Reset}}, last
		case err != nil:
			return err
		default:
			after += int64(len(changes))
		}
		if err := deliver(changes, after); err != nil {
			return err
		}
		if after == last && !sleep(ctx, poll, nil) {
			return ctx.Err()
		}
	}
}

// stillIn gives ErrForbidden once the actor, under any name, has lost the shared space.
func (e *Engine) stillIn(ctx context.Context, scope memory.Scope) (err error) {
	if scope.Shared() {
		_, _, err = e.Enter(ctx, ActorOf(ctx), scope.Space)
	}
	return err
}
