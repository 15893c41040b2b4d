package proxy

import (
	"io"
	"net/http"

	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// turn follows a chat request's reply, and finishes the turn before the client
// can see the reply end.
type turn struct {
	*engine.Turn
	io.ReadCloser // the reply's body
	engine        *engine.Engine
	request       *dialect.Request // nil if it could not be read
	reply         *dialect.Reply
	outcome       memory.Outcome // if the turn were to end now
	finished      bool
}

func (t *turn) watch(reply *http.Response) {
	switch {
	case reply.StatusCode != http.StatusOK:
		t.outcome = memory.Refused
	case t.request == nil:
		t.outcome = memory.Forwarded
	default:
		t.outcome, t.reply = memory.Partial, t.request.Reply(reply.Header.Get("Content-Type"))
		t.ReadCloser, reply.Body = reply.Body, t
	}
}

// Read passes each chunk on at once, except that the one which completes the
// reply waits for the turn to be on disk.
func (t *turn) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if t.reply.Collect(p[:n]) {
		t.outcome = memory.Complete
	}
	if t.outcome == memory.Complete || err != nil {
		t.finish()
	}
	return n, err
}

func (t *turn) finish() {
	if t.finished {
		return
	}
	t.finished = true
	text := ""
	if t.reply != nil {
		text = t.reply.Text()
	}
	t.engine.Finish(t.Turn, t.outcome, text)
}
