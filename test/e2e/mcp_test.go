package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// overBoth runs a test with an agent on each transport, beside a server.
func overBoth(t *testing.T, test func(*testing.T, *Server, Agent), args ...string) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			home := NewHome(t)
			if s := home.Serve(NewUpstream(t).URL, args...); transport == "http" {
				test(t, s, s.MCP())
			} else {
				test(t, s, home.MCP(args...))
			}
		})
	}
}

func ownersFact(s *Server, text string) string {
	return s.Post("/hamr/v1/memories", JSON(M{"text": text})).Get("id").Str
}

func TestMCPRemembersRecallsAndForgets(t *testing.T) {
	overBoth(t, func(t *testing.T, s *Server, a Agent) {
		tools, err := a.ListTools(t.Context(), nil)
		Must(t, err)
		var hints []string
		for _, tool := range tools.Tools {
			h := tool.Annotations
			hints = append(hints, fmt.Sprint(tool.Name, " ", h.ReadOnlyHint, *h.DestructiveHint, h.IdempotentHint, *h.OpenWorldHint))
		}
		Equal(t, strings.Join(hints, "; "), "delete_note false true true false; forget false true true false; get_notes true false true false; "+
			"neighbours true false true false; recall true false true false; remember false false true false; set_note false true false false")

		s.TellAt("2024-03-05T10:00:00Z", "My kayak is moored at Heron Quay.")
		id := a.Remember("The staging server is called birch")
		Equal(t, a.Remember("The staging server is called birch"), id)
		Contains(t, a.Recall("staging server"), "[id "+id+", ", "] agent: The staging server is called birch")
		Contains(t, a.Recall("Where is my kayak?"), "[id "+s.IDOf("message", "kayak")+", 2024-03-05] user: My kayak")
		Equal(t, a.Recall("the boiling point of mercury"), "Nothing relevant is remembered.")
		Contains(t, s.Block("What is my staging server called?"), "] agent: The staging")
		fact := s.Get("/hamr/v1/memories/" + id)
		Equal(t, fact.Get("[agent,role,explicit,pinned]").Raw, `[true,"agent",false]`)

		a.Refused("remember", M{"text": "Pin this", "pinned": true}, "pinned")
		a.Refused("remember", M{"text": " "}, "empty")
		a.Refused("remember", M{"text": strings.Repeat("long ", 500)}, "split it")
		a.Refused("recall", M{}, "query")
		a.Refused("forget", M{"id": "no such"}, "call recall")

		// Neither the message that was given it nor the reply that repeats it goes along.
		s.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "c", "messages": Messages("Which one is for staging?", "The staging server is called birch.")}}}))
		before := s.Transcript()
		a.Call("forget", M{"id": id})
		Equal(t, s.Do("GET", "/hamr/v1/memories/"+id, "").Status, 404)
		a.Refused("forget", M{"id": id}, "no memory has the id")
		a.Refused("forget", M{"id": s.IDOf("message", "kayak")}, "no agent wrote", "hamr forget")
		a.Refused("forget", M{"id": ownersFact(s, "I am allergic to sesame")}, "no agent wrote")
		Equal(t, s.Transcript(), before)

		pinned, edited := a.Remember("Deploys are on Fridays"), a.Remember("The cat is called Mo")
		s.Do("PATCH", "/hamr/v1/memories/"+pinned, `{"pinned":true}`)
		Equal(t, s.Do("PATCH", "/hamr/v1/memories/"+edited, `{"text":"My cat is called Moe"}`).Get("[agent,explicit]").Raw, "[true]")
		a.Refused("forget", M{"id": pinned}, "pinned")
		a.Refused("forget", M{"id": edited}, "no agent wrote")
		Contains(t, a.Recall("the boiling point of mercury"), "Nothing relevant", "agent: Deploys are on Fridays (pinned)")
	})
}

func TestMCPForgetsMoreIfTheOwnerAllows(t *testing.T) {
	overBoth(t, func(t *testing.T, s *Server, a Agent) {
		s.Tell("My kayak is moored at Heron Quay.")
		a.Call("forget", M{"id": s.IDOf("message", "kayak")})
		Lacks(t, s.Transcript(), "Heron")
		s.Do("PUT", "/hamr/v1/notes/default/hp", `{"value":"12"}`)
		a.Refused("set_note", M{"key": "hp", "value": "1", "if_absent": true}, `hp = "12"`, "set by the user")
		a.Call("delete_note", M{"key": "hp"})
	}, "--agents-forget-all")
}

func TestMCPKeepsNotes(t *testing.T) {
	overBoth(t, func(t *testing.T, s *Server, a Agent) {
		first := a.Call("set_note", M{"key": "hp", "value": "12"}).Get("version").Str
		a.Call("set_note", M{"key": "hp", "value": "9", "if_version": first})
		a.Refused("set_note", M{"key": "hp", "value": "3", "if_version": first}, `hp = "9"`)
		a.Refused("delete_note", M{"key": "hp", "if_version": first}, `hp = "9"`)
		Equal(t, s.Get("/hamr/v1/notes/default/hp").Get("value").Str, "9")
		Equal(t, a.Call("get_notes", M{"key": "hp", "conversation": "c"}).Text, "There is no such note.")
		a.Call("delete_note", M{"key": "hp"})
		a.Refused("delete_note", M{"key": "hp"}, "there is no note")

		s.Do("PUT", "/hamr/v1/notes/game/gold", `{"value":"40"}`)
		a.Refused("set_note", M{"namespace": "game", "key": "gold", "value": "0"}, "the user set")
		a.Refused("delete_note", M{"namespace": "game", "key": "gold"}, "the user set")
		a.Refused("set_note", M{"key": "game/gold", "value": "0", "conversation": "c"}, "the user set")
		Contains(t, a.Call("get_notes", M{"key": "game/gold"}).Text, `gold = "40"`)
		Contains(t, a.Call("get_notes", M{}).Text, `gold = "40"`, "namespace game")

		a.Refused("set_note", M{"key": "lease", "value": "me", "expires_in": -1}, "expires_in")
		Contains(t, a.Call("set_note", M{"key": "lease", "value": "me", "expires_in": 1}).Text, "expires ")
		long := strings.Repeat("é", 3000)
		for i := range 35 {
			a.Call("set_note", M{"key": fmt.Sprintf("task.%02d", i), "value": long})
		}
		page := a.Call("get_notes", M{"prefix": "task."})
		Equal(t, page.Get("notes.#").Int() == 30 && len(page.Text) < 12000, true)
		Equal(t, a.Call("get_notes", M{"prefix": "task.", "cursor": page.Get("next").Str}).Get("notes.#").Int(), 5)
		Equal(t, a.Call("get_notes", M{"key": "task.07"}).Get("notes.0.value").Str, long)
		Eventually(t, "the note to expire", func() bool { return a.Call("get_notes", M{"key": "lease"}).Get("notes.#").Int() == 0 })
	})
}

func TestAgentsFactsAreNotTheUsers(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	a := s.MCP()
	status := func(id string) string { return s.Get("/hamr/v1/memories/" + id).Get("status").Str }
	s.Tell("I live in Porto.", "My sister Odile works at Veltra.")
	s.Post("/hamr/v1/consolidate", "")
	porto, lyon, same := s.IDOf("fact", "Porto"), a.Remember("I moved to Lyon"), a.Remember("I live in Porto.")
	a.Remember("My sister is called Clara")
	a.Remember("Odile lives in Ghent")
	s.Post("/hamr/v1/consolidate", "")
	Equal(t, status(porto)+status(lyon), "currentcurrent")
	Equal(t, same != porto && same != ownersFact(s, "I live in Porto."), true)
	_, first, _ := strings.Cut(s.Block("Where do I live?"), "] ")
	Equal(t, strings.HasPrefix(first, "user: I live in Porto"), true)
	Contains(t, a.Core(), "user: I live in Porto")
	Lacks(t, a.Core(), "Lyon", "Clara", "agent")

	around := a.Call("neighbours", M{"name": "my sister"}).Text
	Contains(t, around, "the user → Odile: sister", "Odile → Veltra", "user: My sister Odile", "agent: Odile lives in Ghent")
	Contains(t, around, "Odile → Ghent: home (says an agent)")
	Lacks(t, around, "Clara: sister")
	Contains(t, a.Call("neighbours", M{"name": "Zed"}).Text, "Nothing is known", "Odile")

	// However many there are, the user's next word retires the user's last.
	for i := range 101 {
		a.Remember(fmt.Sprint("I live in Lyon, says report ", i))
	}
	Equal(t, a.Call("recall", M{"query": "Lyon report", "limit": 500}).Get("memories.#").Int(), 30)
	ownersFact(s, "I moved to Oslo")
	Equal(t, status(porto), "outdated")
}

func TestAnAgentsFactStaysItsOwnWhereverItGoes(t *testing.T) {
	t.Parallel()
	from, to := NewHome(t), NewHome(t)
	from.MCP().Remember("The spare key is under the fern")
	to.Run("import", to.Write("export.jsonl", from.Run("export")))
	Contains(t, to.Run("facts"), "(by an agent): The spare key")
	to.Run("remember", "--space", "house", "The spare key is under the fern")
	to.Run("move", "--all", "--to-space", "house", "--yes")
	Contains(t, to.Run("facts", "--space", "house"), "(by an agent): The spare key", "fact: The spare key")
}

func TestMCPOverHTTPHasTheScopesAndGuardOfTheAPI(t *testing.T) {
	s, _ := start(t)
	id := s.At("/u/ann/s/work").MCP().Remember("The vault opens with a brass key")
	Contains(t, s.With("X-Hamr-User", "ann").With("X-Hamr-Space", "work").MCP().Recall("vault"), "brass")
	for _, prefix := range []string{"", "/u/ann", "/u/bob/s/work"} {
		other := s.At(prefix).MCP()
		Lacks(t, other.Recall("vault"), "brass")
		other.Refused("forget", M{"id": id}, "no memory")
	}
	s.At("/u/ann").Post("/hamr/v1/identities", `{"name":"annie"}`)
	Contains(t, s.At("/u/annie/s/work").MCP().Recall("vault"), "brass")

	c, ping := s.With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream"), `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	Equal(t, c.Do("POST", "/hamr/mcp", ping).Status, 200)
	Equal(t, c.With("Origin", "http://localhost:3000").Do("POST", "/hamr/mcp", ping).Status, 403)
	Equal(t, c.With("Authorization", "Bearer hamr_wrong").Do("POST", "/hamr/mcp", ping).Status, 401)
	Equal(t, c.Do("POST", "/s/@all/hamr/mcp", ping).Status, 403)
	Equal(t, c.Do("POST", "/hamr/mcp", "{").Status, 400)
}

func TestAgentsInTwoProcessesShareADirectory(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	agents := []Agent{home.MCP("--user", "ann"), home.MCP("--user", "ann")}
	agents[0].Remember("The user's dog is a greyhound called Biscuit")
	Eventually(t, "it to be embedded with no server", func() bool {
		status := gjson.Parse(home.Run("status", "--user", "ann", "--json", "--embedder", "none"))
		return status.Get("[facts,jobs.embed]").Raw == "[1,0]"
	})
	Contains(t, agents[1].Recall("What breed is the pet?"), "Biscuit")
	agents[0].Call("set_note", M{"key": "count", "value": "0"})
	var both sync.WaitGroup
	for _, a := range agents {
		both.Go(func() {
			for added := 0; added < 10; {
				note := a.Try("get_notes", M{"key": "count"}).Get("notes.0")
				if !a.Try("set_note", M{"key": "count", "value": strconv.FormatInt(note.Get("value").Int()+1, 10), "if_version": note.Get("version").Str}).Failed {
					added++
				}
			}
		})
	}
	both.Wait()
	Equal(t, agents[1].Call("get_notes", M{"key": "count"}).Get("notes.0.value").Str, "20")
}

func TestMCPAnswersAllOfItsInputWhileTheEmbedderDownloads(t *testing.T) {
	t.Parallel()
	hub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer hub.Close()
	home := NewHome(t).With("HAMR_EMBEDDER=", "HF_ENDPOINT="+hub.URL, "HF_HUB_OFFLINE=", "XDG_CACHE_HOME="+t.TempDir(), "HF_HOME="+t.TempDir())
	out := home.Piped(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
not JSON
{"neither":"a request"}

{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"remember","arguments":{"text":"The spare key is under the fern"}}}
`, "mcp")
	lines := strings.Split(strings.TrimSpace(out), "\n")
	Equal(t, len(lines), 4)
	for _, line := range lines {
		Equal(t, gjson.Get(line, "jsonrpc").Str, "2.0")
	}
	Contains(t, out, "-32700", "-32600", "Remembered with id")
	Contains(t, home.Run("search", "fern", "--embedder", "none"), "spare key")
}

func TestAgentsAndFollowersHeedANewLink(t *testing.T) {
	overBoth(t, func(t *testing.T, s *Server, a Agent) {
		alice := s.At("/u/alice")
		alice.Tell("The fence is green.")
		f := follow(t, s.Client, "")
		alice.Post("/hamr/v1/identities", `{"name": "default"}`)
		Equal(t, f.next().Get("change").Str, "reset")
		a.Call("set_note", M{"key": "hp", "value": "12"})
		Equal(t, alice.Get("/hamr/v1/notes/default/hp").Get("value").Str, "12")
		for e := f.next(); e.Get("key").Str != "hp"; e = f.next() {
			Lacks(t, e.Raw, "reset")
		}
	})
}
