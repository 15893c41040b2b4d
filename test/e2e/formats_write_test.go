package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

var writeFormat = flag.Bool("write-format", false, "add the current format's folder to "+formats)

// TestWriteFormat stores something of every kind, through the front doors.
func TestWriteFormat(t *testing.T) {
	if !*writeFormat {
		t.Skip("it runs with -write-format")
	}
	dir := currentFormat(t)
	if _, err := os.Stat(dir); err == nil {
		t.Fatalf("%s exists, and a released format is never written again", dir)
	}
	home, up, h := NewHome(t).WithoutPostgres().WithEmbedder(), NewUpstream(t), newHook(t)
	want := expected{Keys: map[string]string{}}
	for label, arguments := range map[string]string{"admin": "--admin", "ann": "ann", "reader": "bob --read-only", "front": "--front-end", "revoked": "bob"} {
		want.Keys[label] = home.Key(append(strings.Fields(arguments), "--label", label)...)
	}
	home.Run("keys", "revoke", want.Keys["revoked"])

	s := home.Serve(up.URL, "--hook", h.URL, "--hook-timeout", "1m")
	ann := s.At("/u/ann")
	writeTiers(ann)
	writeChats(ann, up, h)
	writeOtherScopes(home, s.Client, up)
	out := NewHome(t)
	writeForgotten(ann, up, func() { out.Write("older.jsonl", home.Run("export", "--user", "ann")) })
	want.Replies = replies(s.Keyed(want.Keys["admin"]), "/u/ann", "/u/ann/s/tale", "/u/ann/s/long", "/u/bob", "/u/bob/s/shop", "/u/ann/s/@family", "/u/dave/s/refined")
	s.Stop()

	// With no server, the jobs of these wait.
	home.Piped(JSON(M{"conversation": "late", "role": "user", "text": keptPending})+"\n", "import", "--user", "carol", "-")
	home.Run("import", "--user", "erin", home.Write("dave.jsonl", home.Run("export", "--user", "dave")))
	want.Replies["/hamr/v1/users"] = M{"users": gjson.Get(home.Run("users", "--json"), "users").Value()}

	out.Write("export.jsonl", home.Run("export", "--all-users"))
	home.Run("backup", filepath.Join(out.Dir, "backup"))
	Must(t, os.CopyFS(filepath.Join(out.Dir, "data"), os.DirFS(home.DataDir)))
	data, err := json.MarshalIndent(want, "", "\t")
	Must(t, err)
	out.Write("expected.json", string(data)+"\n")
	if !t.Failed() {
		Must(t, os.CopyFS(dir, os.DirFS(out.Dir)))
	}
}

// writeTiers makes episodes, a topic, facts with every mark, a document, notes and rules.
func writeTiers(ann Client) {
	ann.TellAt("2025-01-10T09:00:00Z", "I live in Tartu.", "A fine town.")
	ann.TellAt("2025-02-11T09:00:00Z", keptDog, "A sweet name.")
	ann.TellAt("2025-03-12T09:00:00Z", "My sister Odile works as a vet.", "That is useful.")
	ann.TellAt("2025-04-13T09:00:00Z", "I play the cello every Sunday.", "Keep it up.")
	ann.TellAt("2025-05-14T09:00:00Z", "How often should I feed a sourdough starter?", "Feed the sourdough starter daily.")
	ann.TellAt("2025-05-21T09:00:00Z", "Which flour is best to feed a sourdough starter?", "Feed a sourdough starter with rye.")
	ann.TellAt("2025-06-15T09:00:00Z", "I moved to Porto last week.", "Enjoy the river.")
	postChat(ann, "named", []M{{"id": "m1", "role": "user", "name": "Ann", "content": "Grüße aus 東京 🙂", "time": "2025-07-16T09:00:00.123456Z"}})
	ann.TellAt("2025-07-20T09:00:00Z", "Let's roleplay. You are a lighthouse keeper.", "The lamp is lit.")
	ann.Settled()
	ann.IDOf("topic", "")
	amend := func(id string, change M) {
		Equal(ann.T, ann.Do("PATCH", "/hamr/v1/memories/"+id, JSON(change)).Status, 200)
	}
	remember := func(fact M) string { return ann.Post("/hamr/v1/memories", JSON(fact)).Get("id").Str }
	amend(ann.IDOf("fact", "cello"), M{"text": "I play the viola every Sunday.", "importance": 0.9})
	amend(ann.IDOf("fact", "Odile"), M{"helpful": true})
	amend(remember(M{"text": "I drive a green van."}), M{"status": "outdated"})
	choir := remember(M{"text": "I sing in a choir."})
	amend(choir, M{"status": "outdated"})
	amend(choir, M{"status": "current"})
	ann.Post("/hamr/v1/import?name=memory.jsonl", JSON(M{"type": "entity", "name": "Jonas", "entityType": "person", "observations": []string{"Repairs clocks"}}))
	remember(M{"text": "I am a vegetarian.", "pinned": true})
	remember(M{"text": "I rent an allotment.", "expires": "2200-01-01T00:00:00Z"})
	agent := ann.MCP()
	agent.Remember("The project is built with make.")
	agent.Call("set_note", M{"key": "branch", "value": "trunk"})
	ann.Post("/hamr/v1/import?name=lease.md", "# Lease\n\n## Rent\n\nThe rent is payable on the third day of each month.\n\n## Bicycles\n\nBicycles belong in the shed.\n")
	put(ann, "/notes/home/door_code", M{"value": "4711", "expires": "2200-01-01T00:00:00Z"})
	put(ann, "/notes/game/bag", M{"value": M{"rope": 2}})
	ann.AddRule("ban", "as an AI")
	ann.AddRule("pattern", `\bdelve\w*`)
	ann.AddRule("grounding", "game/")
}

// writeChats leaves blocks, branches, a cut-off reply, commands' marks, violations and feedback.
func writeChats(ann Client, up *Upstream, h *hook) {
	ann.Settled()
	chat := func(id string) Talk {
		return ann.With("X-Hamr-Conversation", id).Talk(up, DialectOf("/v1/chat/completions"), true)
	}
	h.answers(nil, M{"violation": "too curt", "feedback": "Say more."})
	ann.Talk(up, DialectOf("/api/chat"), false).Say(keptAnswer, keptQuestion)
	h.answers(nil, nil)

	trip := chat("trip")
	trip.Say("", "hamr: goal Plan a week in Lisbon")
	trip.Say("Start at the castle.", "What should we see first?")
	trip.Say("Take the tram.", "What should we see first?", "Start at the castle.", "And by tram?")
	trip.Say("Take the ferry. I say so as an AI.", "What should we see first?", "Start at the castle.", "And by boat?")

	game := chat("game")
	game.Say("", "hamr: set hp 12")
	game.Say("Your hp is 20.", "How is my hp?")
	up.Does(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"message": {"role": "assistant", "content": "Once upon a"}, "done": false}`)
	})
	ann.Chat("Tell me a fable.")

	quiet := chat("quiet")
	quiet.Say("", "hamr: off")
	quiet.Say("Understood.", "This stays between us.")
}

func writeOtherScopes(home *Home, c Client, up *Upstream) {
	home.Run("space", "--user", "ann", "--space", "tale", "--story")
	c.At("/u/ann/s/tale").TellAt("2025-08-17T09:00:00Z", "I open the gate.", "Maren the smith lives in Oxbridge Hollow.")

	folded := c.At("/u/ann/s/long").Talk(up, DialectOf("/api/chat"), false).Setting(M{"options": M{"num_ctx": 1024}})
	Equal(c.T, folded.Receipt(folded.Say("Noted.", walk(14, aboutDetail)...).Header).Get("fold.began").Bool(), true)

	c.At("/u/bob").Tell("I am learning to weld.")
	home.Run("move", "I am learning to weld.", "--user", "bob", "--to-space", "shop")

	c.At("/u/annie").Tell("I collect old maps.")
	home.Run("users", "link", "--user", "ann", "annie", "--yes")
	Equal(c.T, c.At("/u/ann").Do("PATCH", "/hamr/v1/user", `{"display_name": "Ann"}`).Status, 200)

	home.Run("shared", "add", "@family", "ann", "--right", "moderate")
	home.Run("shared", "add", "@family", "bob")
	home.Run("shared", "add", "@handbook", "--everybody")
	home.Run("import", "--space", "@handbook", home.Write("handbook.txt", "The boiler is serviced each autumn.\n"))
	c.At("/u/ann/s/@family").Tell("The spare key is under the blue flowerpot.")
	put(c.At("/u/bob/s/@family"), "/notes/house/bins", M{"value": "Tuesday"})
	c.At("/u/bob").Tell("I work as a baker.")
	up.Says("Under a pot.")
	Contains(c.T, c.At("/u/bob/r/@family").Given("Where is the spare key?"), "flowerpot") // a sealed block

	// What a memory model leaves, as an export brings it.
	c.At("/u/dave").TellAt("2025-09-18T09:00:00Z", "I am a pilot.", "Fly safely.")
	c.At("/u/dave").Settled()
	refined := strings.NewReplacer(`"kind":"episode"`, `"kind":"episode","refined":true`, `"kind":"fact"`, `"kind":"fact","setback":{"tries":1,"cause":"no answer"}`)
	home.Run("import", "--wait", "--space", "refined", home.Write("refined.jsonl", refined.Replace(home.Run("export", "--user", "dave"))))
}

// writeForgotten stores lostWords, calls between, and forgets them.
func writeForgotten(ann Client, up *Upstream, between func()) {
	ann.Talk(up, DialectOf("/api/chat"), false).Say(lostReply, lostMessage)
	ids := []string{
		ann.IDOf("message", lostWords[0]),
		ann.Post("/hamr/v1/memories", JSON(M{"text": "I was born in " + lostWords[1] + "."})).Get("id").Str,
		put(ann, "/notes/home/word", M{"value": lostWords[2]}).Get("id").Str,
		ann.AddRule("ban", lostWords[3]),
	}
	ann.Settled()
	between()
	ann.Forget(M{"ids": ids})
}

func put(c Client, path string, body M) Reply {
	c.T.Helper()
	reply := c.Do("PUT", "/hamr/v1"+path, JSON(body))
	Equal(c.T, reply.Status, 200)
	return reply
}

// replies reads all that the scopes hold, once the background has finished.
func replies(admin Client, scopes ...string) M {
	all := M{}
	read := func(path string) { all[path] = timeless(fetch(admin, path)) }
	for _, scope := range scopes {
		c := admin.At(scope)
		Eventually(c.T, "the vectors", func() bool { return c.Status("pending").Int() == 0 })
		c.Settled()
		for route := range strings.FieldsSeq("memories?limit=1000 conversations documents entities notes?all=true rules violations space") {
			read(scope + "/hamr/v1/" + route)
		}
		for _, id := range c.Get("/hamr/v1/memories?limit=1000").Get(`memories.#(kind!="message")#.id`).Array() {
			read(scope + "/hamr/v1/memories/" + id.Str)
		}
		for _, id := range c.Get("/hamr/v1/receipts").Get("receipts.#.id").Array() {
			path := scope + "/hamr/v1/receipts/" + id.Str
			read(path)
			delete(all[path].(M), "memories") // they are listed above
		}
	}
	read("/u/ann/hamr/v1/changes")
	read("/hamr/v1/shared")
	return all
}

// timeless drops the importance of all memories but facts, since it fades.
func timeless(v any) any {
	switch v := v.(type) {
	case M:
		if v["kind"] != nil && v["kind"] != "fact" {
			delete(v, "importance")
		}
		for _, field := range v {
			timeless(field)
		}
	case []any:
		for _, item := range v {
			timeless(item)
		}
	}
	return v
}
