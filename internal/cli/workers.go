package cli

import (
	"context"
	"sync"
)

// workers are the goroutines of a command, which does not end before they have.
type workers struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newWorkers(ctx context.Context) *workers {
	w := new(workers)
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

func (w *workers) run(work func(context.Context)) { w.running.Go(func() { work(w.ctx) }) }

func (w *workers) stop() {
	w.cancel()
	w.running.Wait()
}
