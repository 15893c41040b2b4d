package refine

import (
	"context"
	"errors"
	"time"

	"hamr/internal/consolidate"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

const (
	callTimeout = 5 * time.Minute
	// No call begins this close to a model's unloading, or it might load it again.
	stayMargin = 2 * time.Second
)

var errLeaving = errors.New("it is about to be unloaded, and hamr does not prolong its stay")

// A visit is one stretch of calls to an idle upstream.
type visit struct {
	*Worker
	name    string
	fitness *fitness
	model   *upstream.Resident // as it was before the first call
	until   time.Time          // the end of its stay
}

// work goes on until nothing is left, the model is found unfit, or the upstream fails. A request ends idle.
func (v *visit) work(ctx, idle context.Context) error {
	for v.fitness.unfit == "" && idle.Err() == nil {
		scope, id, err := v.engine.NextUnrefined(ctx)
		switch {
		case errors.Is(err, memory.ErrNotFound):
			return nil
		case err == nil && v.fitness.passed():
			err = v.refine(ctx, idle, scope, id)
		case err == nil:
			err = v.test(idle)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) refine(ctx, idle context.Context, scope memory.Scope, id memory.ID) error {
	var pause error
	err := v.engine.Refine(ctx, scope, id, func(x consolidate.Excerpt) (consolidate.Refinement, error) {
		r, failed, err := v.ask(idle, "working", x)
		if failed && !r.Final {
			pause = errors.New(r.Cause)
		}
		if r.Cause != "" && (r.Final || x.Tries+1 == memory.MaxTries) {
			v.engine.Log.Warn("the memory model gives up a memory, which stays as it is", "model", v.name, "id", id, "cause", r.Cause)
		}
		return r, err
	})
	return errors.Join(err, pause)
}

// test puts the next trial to the model.
func (v *visit) test(idle context.Context) error {
	f := v.fitness
	r, failed, err := v.ask(idle, "testing", trials[f.next].Excerpt)
	if err != nil {
		return err
	}
	if failed {
		f.errors++
		if !r.Final && f.errors != memory.MaxTries {
			return errors.New(r.Cause)
		}
		f.unfit = r.Cause
	} else {
		f.mark(r)
	}
	if f.unfit != "" {
		v.engine.Log.Warn("the memory model is off: "+f.verdict(), "model", v.name)
	} else if f.passed() {
		v.engine.Log.Info("the memory model has passed the fitness test", "model", v.name)
	}
	return nil
}

// ask makes one call, and says whether the upstream failed at it. An error means that the try does not count.
func (v *visit) ask(idle context.Context, state string, x consolidate.Excerpt) (r consolidate.Refinement, failed bool, err error) {
	m, err := v.upstream.Resident(idle, v.name, v.cloud)
	if err != nil {
		return r, false, err
	}
	if v.model == nil {
		v.model, v.until = m, v.beginStay(m)
	}
	if !v.until.IsZero() {
		if time.Until(v.until) < stayMargin {
			return r, false, errLeaving
		}
		var cancel context.CancelFunc
		idle, cancel = context.WithDeadlineCause(idle, v.until, errLeaving)
		defer cancel()
	}
	call, cancel := context.WithTimeout(idle, callTimeout)
	defer cancel()
	v.engine.ReportMemoryModel(v.name, state, "")
	q := v.question(x)
	q.Temperature = 0.3 * float64(x.Tries) // or the answer would be the same
	answer, err := m.Ask(call, q)
	switch status, refused := errors.AsType[upstream.StatusError](err); {
	case err == nil:
		return read(answer, x, v.engine.Ontology), false, nil
	case idle.Err() != nil:
		return r, false, context.Cause(idle)
	default:
		return consolidate.Refinement{Cause: err.Error(), Final: refused && status.Final()}, true, nil
	}
}
