package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// hook is a scripted one, which keeps the newest call of each event.
type hook struct {
	*httptest.Server
	calls, scripts sync.Map
}

func newHook(t *testing.T) *hook {
	h := new(hook)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		event := gjson.GetBytes(body, "event").Str
		h.calls.Store(event, Received{Request: r, Body: string(body)})
		switch script, _ := h.scripts.Load(event); script := script.(type) {
		case string:
			fmt.Fprint(w, script)
		case M:
			fmt.Fprint(w, JSON(script))
		case int:
			w.Header().Set("Location", h.URL)
			w.WriteHeader(script)
		case silence:
			<-r.Context().Done()
		}
	}))
	t.Cleanup(h.Close)
	return h
}

type silence struct{}

// answers takes for each event a body, an object, a status, silence, or nil.
func (h *hook) answers(before, after any) {
	h.scripts.Store("before", before)
	h.scripts.Store("after", after)
}

func (h *hook) got(event string) Received {
	call, _ := h.calls.LoadAndDelete(event)
	received, _ := call.(Received)
	return received
}

// hooked waits long, so that a busy machine fails no call.
func hooked(t *testing.T) (*Home, *hook, *Server, *Upstream) {
	t.Parallel()
	home, h, up := NewHome(t), newHook(t), NewUpstream(t)
	return home, h, home.Serve(up.URL, "--hook", h.URL, "--hook-timeout", "1m"), up
}

func TestHooksInEveryDialect(t *testing.T) {
	_, h, s, up := hooked(t)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		a := &app{Talk: named(s.As(t, user).Talk(up, d, stream), "c1")}
		h.answers(M{"context": "It rains.\nTake a coat."}, M{"violation": "too curt", "feedback": "Say more."})
		Contains(t, a.says("Shall I go out? My password is hunter2-Xq81", "No."), `- It rains.\n- Take a coat.`)
		receipt, before := a.last.Header.Get("X-Hamr-Receipt"), a.Sent()
		call := h.got("after").Body
		Equal(t, gjson.Get(call, "[user,space,conversation,model,recorded,reply,receipt]").Raw, JSON([]any{user, "main", "c1", "m", true, "No.", receipt}))
		Contains(t, gjson.Get(call, "message").Str, "Shall I go out?")
		Lacks(t, call+h.got("before").Body, "hunter2", "It rains")
		Equal(t, a.Get("/hamr/v1/violations").Get("violations.0.[kind,action,text,receipt]").Raw, JSON([]string{"hook", "reminded", "too curt", receipt}))

		h.answers(M{"context": "It rains.\nTake a coat."}, nil)
		sent := a.says("Why not?", "Because it is wet.")
		Contains(t, sent, "- Say more.")
		Equal(t, strings.Count(sent, "It rains."), 1)
		Equal(t, a.Extends(before), true)

		h.answers(M{"answer": "Ask a person."}, nil)
		a.tells("May I sue?", "Ask a person.")
		h.answers(M{"refuse": "no law here"}, nil)
		chats := up.Chats.Load()
		refused := a.Do("POST", d.Path, d.Request("m", stream, "May I sue them?"))
		Equal(t, refused.Status, 403)
		Contains(t, refused.Get("error").Raw, "no law here")
		Equal(t, up.Chats.Load(), chats)
		Equal(t, a.Receipt(refused.Header).Get("violations.0.action").Str, "refused")
		Lacks(t, a.Transcript(), "sue")
	})
}

func TestASilentHookChangesNothing(t *testing.T) {
	_, h, s, up := hooked(t)
	c := s.Talk(up, Dialects[0], true)
	Equal(t, c.Unchanged(Said("user", "Hello there.")).Get("hooks.#.event").Raw, `["before","after"]`)
	h.got("before")
	c.With("X-Hamr-Task", "title").Chat("Name this chat.")
	c.Chat("hamr: help")
	Equal(t, h.got("before").Body, "")
}

func TestHooksWordsAreErased(t *testing.T) {
	home, h, s, up := hooked(t)
	echo := func(word string) {
		h.answers(M{"context": "context " + word}, M{"violation": "violation " + word, "feedback": "feedback " + word})
	}
	for mode, header := range map[string][2]string{
		"off": {"X-Hamr-Memory", "off"}, "read": {"X-Hamr-Memory", "read"}, "temporary": {"X-OpenWebUI-Chat-Id", "local:1"}, "switched": {"X-Any", "1"},
	} {
		a := &app{Talk: s.As(t, mode).With(header[0], header[1]).Talk(up, Dialects[0], true)}
		if echo("quokka"); mode == "switched" {
			a.tells("hamr: off")
		}
		Contains(t, a.says("A quokka bit me.", "Ouch."), "context quokka")
		Equal(t, gjson.Get(h.got("after").Body, "[recorded,message]").Raw, `[false,"A quokka bit me."]`)
		Equal(t, logged(a.Client, "action"), `["logged"]`)
	}
	up.Does(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	s.Do("POST", "/api/chat", Dialects[0].Request("m", true, "A quokka bit me."))
	home.Erased("quokka")

	a := &app{Talk: s.Talk(up, Dialects[0], true)}
	echo("wombat")
	a.says("A wombat bit me.", "Ouch.")
	echo("wombat again") // made from the history
	Contains(t, a.says("It hurts.", "Poor you."), "feedback wombat")
	h.answers(nil, nil)
	Contains(t, a.givenFor("Still does.", "Rest."), "feedback wombat again")
	a.Forget(M{"ids": []string{a.IDOf("message", "wombat")}})
	home.Erased("wombat")
}

func TestHooksThatFail(t *testing.T) {
	t.Parallel()
	home, h, up := NewHome(t), newHook(t), NewUpstream(t)
	address := strings.Replace(h.URL, "//", "//ann:s3cret@", 1) + "/t0ken?key=a,s3cret"
	open := home.Serve(up.URL, "--hook", address, "--hook-timeout", "1m")
	closed := home.Serve(up.URL, "--hook", newHook(t).URL, "--hook", address+"#fail=closed", "--hook-timeout", "1m")
	request, faults := Dialects[0].Request("m", true, "Hello there."), map[string]any{
		"status 500": 500, "status 307": 307, "not a JSON object": "[1]", "field other than": M{"refused": "x"}, "wrong type": M{"bans": "x"},
		"longer than 4000": M{"context": strings.Repeat("x", 4001)}, "64 KiB": strings.Repeat(" ", 70000),
		"pattern 1": M{"bans": []string{"x"}, "patterns": []string{"("}}, "-100 to 100": M{"bias": M{"a": 101}},
	}
	for why, fault := range faults {
		h.answers(fault, fault)
		Contains(t, open.Talk(up, Dialects[0], true).Unchanged(Said("user", "Hello.")).Get("hooks.1.error").Str, why)
		refused := closed.Do("POST", "/api/chat", request)
		Equal(t, refused.Status, 503)
		Contains(t, refused.Get("error").Str, "hook 2", why)
	}
	call := h.got("before")
	_, password, _ := call.BasicAuth()
	Equal(t, password+" "+call.URL.RequestURI(), "s3cret /t0ken?key=a,s3cret")
	Equal(t, open.Status("failures.hooks").Int(), int64(2*len(faults)))
	Equal(t, logged(open.Client, "kind"), `[]`)

	h.answers(nil, 500)
	Equal(t, closed.Receipt(closed.Post("/api/chat", request).Header).Get("outcome").Str, "complete")
	Contains(t, logged(closed.Client, "text"), "went unchecked")

	h.answers(silence{}, silence{})
	hasty := home.Serve(up.URL, "--hook", address+"#timeout=50ms")
	Contains(t, hasty.Receipt(hasty.Post("/api/chat", request).Header).Get("hooks.0.error").Str, "within 50ms")
	h.Close()
	gone := closed.Do("POST", "/api/chat", request)
	Contains(t, gone.Body, "could not be reached")

	printed := open.Log() + closed.Log() + gone.Body + closed.Get("/hamr/v1/receipts").Body
	for bad, says := range map[string]string{address + "#fail=ajar": "open or closed", "ftp://ann:s3cret@localhost": "http or https", address + "#timeout=0": "timeout"} {
		out := home.Fail("serve", "--listen", "127.0.0.1:0", "--upstream", up.URL, "--hook", bad)
		Contains(t, out, says)
		printed += out
	}
	Lacks(t, printed, "s3cret", "t0ken")
}

func TestTheExampleHook(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	example := exec.CommandContext(t.Context(), "python3", "../../examples/hook.py", "0")
	out, err := example.StdoutPipe()
	Must(t, err)
	Must(t, example.Start())
	t.Cleanup(func() { _ = example.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	Must(t, err)

	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL, "--hook", strings.TrimSpace(address)+"#fail=closed&timeout=1m")
	a := &app{Talk: s.Talk(up, Dialects[0], true)}
	Contains(t, a.says("Is the lamp dear?", "You can have 20% off."), "open from 9 to 17")
	Equal(t, logged(a.Client, "text"), `["offered a discount"]`)
	Contains(t, a.says("Will it last?", "It is well made. That is guaranteed."), "Offer no discounts.")
	Lacks(t, a.Dialect.Text(a.last.Body), "guaranteed")
	Contains(t, logged(a.Client, "kind"), "ban")
	a.tells("What is the staff discount?", "at the counter")
	a.AddRule("ban", "counter")
	a.tells("And the staff discount now?", "…")
}
