package proxy

import (
	"cmp"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"hamr/internal/dialect"
	"hamr/internal/mcp"
	"hamr/internal/memory"
	"hamr/internal/tools"
	"hamr/internal/upstream"
)

const (
	maxRounds = 3 // of calls; one more follows, without hamr's tools
	maxCalls  = 8 // in a round
	// A result has between so many bytes, as the window allows.
	leastResult, mostResult = 400, 4000
)

// tooling is the transport of a turn whose model is offered hamr's tools. It
// runs their calls, and answers with one reply for all the rounds.
type tooling struct {
	*tools.Set
	turn   *turn
	next   http.RoundTripper
	tokens int    // that the tools add to the prompt; 0 once they are withdrawn
	latest string // the body of the latest round after the first, without hamr's tools
}

// offerTools gives a turn its tools, if it is to have any, and counts them into its prompt.
func (t *turn) offerTools(window int) {
	p, request, scope := t.proxy, t.request, t.who.Kept()
	if !p.Tools || request.Withheld != "" || !request.TakesTools() || !p.Upstream.TakesTools(t.in.Context(), request.Model, t.in.Header) {
		return
	}
	set := tools.New(mcp.Agent{Engine: p.Engine, Scope: scope, Options: p.Agents, Caller: &t.who, InChat: true}, request.ToolNames(), request.Unrecorded)
	tokens := request.ToolTokens(set.Offered)
	if window > 0 && tokens > window/3 {
		p.Engine.Advise(scope, "a model got no tools, because they would take over a third of its window; load it with a larger context")
		return
	}
	t.tools = &tooling{Set: set, turn: t, next: p.Upstream, tokens: tokens}
	request.Prompt, request.Fixed = request.Prompt+tokens, request.Fixed+tokens
}

// withdraw takes the tools out of the turn, and reports whether it had any.
func (o *tooling) withdraw() bool {
	if o == nil || o.tokens == 0 {
		return false
	}
	request := o.turn.request
	request.Prompt, request.Fixed, o.tokens = request.Prompt-o.tokens, request.Fixed-o.tokens, 0
	return true
}

// explain records the calls in a receipt.
func (o *tooling) explain(receipt *memory.Receipt) {
	if o != nil {
		receipt.ToolTokens, receipt.Calls, receipt.Quoted = o.tokens, o.Calls, append(receipt.Quoted, o.Quoted...)
	}
}

func (o *tooling) RoundTrip(r *http.Request) (*http.Response, error) {
	if o.tokens == 0 {
		return o.next.RoundTrip(r)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	reply, err := send(o.next, r, dialect.Offering(string(body), o.Offered))
	if err != nil {
		return nil, err
	}
	if reply.StatusCode == http.StatusOK {
		rounds := &toolRounds{tooling: o, request: r, body: string(body)}
		rounds.Splice = o.turn.request.Splice(reply.Header.Get("Content-Type"), rounds.run)
		return follow(r.Context(), rounds, reply)
	}
	blames, always := upstream.BlamesTools(reply.StatusCode, peek(reply))
	if !blames {
		return reply, nil
	}
	reply.Body.Close()
	o.withdraw()
	reply, err = send(o.next, r, string(body))
	if err == nil && reply.StatusCode == http.StatusOK && always {
		o.turn.proxy.Upstream.RefusedTools(o.turn.request.Model)
	}
	return reply, err
}

// toolRounds is the course of one request's rounds of tools.
type toolRounds struct {
	*tooling
	*dialect.Splice
	request *http.Request
	body    string // without hamr's tools
	ran     int    // rounds of calls
	results int    // their bytes
}

func (r *toolRounds) run(calls []*dialect.Call) (results []string) {
	ctx := r.request.Context()
	if r.ran == maxRounds || ctx.Err() != nil {
		return nil
	}
	r.ran++
	for i, c := range calls {
		result := fmt.Sprintf("Error: only %d calls are run at a time", maxCalls)
		if i < maxCalls {
			result = r.Run(ctx, r.turn.Turn, c.Name, c.Arguments, r.room())
		}
		results, r.results = append(results, result), r.results+len(result)
	}
	if r.ran == maxRounds {
		results[len(results)-1] += "\n\nNow answer the user, in plain words."
	}
	return results
}

// room returns the bytes that a result may have: half of what the window has left, at three to a token.
func (r *toolRounds) room() int {
	room := r.turn.request.Room
	if room.Window == 0 {
		return mostResult
	}
	return min(max((3*(room.Free-r.turn.Added())-r.results)/2, leastResult), mostResult)
}

// Abandoned is false, since a round's usage comes at its end.
func (*toolRounds) Abandoned() bool { return false }

func (r *toolRounds) advance() (*http.Response, string, error) {
	body, err := r.Next(r.body)
	if body == "" {
		return nil, "", err
	}
	r.latest = body
	if r.ran < maxRounds { // Ollama ignores tool_choice, so only their absence ends the calls
		body = dialect.Offering(body, r.Offered)
	}
	reply, err := send(r.next, r.request, body)
	if err != nil {
		return nil, "", r.turn.proxy.Upstream.Unreachable(err)
	}
	if reply.StatusCode == http.StatusOK || !r.Streamed() {
		return reply, "", nil
	}
	defer reply.Body.Close()
	head := peek(reply)
	cause := gjson.GetBytes(head, "error")
	return nil, "", fmt.Errorf("after a round of tools, the upstream answered %d: %.500s", reply.StatusCode, cmp.Or(cause.Get("message").Str, cause.Str, string(head)))
}
