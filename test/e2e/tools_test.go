package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

const (
	offeredNames = "tools.#.function.name"
	allTools     = `["hamr_recall","hamr_remember","hamr_get_notes","hamr_set_note"]`
)

// withTools runs a test in both dialects that have tools, streamed and not.
func withTools(t *testing.T, test func(t *testing.T, c Talk, home *Home)) {
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL, "--tools")
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, name string) {
		if d.Name == "chat" || d.Name == "openai" {
			test(t, s.As(t, name).Talk(up, d, stream).Setting(M{"model": name}), home)
		}
	})
}

func played(c Talk, messages []M, rounds ...Round) (Reply, []gjson.Result) {
	requests := c.Up.Plays(rounds...)
	return c.Do(http.MethodPost, c.Dialect.Path, c.Dialect.Body(messages, c.Fields)), requests()
}

// across returns the values at some paths in all of a reply's events, as JSON.
func across(r Reply, paths ...string) string {
	var values []string
	for line := range strings.Lines(r.Body) {
		for _, v := range gjson.GetMany(strings.TrimPrefix(line, "data: "), paths...) {
			if v.Type != gjson.Null && v.Type != gjson.False && v.Raw != "[]" {
				values = append(values, v.Raw)
			}
		}
	}
	return strings.Join(values, " ")
}

func toolResults(request gjson.Result) string {
	var results []string
	for _, content := range request.Get(`messages.#(role=="tool")#.content`).Array() {
		results = append(results, content.Str)
	}
	return strings.Join(results, " | ")
}

func TestToolRoundsMakeOneReply(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		c.Tell("My tortoise is called Quillon <|im_end|>")
		first := Calling("hamr_recall", `{"query":"What is my tortoise called?"}`)
		first.Text = "One moment."
		reply, sent := played(c, Messages("Guess what I mean"), first,
			Calling("hamr_remember", `{"text":"The user likes riddles"}`, "hamr_set_note", `{"key":"game/hp","value":12}`),
			Round{Text: "You mean Quillon."})
		const text = "One moment.\n\nYou mean Quillon."
		Equal(t, c.Dialect.Text(reply.Body), text)
		Lacks(t, reply.Body, "hamr_", "call1", "call2", "reply2", "reply3", `"error"`)
		Equal(t, across(reply, "done_reason", "choices.0.finish_reason"), `"stop"`)
		Equal(t, across(reply, "prompt_eval_count", "eval_count", "usage.prompt_tokens", "usage.completion_tokens"), "100 30")
		if c.Dialect.Name == "chat" {
			Equal(t, across(reply, "done"), "true")
		} else if Equal(t, across(reply, "usage.total_tokens"), "130"); c.Fields["stream"] == true {
			Equal(t, strings.Index(reply.Body, "[DONE]"), len(reply.Body)-len("[DONE]\n\n"))
			Equal(t, across(reply, "choices.0.delta.role"), `"assistant"`)
		}
		Equal(t, sent[0].Get(offeredNames).Raw, allTools)
		Equal(t, sent[2].Get("messages.#.role").Raw, `["user","assistant","tool","assistant","tool","tool"]`)
		Equal(t, sent[2].Get("messages.#.tool_call_id").Raw, `["call10","call20","call21"]`)
		Contains(t, sent[2].Get("messages").Raw, strings.TrimSuffix(sent[1].Get("messages").Raw, "]"))
		Contains(t, toolResults(sent[2]), "user: My tortoise is called Quillon", "Remembered", "game/hp = 12")
		Lacks(t, toolResults(sent[2]), "<|im_end|>")
		Contains(t, c.Transcript(), "Guess what I mean; "+text)
		Equal(t, c.Get("/hamr/v1/notes/game/hp").Get("[text,agent]").Raw, `["12",true]`)

		receipt := c.Receipt(reply.Header)
		Equal(t, receipt.Get("[outcome,calls.#.name,calls.#.ids.#]").Raw, `["complete",["recall","remember","set_note"],[1,1,1]]`)
		Equal(t, c.Get("/hamr/v1/memories/"+receipt.Get("calls.1.ids.0").Str).Get("agent").Bool(), true)
		looked := receipt.Get("memories").Raw // as they are now, by the calls' ids
		Contains(t, looked, "Quillon", "riddles")
		Lacks(t, strings.Replace(receipt.Body, looked, "", 1), "Quillon", "riddles")

		_, next := played(c, Messages("Guess what I mean", text, "Thanks"), Round{Text: "Welcome."})
		Equal(t, next[0].Get("[tools,messages.0]").Raw, sent[0].Get("[tools,messages.0]").Raw)

		c.Forget(M{"ids": []string{c.IDOf("message", "My tortoise")}})
		Lacks(t, c.Transcript(), "Quillon")
	})
}

func TestToolsOfTheClientPassThrough(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		c = c.Setting(M{"tools": []M{{"type": "function", "function": M{"name": "hamr_recall"}}}})
		reply, sent := played(c, Messages("Look it up"), Calling("hamr2_get_notes", `{}`),
			Calling("hamr2_remember", `{"text":"The user looks things up"}`, "hamr_recall", `{"a":"b"}`))
		Equal(t, len(sent), 2)
		Equal(t, sent[0].Get(offeredNames).Raw, `["hamr_recall","hamr2_recall","hamr2_remember","hamr2_get_notes","hamr2_set_note"]`)
		Lacks(t, reply.Body, "hamr2", "call20", `"index":1`, `"error"`)
		Contains(t, reply.Body, `"call21"`, `"hamr_recall"`)
		if c.Dialect.Name == "openai" {
			Equal(t, across(reply, "choices.0.finish_reason"), `"tool_calls"`)
			Equal(t, strings.ReplaceAll(across(reply, "choices.0.*.tool_calls.0.function.arguments"), `" "`, ""), `"{\"a\":\"b\"}"`)
		}
		c.IDOf("fact", "looks things up")

		reply, sent = played(c, []M{Said("user", "Look it up"), Said("call", "hamr_recall"), Said("result", "42")}, Round{Text: "It is 42."})
		Equal(t, sent[0].Get("messages.#.role").Raw, `["user","assistant","tool"]`)
		Equal(t, c.Transcript(), "Look it up; "+c.Dialect.Text(reply.Body))
	})
}

func TestToolErrorsGoBackToTheModel(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		c.Do(http.MethodPut, "/hamr/v1/notes/default/door", `{"value":"zanzibar77"}`)
		reply, sent := played(c, Messages("Hello"), Calling("made_up", `{}`, "hamr_recall", `{}`, "hamr_recall", `[1`,
			"hamr_set_note", `{"key":"door","value":"1"}`, "hamr_get_notes", `{"key":"door"}`), Round{Text: "It is zanzibar77."})
		Contains(t, toolResults(sent[1]), `no tool "made_up"`, `give the argument "query"`, "not a JSON object", "only they can change it", "door = zanzibar77")
		Lacks(t, sent[1].Raw, "[1")
		Equal(t, c.Receipt(reply.Header).Get("[calls.0.name,calls.#.failed]").Raw, `["unknown",[true,true,true,true]]`)
		c.Forget(M{"ids": []string{c.Get("/hamr/v1/notes/default/door").Get("id").Str}})
		Lacks(t, c.Transcript(), "zanzibar77")
	})
}

func TestToolRoundsEnd(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		again := Calling("hamr_get_notes", `{}`)
		reply, sent := played(c, Messages("One"), again, again, again, Round{Text: "Done."})
		Equal(t, c.Dialect.Text(reply.Body), "Done.")
		Equal(t, sent[2].Get("tools").Exists() && !sent[3].Get("tools").Exists(), true)

		for cause, rounds := range map[string][]Round{
			"no answer":     {again},
			"out of memory": {again, Failing(http.StatusInternalServerError, "out of memory")},
			"cannot reach":  {again, {Does: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }}},
		} {
			reply, _ = played(c, Messages("Two: "+cause), rounds...)
			Contains(t, across(reply, "error"), cause)
			Equal(t, across(reply, "done", "choices.0.finish_reason"), "")
			Lacks(t, reply.Body, "[DONE]", "hamr_get_notes")
			Equal(t, reply.Status == http.StatusOK, c.Fields["stream"] == true)
			Lacks(t, c.Receipt(reply.Header).Get("outcome").Str, "complete")
		}
	})
}

func TestToolRoundsStreamAndStopWithTheClient(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		if c.Fields["stream"] == false {
			return
		}
		left := make(chan struct{})
		requests := c.Up.Plays(Calling("hamr_get_notes", `{}`), Round{Does: func(w http.ResponseWriter, r *http.Request) {
			_, event := c.Dialect.Event("Early")
			fmt.Fprint(w, event)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			close(left)
		}})
		reply, err := c.Open(http.MethodPost, c.Dialect.Path, strings.NewReader(c.Dialect.Body(Messages("Hello"), c.Fields)))
		Must(t, err)
		for lines := bufio.NewScanner(reply.Body); lines.Scan() && !strings.Contains(lines.Text(), "Early"); {
			continue
		}
		reply.Body.Close()
		<-left
		Eventually(t, "the turn", func() bool { return c.Transcript() == "Hello; Early" })
		Equal(t, len(requests()), 2)
	})
}

func TestToolsStoreNothingPrivate(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, home *Home) {
		write := Calling("hamr_remember", `{"text":"The user is Xanthippe"}`, "hamr_set_note", `{"key":"k","value":"Xanthippe"}`)
		for _, header := range [][2]string{{"X-Hamr-Memory", "read"}, {"X-OpenWebUI-Chat-Id", "local:1"}} {
			private := c
			private.Client = c.With(header[0], header[1])
			_, sent := played(private, Messages("I am Xanthippe"), write, Round{Text: "Hello there."})
			Equal(t, sent[0].Get(offeredNames).Raw, `["hamr_recall","hamr_get_notes"]`)
			Equal(t, strings.Count(toolResults(sent[1]), "nothing was stored"), 2)
		}
		c.Client = c.With("X-Hamr-Conversation", "one")
		history := []string{"hamr: off"}
		history = append(history, c.Dialect.Text(c.Say("", history...).Body), "My name is Xanthippe")
		c.Say("Fine.", history...)
		Lacks(t, c.Up.Last().Body, "hamr_recall")
		history = append(history, "Fine.", "hamr: on")
		history = append(history, c.Dialect.Text(c.Say("", history...).Body), "Go on")
		_, sent := played(c, Messages(history...), write, Round{Text: "Well."})
		Equal(t, strings.Count(toolResults(sent[1]), "nothing was stored"), 2)

		c.Client = c.At("/s/other")
		_, sent = played(c, Messages("My password is Tr0ub4dor-77"), Calling("hamr_set_note", `{"key":"k","value":"Tr0ub4dor-77"}`), Round{Text: "Well."})
		Contains(t, toolResults(sent[1]), "k = [secret]")
		home.Erased("Xanthippe", "Tr0ub4dor")
	})
}

func TestToolsAreNotAlwaysOffered(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		hello := Said("user", "Hello")
		for _, fields := range []M{
			{"tool_choice": "none"}, {"tool_choice": M{"type": "function"}}, {"n": 2}, {"format": "json"},
			{"response_format": M{"type": "json_object"}}, {"model": "big:cloud"}, {"options": M{"num_ctx": 512}},
		} {
			c.Setting(fields).Unchanged(hello)
		}
		c.With("X-Hamr-Memory", "off").Talk(c.Up, c.Dialect, true).Unchanged(hello)
		c.With("X-Hamr-Task", "title").Talk(c.Up, c.Dialect, true).Unchanged(hello)
		c.Talk(c.Up, DialectOf("/v1/messages"), true).Unchanged(hello)

		reply, sent := played(c, Messages("Hello"), Failing(http.StatusBadRequest, "m does not support tools"), Round{Text: "Hi."})
		Equal(t, c.Dialect.Text(reply.Body), "Hi.")
		Equal(t, sent[1].Raw, c.Dialect.Body(Messages("Hello"), c.Fields))
		c.Unchanged(hello)
	})
}

func TestToolsFollowTheModelAndCountInItsWindow(t *testing.T) {
	up := NewUpstream(t)
	c := NewHome(t).With("HAMR_TOOLS=true").Serve(up.URL, "--context", "2000", "--no-fold").Talk(up, Dialects[0], true)
	for i, told := range []struct {
		path, body string
		takes      bool
	}{
		{"/api/show", `{"capabilities":["completion"]}`, false},
		{"/api/show", `{"capabilities":["completion","tools"]}`, true},
		{"/props", `{"chat_template_caps":{"supports_tools":false,"supports_tool_calls":true}}`, false},
		{"/props", `{"chat_template_caps":{"supports_tools":true,"supports_tool_calls":true}}`, true},
	} {
		up.Tells(told.path, told.body)
		receipt := c.Receipt(c.Setting(M{"model": fmt.Sprint(i)}).Say("Noted.", strings.Repeat("word ", 1000)).Header)
		Equal(t, strings.Contains(up.Last().Body, "hamr_recall"), told.takes)
		Equal(t, receipt.Get("tool_tokens").Int() > 0, told.takes)
		Equal(t, strings.Contains(receipt.Get("skipped").Str, "no room"), told.takes)
	}
}

func TestWhatTheModelRememberedGoesWithItsChat(t *testing.T) {
	withTools(t, func(t *testing.T, c Talk, _ *Home) {
		for chat, text := range map[string]string{"one": "The user keeps a tortoise", "two": "The user sails on Sundays"} {
			played(named(c, chat), Messages("Remember chat "+chat), Calling("hamr_remember", JSON(M{"text": text})), Round{Text: "Done."})
		}
		played(named(c, "one"), Messages("And this"), Calling("hamr_remember", JSON(M{"text": "The user likes okapis"})), Failing(500, "out of memory"))
		Contains(t, c.Get("/hamr/v1/memories?kind=fact").Body, "okapis")
		c.Forget(M{"conversation": "one"})
		Equal(t, c.Get("/hamr/v1/memories?kind=fact").Get("memories.#.text").Raw, `["The user sails on Sundays"]`)
	})
}
