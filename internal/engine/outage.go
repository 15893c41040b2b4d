package engine

import (
	"context"
	"errors"
	"time"
)

// ErrDown means that the database did not answer when it was last tried.
var ErrDown = errors.New("the database is down")

// uptime is a stretch of time in which the database answers. Its context ends with it.
type uptime struct {
	context.Context
	end context.CancelCauseFunc
}

func (e *Engine) beginUptime() {
	ctx, end := context.WithCancelCause(context.Background())
	e.up.Store(&uptime{ctx, end})
}

// Down returns ErrDown for as long as the database is known to be.
func (e *Engine) Down() error { return context.Cause(e.up.Load()) }

// patient bounds a wait for the store. It also ends once the database is found to be
// down, and at once while it is, so that a chat does not sit out one timeout after another.
func (e *Engine) patient(ctx context.Context, patience time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	up := e.up.Load()
	if up.Err() != nil {
		cancel()
	}
	stop := context.AfterFunc(up, cancel)
	return ctx, func() { stop(); cancel() }
}

// inFile is a store that is a file on this machine.
type inFile interface {
	LastWrite() time.Time // before it was opened
	Displaced() error     // from its path
}

// watchDatabase finds out when the database goes down, and when it is back.
func (e *Engine) watchDatabase(ctx context.Context) {
	file, _ := e.store.(inFile)
	for pause := time.Second; sleep(ctx, pause, nil); {
		asking, cancel := context.WithTimeout(ctx, slowdown*commitPatience)
		_, err := e.store.Profile(asking, "")
		cancel()
		switch {
		case ctx.Err() != nil:
		case err != nil && e.Down() == nil:
			e.Log.Error("the database is down; chats go on without memory, and their turns wait", "err", err)
			e.up.Load().end(ErrDown)
			pause = 250 * time.Millisecond
		case err == nil && e.Down() != nil:
			e.Log.Info("the database is back")
			e.beginUptime()
			e.retries.wake()
			pause = time.Second
		case err == nil && file != nil && file.Displaced() != nil:
			e.Log.Error("the data directory was moved; turns are stored in its new place, but recall, erasure and backups may fail until it is back or hamr is started there")
			file = nil
		}
	}
}
