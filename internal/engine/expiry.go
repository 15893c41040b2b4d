package engine

import (
	"context"
	"errors"
	"time"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// runExpiry forgets what has expired or grown too old, and finishes erasures that were held up.
func (e *Engine) runExpiry(ctx context.Context) {
	// Each sweep by age may write the database anew, so they are few.
	sweep := min(e.Retention/20, 6*time.Hour)
	clock := waryClock{read: time.Now()}
	if file, is := e.store.(inFile); is {
		clock.believed = file.LastWrite()
	}
	for swept := (time.Time{}); ; {
		wall := e.Now()
		now, leapt := clock.at(wall)
		if leapt {
			e.warnOfLeap(ctx, now, wall)
		}
		var oldest time.Time
		if e.Retention > 0 && now.Sub(swept).Abs() >= sweep {
			swept, oldest = now, now.Add(-e.Retention)
		}
		pause := embedPoll
		if err := e.expire(ctx, now, oldest); err != nil && ctx.Err() == nil {
			e.failures.consolidations.Add(1)
			e.Log.Warn("cannot forget all that is due yet", "err", err)
			pause, swept = 30*time.Second, time.Time{}
		}
		if !sleep(ctx, pause, nil) {
			return
		}
	}
}

const (
	leap      = 30 * 24 * time.Hour // of the wall clock, beyond which it may well be wrong
	leapDoubt = 24 * time.Hour      // of running, after which it is believed all the same
)

// waryClock is the time by which memories are erased. That cannot be undone, so it is slow to follow a leap ahead.
type waryClock struct {
	believed time.Time // the latest time that was
	read     time.Time // when, by the monotonic clock
	doubting bool
}

// at returns the time to go by when the wall clock says this, and whether it has just leapt.
func (c *waryClock) at(wall time.Time) (now time.Time, leapt bool) {
	passed := time.Since(c.read)
	if expected := c.believed.Add(passed); !c.believed.IsZero() && wall.Sub(expected) > leap && passed < leapDoubt {
		leapt, c.doubting = !c.doubting, true
		return expected, leapt
	}
	c.read, c.doubting = time.Now(), false
	if wall.After(c.believed) { // so the way back from 1970 is no leap
		c.believed = wall.Round(0)
	}
	return wall, false
}

// warnOfLeap tells the owner, if the wall clock would have anything erased.
func (e *Engine) warnOfLeap(ctx context.Context, believed, wall time.Time) {
	var oldest time.Time
	if e.Retention > 0 {
		oldest = wall.Add(-e.Retention)
	}
	due, _ := e.store.Due(ctx, wall, oldest) // the sweep that follows meets any error too
	for _, scope := range due {
		e.Advise(scope, "the clock has gone from "+believed.Format(time.DateOnly)+" to "+wall.Format(time.DateOnly)+
			"; if that is wrong, set it before hamr is started again or has run for a day, or what is too old by it is erased")
	}
}

func (e *Engine) expire(ctx context.Context, now, oldest time.Time) error {
	scopes, err := e.store.Due(ctx, now, oldest)
	for _, scope := range scopes {
		failed := e.alone(ctx, scope, memory.Expiring, func(ctx context.Context) error { return e.expireIn(ctx, scope, now, oldest) })
		err = errors.Join(err, unlessTaken(failed))
	}
	return errors.Join(err, e.store.ExpireNotes(ctx, now), e.scrub(ctx))
}

func (e *Engine) forgetExpired(ctx context.Context, scope memory.Scope, now time.Time) error {
	_, err := forgetting{Engine: e, scope: scope, chase: true, choose: func(ix *index.Index) (Selection, error) {
		return selectWhere(ix, func(m *index.Entry) bool { return m.Expired(now) }), nil
	}}.run(ctx)
	return err
}

func (e *Engine) expireIn(ctx context.Context, scope memory.Scope, now, oldest time.Time) error {
	err := e.forgetExpired(ctx, scope, now)
	if oldest.IsZero() {
		return err
	}
	// Later replies are not chased: they grow old in their turn.
	_, failed := forgetting{Engine: e, scope: scope, choose: func(ix *index.Index) (Selection, error) {
		old := saidBefore(ix, oldest, e.Now())
		for _, m := range ix.Where(func(m *index.Entry) bool { return m.Pinned || m.Own }) {
			for _, id := range m.Origins() {
				delete(old, id)
			}
		}
		return selectWhere(ix, func(m *index.Entry) bool { return old[m.ID] }), nil
	}}.run(ctx)
	return errors.Join(err, failed)
}

// saidBefore returns the messages from before oldest. One that a wrong clock has
// dated is as old as the next that is newer than all before it, and so is no import.
func saidBefore(ix *index.Index, oldest, now time.Time) map[memory.ID]bool {
	old := map[memory.ID]bool{}
	var misdated []memory.ID
	var latest time.Time
	for _, m := range ix.Where(func(m *index.Entry) bool { return m.Kind == memory.Message }) {
		if memory.Misdated(m.Time, now) {
			misdated = append(misdated, m.ID)
			continue
		}
		old[m.ID] = m.Time.Before(oldest)
		if !m.Time.Before(latest) {
			for _, id := range misdated {
				old[id] = old[m.ID]
			}
			misdated, latest = nil, m.Time
		}
	}
	return old
}
