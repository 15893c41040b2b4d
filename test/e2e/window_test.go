package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "hamr/test/harness"
)

const manyThings = "List all the cello lessons that I had."

// tellPlenty puts more than 800 tokens of memory on offer for manyThings.
func tellPlenty(c Client) {
	var texts []string
	for i := range 25 {
		texts = append(texts, fmt.Sprintf("I had a cello lesson on étude %d, and it went about as well as the teacher could have hoped.", i))
	}
	c.Tell(texts...)
}

func TestMemoryNeverOverflowsTheWindow(t *testing.T) {
	s, up := start(t)
	up.Tells("/api/ps", `{"models":[{"name":"m:latest","model":"m:latest","context_length":4096}]}`)
	up.Tells("/api/show", `{"model_info":{"llama.context_length":131072}}`)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user).Talk(up, d, stream).Setting(d.Limit(16))
		tellPlenty(c.Client)
		question := Said("user", manyThings)
		tokens := func(c Talk, system string) int64 {
			return c.Receipt(c.Send("Noted.", Said("system", system), question).Header).Get("tokens").Int()
		}
		plenty, some := tokens(c, "Be brief."), tokens(c, strings.Repeat("word ", 2900))
		if plenty < 700 || some == 0 || some > 400 {
			t.Errorf("the block had %d tokens, and beside a long prompt %d", plenty, some)
		}
		Equal(t, tokens(c.Setting(d.Limit(1000)), strings.Repeat("word ", 2900)), 0)
		for _, full := range []string{strings.Repeat("word ", 3900), strings.Repeat("a ", 3900), strings.Repeat("1 ", 2000), strings.Repeat("汉字", 1300)} {
			c.Unchanged(Said("system", full), question)
		}
		tools := []M{{"name": "t", "description": strings.Repeat("word ", 3900)}}
		Contains(t, c.Setting(M{"tools": tools}).Unchanged(question).Get("skipped").Str, "no room")
		Contains(t, c.Status("advice.0").Str, "fewer tools")
		if got := tokens(c.Setting(M{"options": M{"num_ctx": 16384}}), strings.Repeat("word ", 3900)); got < 700 {
			t.Errorf("in a larger window the block had %d tokens", got)
		}
	})
}

func TestTheEstimateFollowsTheUpstreamsCounts(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL, "--context", "4096")
	tellPlenty(s.Client)
	for i, c := range []struct{ path, reply string }{
		{"/api/chat", `{"done":true,"prompt_eval_count":3900}`},
		{"/v1/chat/completions", "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: {\"choices\":[],\"usage\":{\"prompt_tokens\":3900}}\n\n"},
		{"/v1/responses", `{"output":[],"usage":{"input_tokens":3900}}`},
		{"/v1/messages", `{"content":[],"usage":{"input_tokens":100,"cache_read_input_tokens":3800}}`},
	} {
		up.Does(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.reply) })
		ask := func(question string) int64 {
			body := DialectOf(c.path).Body([]M{Said("system", strings.Repeat("word ", 1500)), Said("user", question)}, M{"model": fmt.Sprint(i)})
			return s.Receipt(s.With("X-Hamr-Memory", "read").Post(c.path, body).Header).Get("tokens").Int()
		}
		before := ask(manyThings)
		ask("hi")
		Eventually(t, "a smaller block", func() bool { return before > 700 && ask(manyThings) == 0 })
	}
}

func TestARefusedBlockIsWithdrawn(t *testing.T) {
	s, up := start(t)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user)
		c.Tell(life[1])
		refuse := func(refusal string) {
			up.Does(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "Biscuit") {
					http.Error(w, refusal, http.StatusBadRequest)
					return
				}
				contentType, reply := d.Reply("No idea.", stream)
				w.Header().Set("Content-Type", contentType)
				fmt.Fprint(w, reply)
			})
		}
		request, sent := d.Request(user, stream, "What is my dog called?"), up.Chats.Load()
		refuse(`{"error":"top_k must be positive"}`)
		Equal(t, c.Do("POST", d.Path, request).Body, `{"error":"top_k must be positive"}`+"\n")

		refuse(`{"error":{"type":"exceed_context_size_error","n_prompt_tokens":70,"n_ctx":64}}`)
		reply := c.Post(d.Path, request)
		Equal(t, up.Last().Body, request)
		Equal(t, d.Text(reply.Body), "No idea.")
		Equal(t, c.Receipt(reply.Header).Get("[block,outcome]").Raw, `["","complete"]`)
		c.Post(d.Path, request) // it has learned the window
		Equal(t, up.Chats.Load()-sent, 4)
	})
}

func TestWhatOllamaHasDroppedIsRecalled(t *testing.T) {
	s, up := start(t, "--no-fold")
	up.Tells("/api/ps", `{"models":[{"name":"m:latest","model":"m:latest","context_length":2048}]}`)
	c := s.Talk(up, Dialects[0], false)
	texts := []string{life[1]}
	for i := range 20 {
		reply := fmt.Sprint(i, strings.Repeat(" word", 300))
		c.Say(reply, texts...)
		texts = append(texts, reply, fmt.Sprint("Go on ", i))
	}
	texts[len(texts)-1] = "What is my dog called?"
	Contains(t, c.Receipt(c.Say("Biscuit.", texts...).Header).Get("block").Str, life[1])
	Equal(t, len(c.Sent()), len(texts))
}

func TestATrimmedPromptTeachesNothing(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL, "--context", "4096").With("X-Hamr-Memory", "read")
	tellPlenty(s)
	up.Does(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"done":true,"prompt_eval_count":4000}`) })
	tokens := func(words int) int64 {
		body := Dialects[0].Body([]M{Said("system", strings.Repeat("word ", words)), Said("user", manyThings)})
		return s.Receipt(s.Post("/api/chat", body).Header).Get("tokens").Int()
	}
	for range 5 {
		tokens(5600)
	}
	Equal(t, tokens(3500), 0)
}
