package proxy

import (
	"cmp"
	"errors"
	"net/http"

	"hamr/internal/access"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// chat serves one turn.
func (p *Proxy) chat(w http.ResponseWriter, r *http.Request, d *dialect.Dialect) {
	t := &turn{proxy: p, in: r, outcome: memory.Cancelled}
	if refused(w, r, t.read(d)) || refused(w, r, t.enter()) {
		return
	}
	if t.command(w) {
		return
	}
	if refused(w, r, t.charge()) {
		return
	}
	t.recall()
	t.patch()
	defer t.end() // a broken stream ends in a panic
	t.relay(w)    // which commits before it lets the reply's end go
}

// turn is a chat request on its way through the proxy. Each step fills in its part.
type turn struct {
	proxy *Proxy
	in    *http.Request

	// By read.
	request *dialect.Request // as much as could be read
	unread  error            // why that is no message to remember or recall for
	mode    memory.Mode

	// By enter.
	who       access.Identity
	addressed string // the space that the path or the headers name, which the prompt may have replaced
	barred    error  // why the chat may have no memory
	unchecked error  // why the store could not confirm its scope

	// By recall.
	*engine.Turn
	threaded bool     // it has a place in a conversation, and the engine has all of its chat
	reviewed bool     // its reply is collected, to be stored or for rules and hooks to read
	tools    *tooling // nil if the model is offered none

	// By relay.
	censor    *censor // nil without bans and bias
	reply     *dialect.Reply
	outcome   memory.Outcome // if the turn were to end now
	committed bool
}

// charge counts the turn against its user's limits, or refuses it.
func (t *turn) charge() *access.Refusal {
	r := t.request
	if t.barred != nil || t.unread != nil || r.Unrecorded || r.WarmUp || r.Commands.Off {
		return t.who.Admit(t.in.Context(), access.Computes, 0)
	}
	return t.who.Admit(t.in.Context(), access.Stores, len(r.Typed()))
}

// recall opens the turn in the engine, which gives it its blocks, its bans and its receipt.
func (t *turn) recall() {
	ctx, e, scope := t.in.Context(), t.proxy.Engine, t.who.Kept()
	switch why := cmp.Or(t.barred, t.unread); {
	case t.request.SideTask && t.who.Admin(), t.declaredTask() && t.who.NamesUsers(): // anyone can type what looks like one
		t.Turn = e.Skip(ctx, scope, why.Error())
	case why != nil:
		t.Turn = e.Pass(ctx, scope, t.request.Chat, why.Error())
		t.reviewed = t.request.Model != ""
	default:
		t.prepare()
		t.Turn, t.threaded = e.Begin(ctx, scope, t.request.Chat), true
		if t.Off() {
			t.tools.withdraw()
		}
	}
	if t.who.Space != t.addressed && !t.who.Admin() { // a prompt is no way around a ban
		e.AddBans(ctx, t.Turn, memory.Scope{User: t.who.User, Space: t.addressed}.Kept())
	}
	t.reviewed = t.threaded || t.reviewed && t.Governed()
}

// prepare tells the chat whether its model may have memory, and how much room there is for it.
func (t *turn) prepare() {
	p, request := t.proxy, t.request
	if t.mode == memory.ModeOff {
		request.Withheld = memoryHeader + " is off"
		return
	}
	model := p.Upstream.Model(t.in.Context(), request.Model, t.in.Header)
	if model.Remote && !p.Cloud {
		request.Withheld = "the model runs in the cloud; to send it memories, use --cloud"
	}
	model.Window = cmp.Or(request.Window, p.Context, model.Window)
	t.offerTools(model.Window)
	request.Room = p.roomFor(request, model)
}

// remembers reports whether the turn's model was to be given memory.
func (t *turn) remembers() bool { return t.threaded && t.request.Withheld == "" }

// declaredTask reports whether the client says that the request is a side task.
func (t *turn) declaredTask() bool { return errors.Is(declined(t.in), errTask) }

// patch puts the blocks into the request. One without memory and rules keeps its headers too.
func (t *turn) patch() {
	recalled := t.threaded && t.mode != memory.ModeOff
	if body, changed := t.request.Sifted(); recalled || len(t.Blocks) > 0 {
		setBody(t.in, t.request.With(t.Blocks, t.Folded()))
	} else if changed {
		setBody(t.in, body)
	}
	if recalled || t.Governed() {
		t.in.Header.Del("Accept-Encoding") // the reply must be readable
	}
}

// commit stores the turn as it stands, once.
func (t *turn) commit() {
	if t.committed {
		return
	}
	t.committed = true
	text := ""
	if t.reply != nil {
		text = t.reply.Text()
	}
	t.tools.explain(&t.Receipt)
	if len(t.Receipt.Calls) > 0 && t.outcome != memory.Complete {
		t.outcome = memory.Partial // the message is stored, since forgetting finds through it what the calls have stored
	}
	t.Receipt.Client, t.Receipt.Window = t.client(), t.request.Room.Window // only now, since a refold resets the receipt
	t.Censored(t.censor.violations())
	t.proxy.Engine.Finish(t.Turn, t.outcome, text)
}

// end commits a turn that did not get that far, and learns about the model from one that did.
func (t *turn) end() {
	t.commit()
	if t.outcome != memory.Complete || !t.remembers() {
		return
	}
	t.proxy.tokenizers.learn(t.request, t.Turn, t.reply.PromptTokens())
	if t.request.Window == 0 {
		t.proxy.Upstream.Answered(t.request.Model, t.in.Header)
	}
}
