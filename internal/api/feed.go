package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

type feedInput struct {
	Last  string `header:"Last-Event-ID" doc:"The position of the last event that was read"`
	After string `query:"after" doc:"The same, for a first request; or now. By default the log is read from its start"`
}

// change is the data of one event.
type change struct {
	Position int64       `json:"position"`
	Change   string      `json:"change"`
	ID       string      `json:"id,omitempty"`
	Kind     memory.Kind `json:"kind,omitempty"`

	Namespace    string `json:"namespace,omitempty"`
	Key          string `json:"key,omitempty"`
	Conversation string `json:"conversation,omitempty"`
}

// feed serves the change log.
type feed struct {
	*api
	once    sync.Once
	serving context.Context // ends when the server shuts down, which would else wait for every reader
}

func (f *feed) open(ctx context.Context, in *feedInput) (*huma.StreamResponse, error) {
	text := cmp.Or(in.Last, in.After, "0")
	after, err := strconv.ParseInt(text, 10, 64)
	if text == "now" {
		after = engine.Present
	} else if err != nil || after < 0 {
		return nil, newProblem(http.StatusUnprocessableEntity, fmt.Sprintf("Last-Event-ID or after is %.40q; want the id of an event, or now", text))
	}
	f.once.Do(func() {
		serving, stop := context.WithCancel(context.Background())
		f.serving = serving
		ctx.Value(http.ServerContextKey).(*http.Server).RegisterOnShutdown(stop)
	})
	return &huma.StreamResponse{Body: func(c huma.Context) {
		_, w := humago.Unwrap(c)
		f.stream(ctx, w, after)
	}}, nil
}

func (f *feed) stream(ctx context.Context, w http.ResponseWriter, after int64) {
	const keepAlive, patience = 15 * time.Second, time.Minute
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.serving, cancel)()
	out := http.NewResponseController(w)
	var written time.Time
	err := f.engine.Follow(ctx, access.Scope(ctx), after, func(changes []memory.Change, position int64) error {
		if len(changes) > 0 && access.Who(ctx).Revoked(ctx) {
			cancel()
			return ctx.Err()
		}
		var events bytes.Buffer
		for _, c := range changes {
			data, _ := json.Marshal(change{c.Position, c.What, idOrNone(c.Subject), c.Kind, c.Namespace, c.Key, c.Conversation}) // it has nothing that can fail
			fmt.Fprintf(&events, "id: %d\ndata: %s\n\n", c.Position, data)
		}
		switch {
		case written.IsZero():
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("X-Accel-Buffering", "no")
			if after == engine.Present { // or a reader that is cut off before the first event would have a gap
				fmt.Fprintf(&events, "id: %d\n\n", position)
			}
		case len(changes) > 0:
		case time.Since(written) < keepAlive:
			return nil
		default:
			events.WriteString(":\n\n")
		}
		written = time.Now()
		_ = out.SetWriteDeadline(written.Add(patience))
		_, _ = events.WriteTo(w) // Flush meets the same error
		return out.Flush()
	})
	if written.IsZero() && ctx.Err() == nil {
		problem := f.problem(ctx, err)
		WriteProblem(w, problem.Status, problem.Detail)
	}
}
