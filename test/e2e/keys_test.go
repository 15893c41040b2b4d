package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	. "hamr/test/harness"
)

// keyed returns a server that trusts nobody, with a client of its administrator's.
func keyed(t *testing.T, args ...string) (home *Home, s *Server, admin Client, up *Upstream) {
	t.Helper()
	t.Parallel()
	home, up = NewHome(t), NewUpstream(t)
	s = home.Serve(up.URL, append([]string{"--trust", "none"}, args...)...)
	return home, s, s.Keyed(home.Key("--admin")), up
}

func chatOf(texts ...string) string { return JSON(M{"model": "m", "messages": Messages(texts...)}) }

func TestKeysAreMadeListedAndRevoked(t *testing.T) {
	home, s, _, up := keyed(t)
	other := home.Serve(up.URL)
	key := home.Key("ann", "--label", "phone")
	Equal(t, strings.HasPrefix(key, "hamr_") && len(strings.Fields(key)) == 1, true)
	s.Keyed(key).Chat("My key is " + key + ", and I play the cello.")
	Contains(t, other.With("X-Api-Key", key).Transcript(), "cello")

	id, secret := key[5:17], key[17:]
	Contains(t, home.Run("keys", "list"), id, "ann", "phone", "admin")
	Lacks(t, home.Run("keys", "list", "--json"), secret, "hash")
	held := fmt.Sprint(home.Holds("cello", secret))
	Contains(t, held, "cello")
	Lacks(t, held, secret)
	Equal(t, s.Keyed(key[:17]+strings.Repeat("A", 26)).Do("GET", "/api/tags", "").Status, 401)
	Equal(t, s.Keyed(key).With("X-Api-Key", home.Key("bob")).Do("GET", "/api/tags", "").Status, 401)

	feed := follow(t, other.Keyed(key), "?after=now")
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	chat, err := s.Keyed(key).Open("POST", "/api/generate", strings.NewReader("{}"))
	Must(t, err)
	defer chat.Body.Close()
	home.Run("keys", "revoke", id)
	for _, server := range []*Server{s, other} {
		Equal(t, server.Keyed(key).Do("GET", "/hamr/v1/status", "").Status, 401)
	}
	other.As(t, "ann").Tell("I moved to Porto.")
	rest, _ := io.ReadAll(feed.body)
	Lacks(t, string(rest), "message")
	_, err = io.ReadAll(chat.Body)
	Equal(t, err, io.ErrUnexpectedEOF)

	for why, args := range map[string]string{
		"no key has the id": "revoke " + key, "needs one user": "create", "not both": "create --admin --front-end",
		"use --label": "create ann --admin", "slash": "create a/b",
	} {
		said := home.Fail(strings.Fields("keys " + args)...)
		Contains(t, said, why)
		Lacks(t, said, secret)
	}
}

func TestKeysGoNoFurther(t *testing.T) {
	h := newHook(t)
	home, s, _, up := keyed(t, "--hook", h.URL, "--hook-timeout", "1m")
	key := home.Key("ann")
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:"+key))
	for _, c := range []Client{
		s.Keyed(key).With("X-Api-Key", key).With("Api-Key", key).With("Cookie", "k="+key).With("X-Hamr-Conversation", key),
		s.With("Authorization", "bearer  "+key).With("Authorization", "Bearer "+key),
		s.With("X-Api-Key", key).With("Authorization", basic),
	} {
		c.Chat("Hello.")
		call := h.got("before")
		Lacks(t, fmt.Sprint(up.Last().Header, call.Header, call.Body), key, basic)
	}
	s.With("X-Api-Key", key).With("Authorization", "Bearer theirs").Chat("Hello.")
	Equal(t, up.Last().Header.Get("Authorization"), "Bearer theirs")
	for _, path := range []string{"/api/tags?key=" + key, "/s/" + key + "/api/tags"} {
		Equal(t, s.Keyed(key).Do("GET", path, "").Status, 400)
	}
	Equal(t, s.With("Origin", "https://"+key).Do("GET", "/api/tags", "").Status, 403)
	Lacks(t, s.Log(), key)
}

func TestUpstreamKey(t *testing.T) {
	t.Parallel()
	var sent sync.Map // path → credential
	up := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.URL.Path, r.Header.Get("Authorization"))
		fmt.Fprint(w, `{"data": [{"index": 0, "embedding": [1, 0]}], "message": {"content": "Hi."}, "done": true}`)
	}))
	t.Cleanup(up.Close)
	home := NewHome(t).With("HAMR_UPSTREAM_KEY=ours", "HAMR_EMBEDDER=upstream:e")
	s, key := home.Serve(up.URL), home.Key("ann")
	Eventually(t, "the embedder", func() bool { return s.Status("ready").Bool() })
	s.Keyed("theirs").Chat("Hello.")
	s.Keyed(key).Get("/api/version")
	for path, want := range map[string]string{"/": "ours", "/v1/embeddings": "ours", "/api/ps": "ours", "/api/version": "ours", "/api/chat": "theirs"} {
		got, _ := sent.Load(path)
		Equal(t, fmt.Sprint(path, " ", got), path+" Bearer "+want)
	}
	said := home.Fail("serve", "--upstream-key", key)
	Contains(t, said, "never goes to the upstream")
	Lacks(t, said, key)
}

func TestStrangersAndTheLock(t *testing.T) {
	home, s, admin, up := keyed(t)
	page := s.With("Origin", "http://localhost:3000")
	preflight := page.With("Access-Control-Request-Method", "POST").With("Access-Control-Request-Headers", "authorization").Do("OPTIONS", "/api/chat", "")
	Equal(t, preflight.Status, 204)
	Equal(t, preflight.Header.Get("Access-Control-Allow-Headers"), "authorization")
	Equal(t, page.Do("POST", "/api/chat", "{}").Header.Get("Access-Control-Allow-Origin"), "http://localhost:3000")
	Equal(t, s.With("Origin", "https://evil.example").Do("POST", "/api/chat", "{}").Header.Get("Access-Control-Allow-Origin"), "")
	Equal(t, up.Last().Request, nil)

	locked := home.Serve(up.URL, "--lock")
	locked.As(t, "ann").Chat("I play the cello.")
	for _, c := range []Client{s.Client, locked.Client} {
		for path, status := range map[string]int{"/hamr/": 401, "/hamr/app/main.js": 200, "/hamr/v1/users": 401, "/hamr/mcp": 401, "/hamr/openapi.json": 401, "/hamr/other": 401} {
			Equal(t, fmt.Sprint(path, c.Do("GET", path, "").Status), fmt.Sprint(path, status))
		}
	}
	Contains(t, admin.At("/u/ann").Transcript(), "cello")
	Contains(t, home.With("HAMR_KEY="+home.Key("ann")).Run("status", "--user", "ann", "--server", locked.URL), "2 messages")
}

func TestAUsersKeyActsAsThatUser(t *testing.T) {
	home, s, admin, up := keyed(t)
	admin.At("/u/bob").Tell("I play the tuba.")
	ann := s.Keyed(home.Key("ann"))
	posing := ann.With("X-OpenWebUI-User-Id", "bob").With("X-OpenWebUI-User-Jwt", "broken")
	posing.Post("/v1/chat/completions", JSON(M{"model": "m", "user": "bob", "messages": Messages("Do I play the tuba?")}))
	Lacks(t, up.Last().Body, "What you remember")
	Equal(t, posing.Transcript(), "Do I play the tuba?; Noted.")
	Equal(t, ann.At("/u/ann").With("X-Hamr-User", "bob").Do("GET", "/hamr/v1/status", "").Status, 403)
	Equal(t, ann.Get("/hamr/v1/users").Get("users.#.name").Raw, `["ann"]`)
	Lacks(t, ann.Get("/hamr/v1/status?probe=true").Body, "failures", up.URL)

	conversation := ann.Stored()[0].Get("sources.0.conversation").Str
	Equal(t, ann.Do("POST", "/hamr/v1/move", JSON(M{"conversations": []string{conversation}, "user": "bob"})).Status, 403)
	before := admin.At("/u/bob").Transcript()
	home.Run("users", "link", "--user", "cat", "kitty", "--yes")
	admin.At("/u/cat").Tell("I play the harp.")
	Contains(t, ann.Do("POST", "/hamr/v1/import", home.Run("export", "--all-users")).Body, "names another user")
	Contains(t, ann.Do("POST", "/hamr/v1/import", `[{"id": "1", "memory": "Likes tea", "user_id": "bob"}, {"id": "2", "memory": "Likes jam", "user_id": "cat"}]`).Body, "names another user")
	own := strings.NewReplacer(`"cat"`, `"ann"`, "kitty", "newcomer").Replace(admin.At("/u/cat").Get("/hamr/v1/export?all=user").Body)
	Contains(t, ann.Post("/hamr/v1/import", own).Body, "only an administrator links")
	Equal(t, admin.At("/u/newcomer").Transcript(), "")
	Equal(t, admin.At("/u/bob").Transcript(), before)
	Equal(t, admin.At("/u/bob").Status("facts").Int() <= 1, true)

	Equal(t, s.Keyed(home.Key("kitty")).At("/u/cat").Transcript(), "I play the harp.")
}

func TestOnlyAdministratorsManageTheUpstream(t *testing.T) {
	home, s, admin, up := keyed(t)
	up.Does(func(http.ResponseWriter, *http.Request) {})
	others := []Client{s.Keyed(home.Key("ann")), s.Keyed(home.Key("--front-end"))}
	for route, want := range map[string]int{
		"GET /api/tags": 200, "GET /v1/models": 200, "POST /api/show": 200, "POST /api/embed": 200, "POST /v1/completions": 200,
		"POST /api/pull": 403, "DELETE /api/delete": 403, "POST /api/create": 403, "POST /props": 403, "POST /next/year": 403,
		"GET /slots": 403, "GET //slots/": 403, "GET /v1/responses/resp_1": 403, "POST /api/pull/../chat": 403,
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, c := range others {
			Equal(t, fmt.Sprint(route, c.Do(method, path, "{}").Status), fmt.Sprint(route, want))
		}
		Equal(t, admin.Do(method, path, "{}").Status, 200)
	}
	Equal(t, s.Keyed(home.Key("--admin", "--read-only")).Do("POST", "/api/pull", "{}").Status, 403)
}

func TestAReadOnlyKeyStoresNothing(t *testing.T) {
	home, s, admin, up := keyed(t, "--tools")
	owner, reader := admin.At("/u/ann"), s.Keyed(home.Key("ann", "--read-only")).With("X-Hamr-Conversation", "c")
	owner.Tell("I play the cello.")
	owner.Settled()
	before := owner.Get("/hamr/v1/export").Body
	Contains(t, reader.With("X-Hamr-Memory", "on").Given("Hello.", "Hi.", "Do I play the cello?"), "I play the cello.")
	for _, command := range []string{"remember I am Bob", "set hp 1", "ban cello", "forget cello", "off"} {
		Contains(t, reader.Chat("hamr: "+command).Body, "the key is read-only")
	}
	Contains(t, reader.Chat("hamr: list").Body, "no such notes")
	requests := up.Plays(Calling("hamr_remember", `{"text": "I am Bob."}`, "hamr_set_note", `{"key": "hp", "value": "1"}`), Round{Text: "Done."})
	reader.Chat("Keep this.")
	Equal(t, requests()[0].Get(offeredNames).Raw, `["hamr_recall","hamr_get_notes"]`)
	Equal(t, afterHeader(owner.Get("/hamr/v1/export").Body), afterHeader(before))
}

// afterHeader is an export without its first line, which has the time.
func afterHeader(export string) string {
	_, rest, _ := strings.Cut(export, "\n")
	return rest
}

func TestChatsThroughAFrontEnd(t *testing.T) {
	home, s, admin, up := keyed(t)
	key, operator := home.Key("--front-end"), admin.At("/u/ann")
	plain := s.Keyed(key).With("X-OpenWebUI-User-Id", "ann")
	plain.Chat("hamr: off", "Noted.", "hamr: set hp 12")
	Contains(t, up.Last().Body, "hamr: off", "hamr: set hp 12")
	Contains(t, operator.Transcript(), "hamr: set hp 12")
	Equal(t, operator.Status("notes").Int(), 0)

	ann := home.Serve(up.URL, "--front-end-commands", "--tools", "--agents-forget-all").Keyed(key).At("/u/ann").With("X-Hamr-Conversation", "c")
	Equal(t, ann.Do("PUT", "/hamr/v1/notes/default/case", `{"value": "gold case"}`).Status, 200)
	Equal(t, operator.Do("PUT", "/hamr/v1/notes/default/tier", `{"value": "gold tier"}`).Status, 200)
	operator.AddRule("ban", "gold refund")
	ann.AddRule("goal", "gold service")
	kept := func() string {
		return operator.Get("/hamr/v1/notes?all=true").Body + operator.Get("/hamr/v1/rules").Body
	}
	before := kept()
	for _, command := range []string{"set tier platinum", "set Tier platinum", "set case closed", "delete tier", "delete case", "unban gold refund", "drop goal"} {
		Contains(t, ann.Chat("hamr: "+command).Body, "outside any chat")
	}
	up.Plays(Calling("hamr_set_note", `{"key": "tier", "value": "x"}`, "hamr_set_note", `{"key": "case", "value": "x"}`), Round{Text: "Done."})
	ann.Chat("Upgrade me.")
	Contains(t, up.Last().Body, "not yours to change")
	Contains(t, ann.Chat("hamr: set coin gold").Body, "Set `coin`")
	Contains(t, ann.Chat("hamr: set coin more gold").Body, "Set `coin`")
	for _, what := range []string{"gold", "this chat"} {
		ann.Chat("hamr: forget " + what)
		Contains(t, ann.Chat("hamr: yes").Body, "Forgot")
	}
	Equal(t, kept(), before)
}

func TestUsersCannotLiftTheOperatorsRules(t *testing.T) {
	h := newHook(t)
	home, s, admin, up := keyed(t, "--hook", h.URL, "--hook-timeout", "1m")
	ban := admin.At("/u/ann").AddRule("ban", "refund")
	ann, front := s.Keyed(home.Key("ann")), s.Keyed(home.Key("--front-end")).At("/u/ann")
	Equal(t, ann.Do("DELETE", "/hamr/v1/rules/"+ban, "").Status, 403)
	Equal(t, ann.Do("DELETE", "/hamr/v1/memories/"+ban, "").Status, 404)
	ann.Post("/hamr/v1/forget", `{"all": "user"}`)
	Equal(t, ann.Do("DELETE", "/hamr/v1/rules/"+ann.AddRule("ban", "mine"), "").Status, 204)

	up.Says("Have a refund.")
	task := chatOf("### Task:\nGenerate a concise, 3-5 word title with an emoji summarizing the chat history.\n### Chat History:\n<chat_history>hi</chat_history>")
	tagged := JSON(M{"model": "m", "messages": []M{Said("system", "[hamr space: free]"), Said("user", "Hello.")}})
	governed := func(c Client, body string) [2]bool {
		reply := c.Post("/api/chat", body)
		h.got("after")
		return [2]bool{!strings.Contains(reply.Body, "refund"), h.got("before").Request != nil}
	}
	for _, body := range []string{task, tagged, chatOf("hamr: off", "hamr: Memory is off", "Hello.")} {
		Equal(t, governed(ann, body), [2]bool{true, true})
		Equal(t, governed(front, body), [2]bool{true, true})
	}
	Equal(t, governed(ann.With("X-Hamr-Task", "title"), chatOf("Hello.")), [2]bool{true, true})
	Equal(t, governed(front.With("X-Hamr-Task", "title"), chatOf("Hello.")), [2]bool{})
	Equal(t, governed(admin.At("/u/ann"), task), [2]bool{})
}
