package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestRemembersAcrossRestart(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithEmbedder()
	const statement, question = "My name is Alice and I work at Google", "What is my name and where do I work?"
	first := home.Serve(up.URL)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c, request := first.As(t, user), d.Request("one", stream, statement)
		c.Post(d.Path, request)
		Equal(t, up.Last().Body, request)
		Equal(t, c.Transcript(), statement+"; Noted.")
	})
	first.Kill()

	second := home.Serve(up.URL)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := second.As(t, user)
		block := heading + "[" + c.Stored()[0].Get("time").Time().Format(time.DateOnly) + "] user: " + statement
		reply := c.Post(d.Path, d.Request("another", stream, question))
		Equal(t, gjson.Get(up.Last().Body, d.Prompt).Str, block+"\n\n"+question)
		_, want := d.Reply("Noted.", stream)
		Equal(t, reply.Body, want)
		Equal(t, c.Transcript(), statement+"; Noted. | "+question+"; Noted.")

		receipt := c.Receipt(reply.Header)
		Equal(t, receipt.Get("block").Str, block)
		Equal(t, receipt.Get("outcome").Str, "complete")
		Equal(t, receipt.Get("message").Str, c.Stored()[2].Get("id").Str)
		Equal(t, receipt.Get(`candidates.#(verdict=="injected").memory`).Str, c.Stored()[0].Get("id").Str)
	})
	Lacks(t, first.Log()+second.Log(), "Alice", "Noted", "where do I")
}

func TestOnlyTheBlockChanges(t *testing.T) {
	s, up := start(t)
	s.Tell("My \"cello\" is <b>old</b> \\ naïve")
	quoted := string(gjson.AppendJSONString(nil, s.Block("cello")+"\n\n"))
	Contains(t, quoted, "cello")
	for name, c := range map[string]struct{ path, body string }{
		"spacing, order and numbers": {"/api/chat", "\n {\"z\" : 12345678901234567890123, \"messages\":\t[ {\"content\" : \"§cello\\u0021\" , \"role\":\"USER\"} ],\"a\":1.0e2}\n"},
		"persona and images":         {"/api/chat", `{"messages":[{"role":"system","content":"cello"},{"role":"user","content":"§cello","images":["aGk="]}],"think":true}`},
		"parts":                      {"/v1/chat/completions", `{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:,"}},{"type":"text","text":""},{"text":"§my","type":"text"},{"type":"text","text":"cello"}]}]}`},
		"the newest user message":    {"/chat/completions", `{"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"Yes?"},{"role":"user","content":"§cello"},{"role":"system","content":"Be brief."}]}`},
		"a round of tools":           {"/v1/chat/completions", `{"tools":[{"b":1,"a":2}],"messages":[{"role":"user","content":"§cello"},{"role":"assistant","content":null,"tool_calls":[{"id":"abc"}]},{"role":"tool","content":"42"}]}`},
		"a prefill":                  {"/api/chat", `{"messages":[{"role":"user","content":"§cello"},{"role":"assistant","content":"Well,"}]}`},
		"generate":                   {"/api/generate", `{"system":"cello","images":["aGk="],"prompt":"§cello","context":[1,2],"raw":false}`},
	} {
		t.Run(name, func(t *testing.T) {
			client := s.As(t, strings.ReplaceAll(name, " ", "-"))
			client.Tell("My \"cello\" is <b>old</b> \\ naïve")
			client.Post(c.path, strings.Replace(c.body, "§", "", 1))
			Equal(t, up.Last().Body, strings.Replace(c.body, "§", quoted[1:len(quoted)-1], 1))
		})
	}
}

func TestWhatIsNoTurnIsForwardedUntouched(t *testing.T) {
	s, up := start(t)
	s.Tell("I play the cello.")
	chat := func(content, more string) string {
		return `{"messages":[{"role":"user","content":` + content + `}]` + more + `}`
	}
	for name, c := range map[string]struct{ path, body, why string }{
		"load":         {"/api/chat", `{"model":"m","messages":[]}`, "no text"},
		"unload":       {"/api/generate", `{"model":"m","prompt":"","keep_alive":0}`, "no text"},
		"image only":   {"/api/chat", `{"messages":[{"role":"user","content":"cello"},{"role":"user","content":"","images":["aGk="]}]}`, "no text"},
		"wrong type":   {"/api/chat", chat(`{"text":"cello"}`, ""), "no text"},
		"raw":          {"/api/generate", `{"prompt":"cello","raw":true}`, "completions"},
		"suffix":       {"/api/generate", `{"prompt":"cello","suffix":"}"}`, "side task"},
		"template":     {"/api/generate", `{"prompt":"cello","template":"{{.Prompt}}"}`, "completions"},
		"cut off":      {"/api/chat", `{"messages":[{"role":"user","content":"cello"}]`, "not JSON"},
		"compressed":   {"/v1/chat/completions", "\x28\xb5\x2f\xfd cello", "not JSON"},
		"empty":        {"/api/chat", "", "not JSON"},
		"too deep":     {"/api/chat", chat(`"cello"`, `,"x":`+strings.Repeat("[", 1e6)+strings.Repeat("]", 1e6)), "deeper than 256"},
		"huge message": {"/api/chat", chat(`"`+strings.Repeat("cello ", 700_000)+`"`, ""), "larger than 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			client := s.As(t, "default")
			reply := client.Post(c.path, c.body)
			Equal(t, up.Last().Body, c.body)
			Contains(t, client.Receipt(reply.Header).Get("skipped").Str, c.why)
			Equal(t, client.Transcript(), "I play the cello.")
		})
	}
}

func TestRefusedChatStoresNothing(t *testing.T) {
	s, up := start(t)
	up.Does(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":"no such model"}`, http.StatusNotFound)
	})
	reply := s.Do("POST", "/api/chat", JSON(M{"messages": Messages("I play the cello.")}))
	Equal(t, reply.Status, http.StatusNotFound)
	Equal(t, reply.Body, "{\"error\":\"no such model\"}\n")
	Equal(t, s.Receipt(reply.Header).Get("outcome").Str, "refused")
	Equal(t, s.Transcript(), "")
}

func TestUnreachableUpstream(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	up.Close()
	s := NewHome(t).Serve(up.URL)
	Contains(t, s.Log(), "not answering")
	for path, message := range map[string]string{
		"/api/chat": "error", "/api/generate": "error", "/api/show": "error",
		"/v1/chat/completions": "error.message", "/chat/completions": "error.message", "/v1/embeddings": "error.message",
	} {
		reply := s.Do("POST", path, JSON(M{"messages": Messages("hello"), "prompt": "hello"}))
		Equal(t, reply.Status, http.StatusBadGateway)
		Contains(t, reply.Get(message).Str, up.URL, "ollama serve", "--upstream")
		if path == "/api/chat" {
			Equal(t, s.Receipt(reply.Header).Get("outcome").Str, "unreachable")
		}
	}
	Equal(t, s.Transcript(), "")
}

func TestVisibleMemoryIsNotInjected(t *testing.T) {
	s, up := start(t)
	s.Chat("I play the cello.")
	s.Chat("I play the cello.", "Noted.", "Is the cello hard?")
	Lacks(t, up.Last().Body, "What you remember")
	s.Chat("Is the cello hard to play?")
	Contains(t, up.Last().Body, "user: I play the cello.")
}
