package proxy

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"hamr/internal/access"
	"hamr/internal/command"
	"hamr/internal/command/syntax"
	"hamr/internal/memory"
)

// commands reports whether a request may have any. Else they are messages like any other.
func (p *Proxy) commands(r *http.Request) bool {
	return p.FrontEndCommands || !access.Who(r.Context()).FrontEnd()
}

// command answers a request whose newest message is for hamr, and reports whether it was.
func (t *turn) command(w http.ResponseWriter) bool {
	ctx, e, request := t.in.Context(), t.proxy.Engine, t.request
	if request.SideTask || t.declaredTask() || !t.proxy.commands(t.in) || t.unread != nil && request.Command == nil {
		return false
	}
	text, ours := "", request.Command != nil
	switch {
	case request.WarmUp:
	case request.Answered: // the client asks for more of the answer
		text = "\n\n" + syntax.Sign + "That was all."
	default:
		text, ours = command.Run(ctx, e, command.Request{
			Scope: t.who.Kept(), Caller: t.who, Mode: t.mode, Barred: cmp.Or(t.barred, t.unchecked),
			Chat: request.Chat, Command: request.Command, Historyless: request.Historyless(), Inspector: inspector(t.in, t.who.Scope),
		})
	}
	if !ours {
		return false
	}
	t.Turn = e.Skip(ctx, t.who.Kept(), "it is a chat command, which hamr answered itself")
	t.outcome = memory.Forwarded
	t.commit()
	t.answer(w, text)
	return true
}

// answer gives a text of hamr's as the model's reply.
func (t *turn) answer(w http.ResponseWriter, text string) {
	contentType, body := t.request.Answer(t.Receipt.ID, text, t.Receipt.Time)
	allowOrigin(w, t.in)
	w.Header().Set(receiptHeader, t.Receipt.ID)
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(http.StatusOK)
	_, _ = w.Write(body)
}

// inspector returns its address for a scope, which need not have come from the request's path.
func inspector(r *http.Request, scope memory.Scope) string {
	prefix, address := access.Who(r.Context()).Prefix, "http://"+cmp.Or(r.Host, "localhost")
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		address = "https://" + r.Host
	}
	if scope.User != memory.DefaultUser || strings.HasPrefix(prefix, "/u/") {
		address += "/u/" + url.PathEscape(scope.User)
	}
	if scope.Space != memory.DefaultSpace || strings.HasSuffix(prefix, "/s/"+memory.DefaultSpace) {
		address += "/s/" + url.PathEscape(scope.Space)
	}
	return address + "/hamr/"
}
