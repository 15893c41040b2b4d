package proxy

import (
	"bytes"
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
	"hamr/internal/command"
	"hamr/internal/dialect"
	"hamr/internal/memory"
	"hamr/internal/upstream"
)

// chat serves a request on a chat route.
func (p *Proxy) chat(w http.ResponseWriter, r *http.Request, d *dialect.Dialect) {
	mode := strings.ToLower(cmp.Or(r.Header.Get(memoryHeader), "on"))
	if mode != "on" && mode != "read" && mode != "off" { // a guess could store what was meant to be private
		dialect.WriteError(w, r.URL.Path, http.StatusBadRequest, memoryHeader+" must be on, read or off")
		return
	}
	request, unread := p.read(r, d)
	named := access.Who(r.Context()).Space
	who, unknown := p.whose(r, request)
	r, refusal := access.Enter(p.Engine, r, who)
	if refusal != nil && refusal.Status == http.StatusForbidden {
		Refuse(w, r, refusal)
		return
	}
	var unchecked error
	if refusal != nil { // the store is failing: the chat goes on, and its commit asks for the membership again
		unchecked, request.Withheld = refusal, refusal.Message
	}
	who, scope := access.Who(r.Context()), access.Scope(r.Context())
	if errors.Is(unread, dialect.ErrCompletion) {
		p.Engine.Bypassed(scope, r.URL.Path)
	}
	if request.ReadOnly = who.ReadOnly != ""; request.ReadOnly && mode == "on" {
		mode = "read"
	}
	identify(r, request, mode)
	barred := cmp.Or(unknown, declined(r))
	declared := errors.Is(declined(r), errTask)
	if request.SideTask || declared {
		request.Unquote()
	} else if p.commands(r) && (unread == nil || request.Command != nil) &&
		p.command(w, r, request, command.Request{Scope: scope, Caller: who, Mode: mode, Barred: cmp.Or(barred, unchecked)}) {
		return
	}
	need, bytes := access.Computes, 0
	if cmp.Or(barred, unread) == nil && !request.Unrecorded && !request.WarmUp && !request.Commands.Off {
		need, bytes = access.Stores, len(request.Typed())
	}
	if !admitted(w, r, who, need, bytes) {
		return
	}
	if body, changed := request.Sifted(); changed {
		setBody(r, body)
	}
	t := &turn{proxy: p, outcome: memory.Cancelled, header: r.Header}
	switch err := cmp.Or(barred, unread); {
	case request.SideTask && who.Admin(), declared && who.NamesUsers(): // anyone can type what looks like one
		t.Turn = p.Engine.Skip(r.Context(), scope, err.Error())
	case err != nil:
		if t.Turn = p.Engine.Pass(r.Context(), scope, request.Chat, err.Error()); request.Model != "" {
			t.watched = request
		}
	case mode == "off":
		request.Withheld = memoryHeader + " is off"
		if t.request, t.Turn = request, p.Engine.Begin(r.Context(), scope, request.Chat); len(t.Blocks) > 0 {
			setBody(r, request.With(t.Blocks, 0))
		}
	default:
		model := p.describe(r, request)
		t.request = request
		t.offer(r.Context(), who, scope, model.Window)
		request.Room = p.roomFor(request, model)
		if t.Turn = p.Engine.Begin(r.Context(), scope, request.Chat); t.Off() {
			t.tools.withdraw()
		}
		setBody(r, request.With(t.Blocks, t.Folded()))
		r.Header.Del("Accept-Encoding") // the reply must be readable
	}
	if who.Space != named && !who.Admin() { // the prompt chose the space
		p.Engine.AddBans(r.Context(), t.Turn, memory.Scope{User: who.User, Space: named}.Kept())
	}
	if t.Governed() {
		r.Header.Del("Accept-Encoding")
	} else {
		t.watched = nil
	}
	defer t.end() // a broken stream ends in a panic
	w.Header().Set(receiptHeader, t.Receipt.ID)
	if t.Refusal != nil {
		t.refuse(w, r, request)
		return
	}
	p.forward(w, r, t)
}

// read parses a chat request. If it cannot, it leaves the body ready to be forwarded.
func (p *Proxy) read(r *http.Request, d *dialect.Dialect) (*dialect.Request, error) {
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

func setBody(r *http.Request, body []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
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
func identify(r *http.Request, request *dialect.Request, mode string) {
	webUI := r.Header.Get(webUIChatHeader)
	llama, _, _ := strings.Cut(r.Header.Get("X-Conversation-Id"), "::")
	ours := r.Header.Get(conversationHeader)
	request.Whole = ours == "" && (webUI != "" || llama != "")
	request.Conversation = cmp.Or(ours, webUI, llama, r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get("Session-Id"), r.Header.Get("Session_id"), request.Conversation)
	temporary := strings.HasPrefix(webUI, "temporary:") || strings.HasPrefix(webUI, "local:") || webUI == "local"
	request.Unrecorded = temporary || mode != "on"
}

// describe returns what is known of a chat's model, and withholds memory from one in the cloud.
func (p *Proxy) describe(r *http.Request, request *dialect.Request) upstream.Model {
	model := p.Upstream.Model(r.Context(), request.Model, r.Header)
	if model.Remote && !p.Cloud {
		request.Withheld = "the model runs in the cloud; to send it memories, use --cloud"
	}
	model.Window = cmp.Or(request.Window, p.Context, model.Window)
	return model
}
