package proxy

import (
	"bytes"
	"cmp"
	"io"
	"net/http"

	"hamr/internal/ban"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// turn follows a chat request's reply, and finishes the turn before the client
// can see the reply end.
type turn struct {
	*engine.Turn
	io.ReadCloser // the reply's body
	proxy         *Proxy
	header        http.Header      // the client's
	request       *dialect.Request // nil if it gets no memory and leaves none
	tools         *tooling         // nil if the model is offered none
	watched       *dialect.Request // in its place, if rules or hooks are to read the reply all the same
	censor        *censor          // nil without bans and bias
	reply         *dialect.Reply
	outcome       memory.Outcome // if the turn were to end now
	finished      bool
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
		t.censor = newCensor(t, transport, t.Bans, t.Bias)
		transport = t.censor
	}
	for refolds := 0; ; {
		reply, err := transport.RoundTrip(r)
		if err != nil || reply.StatusCode < http.StatusBadRequest || t.request == nil || t.request.Withheld != "" {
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

// peek returns the start of an error's body, and leaves it to be read.
func peek(reply *http.Response) []byte {
	head, _ := io.ReadAll(io.LimitReader(reply.Body, 16<<10)) // the client meets any error itself
	reply.Body = prepended(head, reply.Body)
	return head
}

// prepended returns a body with what was read of it put back.
func prepended(read []byte, body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(read), body), body}
}

func (t *turn) watch(reply *http.Response) {
	switch {
	case reply.StatusCode != http.StatusOK:
		t.outcome = memory.Refused
	case t.request == nil && t.watched == nil:
		t.outcome = memory.Forwarded
	default:
		t.outcome, t.reply = memory.Partial, cmp.Or(t.request, t.watched).Reply(reply.Header.Get("Content-Type"))
		if t.ReadCloser, reply.Body = reply.Body, t; t.request != nil {
			t.proxy.Upstream.Chatted(t.request.Model)
		}
	}
}

// refuse answers in the upstream's place, as a hook wants.
func (t *turn) refuse(w http.ResponseWriter, r *http.Request, request *dialect.Request) {
	t.outcome = memory.Refused
	t.tools.withdraw()
	t.finish()
	bans, _ := ban.New(t.Bans) // each was checked when it was set
	filter := bans.Filter("")
	filter.Add(t.Refusal.Text)
	text := filter.Flush()
	if t.Refusal.Status == http.StatusOK && len(request.Messages) > 0 {
		answer(w, r, request, t.Turn, text)
		return
	}
	allowOrigin(w, r)
	dialect.WriteError(w, r.URL.Path, max(t.Refusal.Status, http.StatusForbidden), text)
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
	if t.tools.explain(&t.Receipt); len(t.Receipt.Calls) > 0 && t.outcome != memory.Complete {
		t.outcome = memory.Partial // the message is stored, since forgetting finds through it what the calls have stored
	}
	t.Censored(t.censor.violations())
	t.proxy.Engine.Finish(t.Turn, t.outcome, text)
}

// end finishes the turn, and learns from its reply about the model.
func (t *turn) end() {
	if t.finish(); t.outcome != memory.Complete || t.request == nil || t.request.Withheld != "" {
		return
	}
	t.proxy.tokenizers.learn(t.request, t.Turn, t.reply.PromptTokens())
	if t.request.Window == 0 {
		t.proxy.Upstream.Answered(t.request.Model, t.header)
	}
}
