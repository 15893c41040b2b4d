package proxy

import (
	"cmp"
	"io"
	"net/http"

	"hamr/internal/ban"
	"hamr/internal/dialect"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// relay gives the client the upstream's reply, or a hook's refusal.
func (t *turn) relay(w http.ResponseWriter) {
	w.Header().Set(receiptHeader, t.Receipt.ID)
	if t.Refusal != nil {
		t.refuse(w)
		return
	}
	t.proxy.forward(w, t.in, t)
}

// maxRefolds is how often a request that is refused as too long is folded further.
const maxRefolds = 3

// RoundTrip sends the request. While it is refused as too long, it is sent
// again: as the client wrote it, then folded ever further, and at last without blocks and tools.
func (t *turn) RoundTrip(r *http.Request) (*http.Response, error) {
	server := t.proxy.Upstream
	var transport http.RoundTripper = server
	if t.tools != nil {
		transport = t.tools
	}
	if len(t.Bans)+len(t.Bias) > 0 {
		t.censor = &censor{turn: t, next: transport}
		transport = t.censor
	}
	for refolds := 0; ; {
		reply, err := transport.RoundTrip(r)
		if err != nil || reply.StatusCode < http.StatusBadRequest || !t.remembers() {
			return reply, err
		}
		window, tooLong := upstream.Overflowed(reply.StatusCode, peek(reply))
		if !tooLong {
			return reply, nil
		}
		server.Learn(t.request.Model, window)
		room := t.proxy.roomFor(t.request, upstream.Model{Window: cmp.Or(window, t.request.Room.Window)})
		mayFold := refolds < maxRefolds && !t.proxy.NoFold && (t.Folded() > 0 || len(t.Blocks) == 0)
		if mayFold && t.proxy.Engine.Refold(r.Context(), t.Turn, room) {
			refolds++
		} else if !t.Withdraw() && !t.tools.withdraw() {
			return reply, nil
		}
		reply.Body.Close()
		r = r.Clone(r.Context())
		setBody(r, t.request.With(t.Blocks, t.Folded()))
	}
}

// watch takes note of the upstream's answer, and has its body collected if that is wanted.
func (t *turn) watch(reply *http.Response) {
	switch {
	case reply.StatusCode != http.StatusOK:
		t.outcome = memory.Refused
	case !t.reviewed:
		t.outcome = memory.Forwarded
	default:
		t.outcome, t.reply = memory.Partial, t.request.Reply(reply.Header.Get("Content-Type"))
		reply.Body = collector{reply.Body, t}
		if t.threaded {
			t.proxy.Upstream.Chatted(t.request.Model)
		}
	}
}

// collector is the body of a turn's reply.
type collector struct {
	io.ReadCloser
	turn *turn
}

// Read passes each chunk on at once, except that the one which completes the
// reply waits for the turn to be on disk.
func (c collector) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if c.turn.reply.Collect(p[:n]) {
		c.turn.outcome = memory.Complete
	}
	if c.turn.outcome == memory.Complete || err != nil {
		c.turn.commit()
	}
	return n, err
}

// refuse answers in the upstream's place, as a hook wants.
func (t *turn) refuse(w http.ResponseWriter) {
	t.outcome = memory.Refused
	t.tools.withdraw()
	t.commit()
	bans, _ := ban.New(t.Bans) // each was checked when it was set
	filter := bans.Filter("")
	filter.Add(t.Refusal.Text)
	text := filter.Flush()
	if t.Refusal.Status == http.StatusOK && len(t.request.Messages) > 0 {
		t.answer(w, text)
		return
	}
	allowOrigin(w, t.in)
	dialect.WriteError(w, t.in.URL.Path, max(t.Refusal.Status, http.StatusForbidden), text)
}
