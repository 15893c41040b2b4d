package refine

import (
	"context"
	"time"

	"hamr/internal/upstream"
)

// A stay is the time for which Ollama would have kept a model, but for our calls.
//
// Every call starts Ollama's countdown again. A keep_alive that made up for that
// would also hold for the user's later chats, so the model is unloaded instead
// when its first countdown would have ended, unless someone has used it since.
type stay struct {
	until time.Time          // zero if it has no end that is known
	left  *upstream.Resident // as our calls left it
}

// resumes reports whether nobody has used the model since our calls.
func (s stay) resumes(m *upstream.Resident) bool {
	return s.left != nil && m.Untouched(s.left) && m.Until.Equal(s.left.Until)
}

// beginStay returns the time at which work on a model must stop, or zero.
func (w *Worker) beginStay(m *upstream.Resident) time.Time {
	if s := w.stays[m.Name]; s.resumes(m) {
		return s.until
	}
	if m.Until.Before(time.Now()) { // the server's clock is not ours
		return time.Time{}
	}
	return m.Until
}

// endStay notes how our calls have left a model.
func (w *Worker) endStay(ctx context.Context, m *upstream.Resident, until time.Time) {
	const settling = 300 * time.Millisecond // Ollama sets its timer just after it answers
	if until.IsZero() || !sleep(ctx, settling) {
		return
	}
	if left, err := w.upstream.Resident(ctx, m.Name, false); err == nil && left.Untouched(m) && left.Until.After(until) {
		w.stays[m.Name] = stay{until, left}
	}
}

// release unloads the models that only our calls still keep.
func (w *Worker) release(ctx context.Context) {
	for name, s := range w.stays {
		if time.Now().Before(s.until) {
			continue
		}
		w.upstream.IfIdle(ctx, 0, func(ctx context.Context) {
			if m, err := w.upstream.Resident(ctx, name, false); err == nil && s.resumes(m) {
				_ = m.Unload(ctx) // else it goes when its countdown ends
			}
			if ctx.Err() == nil {
				delete(w.stays, name)
			}
		})
	}
}
