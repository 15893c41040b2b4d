package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"hamr/internal/access"
	"hamr/internal/clients"
	"hamr/internal/dialect"
	"hamr/internal/memory"
)

// read parses the request. It refuses only a mode that it does not know: a body
// that cannot be parsed is left ready to be forwarded.
func (t *turn) read(d *dialect.Dialect) *access.Refusal {
	t.mode = cmp.Or(memory.Mode(strings.ToLower(t.in.Header.Get(memoryHeader))), memory.ModeOn)
	if t.mode != memory.ModeOn && t.mode != memory.ModeRead && t.mode != memory.ModeOff { // a guess could store what was meant to be private
		return &access.Refusal{Status: http.StatusBadRequest, Message: memoryHeader + " must be on, read or off"}
	}
	t.request, t.unread = t.proxy.parse(t.in, d)
	if t.request.SideTask || t.declaredTask() {
		t.request.Unquote()
	}
	return nil
}

func (p *Proxy) parse(r *http.Request, d *dialect.Dialect) (*dialect.Request, error) {
	tooLarge := fmt.Errorf("the body is larger than %d MiB", memory.MaxBodyBytes>>20)
	if r.ContentLength > memory.MaxBodyBytes {
		return new(dialect.Request), tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, memory.MaxBodyBytes+1))
	r.Body = prepended(body, r.Body)
	switch {
	case err != nil:
		return new(dialect.Request), fmt.Errorf("read the body: %w", err)
	case len(body) > memory.MaxBodyBytes:
		return new(dialect.Request), tooLarge
	}
	parse := d.Read
	if p.commands(r) {
		parse = d.Sift
	}
	request, err := parse(body, p.Patterns)
	p.Upstream.Using(request.Model, r, body)
	return request, err
}

// enter settles whose memory and which conversation the turn belongs to, now that its body has had a say.
func (t *turn) enter() (refusal *access.Refusal) {
	t.addressed = access.Who(t.in.Context()).Space
	who, unknown := t.proxy.whose(t.in, t.request)
	t.in, refusal = access.Enter(t.proxy.Engine, t.in, who)
	if refusal != nil && refusal.Status == http.StatusForbidden {
		return refusal
	}
	if refusal != nil { // the store is failing: the chat goes on, and its commit asks for the membership again
		t.unchecked, t.request.Withheld = refusal, refusal.Message
	}
	t.who, t.barred = access.Who(t.in.Context()), cmp.Or(unknown, declined(t.in))
	if errors.Is(t.unread, dialect.ErrCompletion) {
		t.proxy.Engine.Bypassed(t.who.Kept(), t.in.URL.Path, t.client())
	}
	t.request.ReadOnly = t.who.ReadOnly != ""
	if t.request.ReadOnly && t.mode == memory.ModeOn {
		t.mode = memory.ModeRead
	}
	identify(t.in, t.request, t.mode)
	return nil
}

var (
	spaceTag = regexp.MustCompile(`\[(?i:hamr space):([^\]\n]*)\]`)
	readTag  = regexp.MustCompile(`\[(?i:hamr read):([^\]\n]*)\]`)
)

// whose completes a request's scope from its body. An error says why it may have no memory at all.
func (p *Proxy) whose(r *http.Request, request *dialect.Request) (access.Identity, error) {
	who := access.Who(r.Context())
	if who.Doubt != nil {
		p.Engine.Advise(who.Scope, "chats get no memory, because "+who.Doubt.Error())
		return who, who.Doubt
	}
	if !who.UserNamed && request.User != "" {
		who.User, who.UserNamed = access.NameFor(request.User), true
	}
	if !who.UserNamed && (clients.Shared(request.Client) || r.Header.Get(webUIChatHeader) != "") {
		p.Engine.Advise(who.Scope, cmp.Or(request.Client, "Open WebUI")+" does not say who is chatting, so all its accounts share one memory; "+
			"in Open WebUI set ENABLE_FORWARD_USER_INFO_HEADERS=true, and in LibreChat add the header X-Hamr-User: {{LIBRECHAT_USER_ID}}")
	}
	lists := who.Reads
	for _, tag := range readTag.FindAllStringSubmatch(request.System, -1) {
		lists = append(slices.Clip(lists), tag[1])
	}
	if reads, err := memory.ParseReads(strings.Join(lists, ",")); err != nil {
		p.Engine.Advise(who.Kept(), "a chat's [hamr read: @NAME] was passed over, because "+err.Error())
	} else {
		who.Reads = reads
	}
	tag := spaceTag.FindStringSubmatch(request.System)
	if who.SpaceNamed || tag == nil {
		return who, nil
	}
	scope, err := memory.NewScope(who.User, strings.TrimSpace(tag[1]))
	if err != nil {
		err = fmt.Errorf("in the system prompt's [hamr space: NAME], %w", err)
		p.Engine.Advise(who.Scope, "a chat got no memory, because "+err.Error())
		return who, err
	}
	who.Space = scope.Space
	return who, nil
}

const webUIChatHeader = "X-OpenWebUI-Chat-Id"

var errTask = errors.New("it is a side task, says " + taskHeader)

// declined says why the client wants no memory for a request, if it does not.
func declined(r *http.Request) error {
	switch task := r.Header.Get(taskHeader); {
	case task != "" && !strings.HasPrefix(task, "{{"): // an older Open WebUI leaves its placeholder unfilled
		return errTask
	case strings.HasPrefix(r.Header.Get(webUIChatHeader), "channel:"):
		return errors.New("others read the replies in a channel of Open WebUI")
	}
	return nil
}

// identify adds to a chat what its headers say about it.
func identify(r *http.Request, request *dialect.Request, mode memory.Mode) {
	webUI := r.Header.Get(webUIChatHeader)
	llama, _, _ := strings.Cut(r.Header.Get("X-Conversation-Id"), "::")
	ours := r.Header.Get(conversationHeader)
	request.Whole = ours == "" && (webUI != "" || llama != "")
	request.Conversation = cmp.Or(ours, webUI, llama, r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get("Session-Id"), r.Header.Get("Session_id"), request.Conversation)
	temporary := strings.HasPrefix(webUI, "temporary:") || strings.HasPrefix(webUI, "local:") || webUI == "local"
	request.Unrecorded = temporary || mode != memory.ModeOn
}

// client names the program that sent the request.
func (t *turn) client() string { return clients.Name(t.in.Header, t.request.Client) }
