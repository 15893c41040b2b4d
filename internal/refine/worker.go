// Package refine runs the memory model, which rewrites summaries and checks
// facts. It is a guest of the upstream: it asks one thing at a time, of a model
// that is loaded anyway, while nobody else does. Nothing depends on it.
//
// A [Worker] waits until the upstream is idle, and then makes calls (visit.go, prompts.go) that
// must not keep the model loaded for longer (stay.go). A model first has to pass a test
// (fitness.go), and its answers are used only if they keep to their source (answer.go, check.go).
package refine

import (
	"context"
	"time"

	"hamr/internal/engine"
	"hamr/internal/upstream"
)

// The names that are no model's.
const (
	None = "none"
	auto = "auto" // the model last chatted with
)

// Options are the owner's choices.
type Options struct {
	Model string
	Idle  time.Duration // for which the upstream must have had no request
}

// Worker is for one goroutine.
type Worker struct {
	Options
	cloud    bool
	engine   *engine.Engine
	upstream *upstream.Server
	fitness  map[string]*fitness // by model
	stays    map[string]stay
}

// New returns a worker, which may use a model in the cloud if cloud is set.
func New(e *engine.Engine, up *upstream.Server, options Options, cloud bool) *Worker {
	w := &Worker{options, cloud, e, up, map[string]*fitness{}, map[string]stay{}}
	w.wait(w.Model, w.busy())
	return w
}

func (w *Worker) wait(model, notice string) { w.engine.ReportMemoryModel(model, "waiting", notice) }

func (w *Worker) busy() string {
	return "it works once the upstream has been idle for " + w.Idle.String() + ", while the model is loaded"
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	tick := min(max(w.Idle/4, 50*time.Millisecond), time.Second)
	var stuck time.Time // when the upstream last could not help
	// What the upstream did before the start is unknown.
	for started := time.Now(); sleep(ctx, tick); {
		w.release(ctx)
		// It is not asked again for a while, unless a request may have loaded the model.
		if time.Since(started) < w.Idle || time.Since(stuck) < 60*tick && w.upstream.LastRequest().Before(stuck) {
			continue
		}
		name := w.Model
		if name == auto {
			if name = w.upstream.LastChatted(); name == "" {
				w.wait(auto, "there has been no chat since hamr started")
				continue
			}
		}
		if w.fitness[name] == nil {
			w.fitness[name] = new(fitness)
		}
		v := &visit{Worker: w, name: name, fitness: w.fitness[name]}
		notice := w.busy()
		if v.fitness.unfit == "" {
			w.upstream.IfIdle(ctx, w.Idle, func(idle context.Context) {
				if err := v.work(ctx, idle); err != nil && idle.Err() == nil {
					notice, stuck = err.Error(), time.Now()
				}
			})
		}
		if v.fitness.unfit != "" {
			w.engine.ReportMemoryModel(name, "off", v.fitness.verdict())
		} else {
			w.wait(name, notice)
		}
		w.endStay(ctx, v.model, v.until)
	}
}

// sleep reports whether ctx is still live after d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
