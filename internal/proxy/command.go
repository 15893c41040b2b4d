package proxy

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"hamr/internal/access"
	"hamr/internal/command"
	"hamr/internal/command/syntax"
	"hamr/internal/dialect"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// commands reports whether a request may have any. Else they are messages like any other.
func (p *Proxy) commands(r *http.Request) bool {
	return p.FrontEndCommands || !access.Who(r.Context()).FrontEnd()
}

// command answers a request whose newest message is for hamr, and reports whether it was.
func (p *Proxy) command(w http.ResponseWriter, r *http.Request, request *dialect.Request, c command.Request) bool {
	c.Chat, c.Command, c.Historyless, c.Inspector = request.Chat, request.Command, request.Historyless(), inspector(r, c.Caller.Scope)
	text, ours := "", request.Command != nil
	switch {
	case request.WarmUp:
	case request.Answered: // the client asks for more of the answer
		text = "\n\n" + syntax.Sign + "That was all."
	default:
		text, ours = command.Run(r.Context(), p.Engine, c)
	}
	if !ours {
		return false
	}
	t := p.Engine.Skip(r.Context(), c.Scope, "it is a chat command, which hamr answered itself")
	p.Engine.Finish(t, memory.Forwarded, "")
	answer(w, r, request, t, text)
	return true
}

// answer gives a text of hamr's as the model's reply.
func answer(w http.ResponseWriter, r *http.Request, request *dialect.Request, t *engine.Turn, text string) {
	contentType, body := request.Answer(t.Receipt.ID, text, t.Receipt.Time)
	allowOrigin(w, r)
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
