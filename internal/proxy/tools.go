package proxy

import (
	"context"
	"io"
	"net/http"

	"hamr/internal/dialect"
	"hamr/internal/mcp"
	"hamr/internal/memory"
	"hamr/internal/tools"
	"hamr/internal/upstream"
)

// tooling is the transport of a turn whose model is offered hamr's tools. It
// runs their calls, and answers with one reply for all the rounds.
type tooling struct {
	*tools.Set
	turn   *turn
	next   http.RoundTripper
	tokens int // that the tools add to the prompt; 0 once they are withdrawn
}

// offer gives a turn its tools, if it is to have any, and counts them into its prompt.
func (t *turn) offer(ctx context.Context, scope memory.Scope, window int) {
	p, request := t.proxy, t.request
	if !p.Tools || request.Withheld != "" || !request.TakesTools() || !p.Upstream.TakesTools(ctx, request.Model, t.header) {
		return
	}
	set := tools.New(mcp.Agent{Engine: p.Engine, Scope: scope, Options: p.Agents}, request.ToolNames(), request.Unrecorded)
	tokens := request.ToolTokens(set.Offered)
	if window > 0 && tokens > window/3 {
		p.Engine.Advise(scope, "a model got no tools, because they would take over a third of its window; load it with a larger context")
		return
	}
	t.tools = &tooling{set, t, p.Upstream, tokens}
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
	rounds := &rounds{tooling: o, request: r, body: string(body)}
	reply, err := rounds.send(dialect.Offering(rounds.body, o.Offered))
	if err != nil {
		return nil, err
	}
	if reply.StatusCode == http.StatusOK {
		return rounds.follow(reply)
	}
	blames, always := upstream.BlamesTools(reply.StatusCode, peek(reply))
	if !blames {
		return reply, nil
	}
	reply.Body.Close()
	o.withdraw()
	if reply, err = rounds.send(rounds.body); err == nil && reply.StatusCode == http.StatusOK && always {
		o.turn.proxy.Upstream.RefusedTools(o.turn.request.Model)
	}
	return reply, err
}
