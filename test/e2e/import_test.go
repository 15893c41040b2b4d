package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func exported(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("..", "..", "internal", "importer", "testdata", name))
	Must(t, err)
	return string(data)
}

// upload imports a file, and returns the last line of the progress.
func upload(c Client, name, content string) gjson.Result {
	c.T.Helper()
	lines := strings.Split(strings.TrimSpace(c.Post("/hamr/v1/import?name="+name, content).Body), "\n")
	last := gjson.Parse(lines[len(lines)-1])
	Equal(c.T, last.Get("finished").Bool(), true)
	return last
}

// savedFacts returns the texts of the explicit facts, first stored first.
func savedFacts(c Client) string {
	var texts []string
	for _, text := range slices.Backward(c.Get("/hamr/v1/memories?kind=fact").Get("memories.#(explicit==true)#.text").Array()) {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, " | ")
}

// webUIChat returns a chat of Open WebUI's. Each message's id is made of its text, and it is said a second after the one before.
func webUIChat(id, user string, at int64, texts ...string) M {
	messages, parent := M{}, ""
	for i, m := range Messages(texts...) {
		key := fmt.Sprintf("%d-%d", i, len(texts[i]))
		m["parentId"], m["timestamp"] = parent, at+int64(i)
		messages[key], parent = m, key
	}
	return M{"id": id, "user_id": user, "title": "Chat " + id, "chat": M{"history": M{"currentId": parent, "messages": messages}}}
}

func TestImportOfEachFormat(t *testing.T) {
	s, _ := start(t)
	const proxy = "My crème brûlée split.; Lower the heat. | Good morning again."
	for _, c := range []struct{ file, format, transcript, began, facts string }{
		{"chatgpt.json", "ChatGPT", "I moved to Tromsø. Which tyres?; Studded ones, from Nokian. | Round we go?; And round.", "2023-11-14T22:13:24.5Z",
			"I repair accordions. | User keeps bees. | User lives in Norway."},
		{"claude.json", "Claude", "Why is my rye loaf flat?; It is overproofed. | Name a knot.; The bowline.", "2024-03-01T10:00:00Z", ""},
		{"claude-memories.json", "Claude", "", "", "Ines restores stained glass for churches around Ghent. | She is studying for a welding certificate this spring. | " +
			"Cycles to work | The rose window is due in May. | Dislikes coriander"},
		{"openwebui.json", "Open WebUI", "My kayak leaks.; Seal the hatch. | And the paddle?; Varnish it.", "2024-03-09T16:00:00Z", ""},
		{"llamacpp.jsonl", "llama.cpp", "Do owls migrate?; Snowy owls do.", "2024-07-03T09:46:41Z", ""},
		{"sillytavern.jsonl", "SillyTavern", "Who goes there?; I live in Lisbon. I work as a nurse.; A likely tale.; My sister is called Wren.", "2023-06-19T14:20:00Z", ""},
		{"mem0.json", "mem0", "", "", "Plays the oboe | Releases ship on Tuesdays"},
		{"mcp.jsonl", "MCP memory server", "", "", "Piet Hein: Lives in Delft | User: Speaks Frisian | Piet Hein works at Fokker"},
		{"proxy-2.pkl", "Ollama Memory Proxy", proxy, "2024-10-27T03:33:20.25Z", ""},
		{"proxy-3.pkl", "Ollama Memory Proxy", proxy, "2024-10-27T03:33:20.25Z", ""},
		{"proxy-4.pkl", "Ollama Memory Proxy", proxy, "2024-10-27T03:33:20.25Z", ""},
		{"proxy-5.pkl", "Ollama Memory Proxy", proxy, "2024-10-27T03:33:20.25Z", ""},
	} {
		t.Run(c.file, func(t *testing.T) {
			user := s.As(t, c.file)
			report := upload(user, "misleading.txt", exported(t, c.file))
			Equal(t, report.Get("formats").Raw+report.Get("problems").Raw, JSON([]string{c.format})+"[]")
			Equal(t, upload(user, "again", exported(t, c.file)).Get("stored").Raw, "{}")
			Equal(t, user.Transcript(), c.transcript)
			Equal(t, savedFacts(user), c.facts)
			if c.began != "" {
				Equal(t, user.Stored()[0].Get("time").Str, c.began)
			}
			user.Forget(M{"all": "space"})
			Equal(t, upload(user, "forgotten", exported(t, c.file)).Get("stored").Raw, "{}")
			Equal(t, user.Transcript()+savedFacts(user), "")
		})
	}
}

func TestImportKeepsDetails(t *testing.T) {
	s, _ := start(t)
	for _, name := range []string{"chatgpt.json", "mem0.json", "mcp.jsonl", "sillytavern.jsonl"} {
		upload(s.Client, name, exported(t, name))
	}
	get := func(kind, words, field string) string {
		return s.Get("/hamr/v1/memories/" + s.IDOf(kind, words)).Get(field).String()
	}
	Equal(t, get("message", "Which tyres", "title"), "Winter tyres")
	Equal(t, get("message", "Studded", "model"), "gpt-4o")
	Equal(t, get("message", "Studded", "sources"), `[{"conversation":"tyres","message":"a1"}]`)
	Equal(t, get("message", "Lisbon", "time")+get("message", "likely", "time"), "2023-06-19T14:21:05Z2023-06-19T14:23:00Z")
	Equal(t, get("message", "likely", "name"), "Odo")
	Equal(t, get("fact", "bees", "time"), "2023-02-03T00:00:00Z")
	Equal(t, get("fact", "oboe", "time")+get("fact", "oboe", "expires"), "2025-01-02T10:04:05Z2999-01-02T00:00:00Z")
	Equal(t, get("fact", "Delft", "claim.subject")+"/"+get("fact", "Delft", "claim.attribute"), "piet hein/home")
	Contains(t, s.Block("Do I play the oboe?"), "Plays the oboe")

	// A later saved memory retires an earlier one, and Piet's home is not the user's.
	upload(s.Client, "later", `[{"id": "9", "memory": "User lives in Peru.", "created_at": "2025-06-01"}]`)
	s.Post("/hamr/v1/consolidate", "")
	Equal(t, get("fact", "Norway", "status")+" "+get("fact", "Delft", "status"), "outdated current")

	s.Forget(M{"ids": []string{s.IDOf("message", "Studded")}})
	Equal(t, get("message", "Which tyres", "title"), "")
}

func TestImportKnowsWhatWasRestored(t *testing.T) {
	s, _ := start(t)
	files := []string{"chatgpt.json", "mem0.json", "mcp.jsonl", "sillytavern.jsonl"}
	for _, name := range files {
		upload(s.Client, name, exported(t, name))
	}
	s.Forget(M{"ids": []string{s.IDOf("fact", "oboe"), s.IDOf("fact", "Norway"), s.IDOf("message", "Round we")}})
	other := NewHome(t).Serve(NewUpstream(t).URL)
	upload(other.Client, "hamr", s.Get("/hamr/v1/export").Body)
	for _, name := range files {
		Equal(t, upload(other.Client, name, exported(t, name)).Get("stored").Raw, "{}")
	}
	Equal(t, other.Transcript()+savedFacts(other.Client), s.Transcript()+savedFacts(s.Client))
}

func TestImportedRolePlayGivesNoFacts(t *testing.T) {
	t.Parallel()
	h := NewHome(t).WithEmbedder()
	Contains(t, h.Run("import", "--wait", h.Write("tale", exported(t, "sillytavern.jsonl")),
		h.Write("chat", JSON(webUIChat("a", "", 1700000000, "I live in Porto.", "Nice.")))), "role-play")
	s := h.Serve(NewUpstream(t).URL)
	Equal(t, s.Status("pending").Int(), 0)
	Equal(t, s.Get("/hamr/v1/memories?kind=fact").Get("memories.#.text").Raw, `["I live in Porto."]`)
}

func TestLaterExportsAddWhatIsNew(t *testing.T) {
	s, _ := start(t)
	bring := func(at int64, texts ...string) int64 {
		return upload(s.Client, "chats", JSON([]M{webUIChat("a", "", at, texts...)})).Get("stored.message").Int()
	}
	bring(1000, "one", "two")
	Equal(t, bring(1000, "one", "two", "three", "four"), 2)
	Equal(t, bring(2000, "one", "two", "edited", "answered"), 2)
	Equal(t, s.Transcript(), "one; two; (three); (four); edited; answered")
	Equal(t, bring(1500, "one", "two", "an older try"), 1)
	Equal(t, bring(3000, "one", "two", "three", "four", "five"), 1)
	Equal(t, s.Transcript(), "one; two; three; four; (edited); (answered); (an older try); five")

	// Another reply to what is forgotten could give it away.
	s.Forget(M{"ids": []string{s.IDOf("message", "five")}})
	Equal(t, bring(3000, "one", "two", "three", "four", "five", "five, you say", "seven"), 1)
	Lacks(t, s.Transcript(), "five")
}

func TestImportDoesNotDoubleLiveChats(t *testing.T) {
	s, up := start(t)
	chat := func(id, reply string, texts ...string) {
		up.Says(reply)
		s.With("X-OpenWebUI-Chat-Id", id).With("X-OpenWebUI-User-Id", "u1").Chat(texts...)
	}
	chat("whole", "Hello.", "Hi")
	chat("whole", "Stopped in the mid", "Hi", "Hello.", "yes")
	chat("midway", "Later reply.", "Early", "Early reply.", "Later")
	now := time.Now().Unix()
	export := JSON([]M{
		webUIChat("whole", "u1", now, "Hi", "Hello.", "yes", "Stopped in", "yes", "Again."),
		webUIChat("midway", "u1", now, "Early", "Early reply.", "Later", "Later reply.", "Last"),
	})
	Equal(t, upload(s.Client, "chats", export).Get("users").Raw, `["u1"]`) // whom hamr knows
	Equal(t, upload(s.Client, "chats", export).Get("stored").Raw, "{}")
	Equal(t, s.As(t, "u1").Transcript(), "Hi; Hello.; yes; Stopped in the mid; yes; Again. | Later; Later reply.; Early; Early reply.; Last")
}

func TestImportHeedsChatCommands(t *testing.T) {
	s, up := start(t)
	texts := []string{"Hi"}
	chat := s.With("X-OpenWebUI-Chat-Id", "a")
	up.Says("Noted.")
	for _, next := range []string{"hamr: off", "My secret is rhubarb", "HAMR: on", "Bye", ""} {
		texts = append(texts, chat.Post("/api/chat", JSON(M{"model": "m", "stream": false, "messages": Messages(texts...)})).Get("message.content").Str, next)
	}
	export := JSON(webUIChat("a", "", time.Now().Unix(), texts...))
	for _, c := range []Client{s.Client, s.As(t, "elsewhere")} {
		upload(c, "chats", export)
		Equal(t, c.Transcript(), "Hi; Noted.; Bye; Noted.")
	}
}

func TestImportKeepsUsersApart(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	s := h.Serve(NewUpstream(t).URL)
	h.Write("mem0/a.json", `{"results": [{"id": "1", "memory": "Plays the oboe", "user_id": "ines"}, {"id": "2", "memory": "Nobody's"}]}`)
	h.Write("mem0/b.json", `[{"id": "3", "memory": "Plays the tuba", "user_id": "piet"}]`)
	h.Write("admin.json", JSON([]M{webUIChat("a", "ines", 1000, "Hers"), webUIChat("b", "piet", 1000, "His")}))
	Contains(t, h.Run("import", "--user", "carol", "mem0", "admin.json"), "several users", `"ines"`, `"piet"`)
	h.Run("import", "--user", "dora", "mem0/b.json")
	for user, want := range map[string]string{"ines": "HersPlays the oboe", "piet": "HisPlays the tuba", "carol": "Nobody's", "dora": "Plays the tuba", "default": ""} {
		Equal(t, s.As(t, user).Transcript()+savedFacts(s.As(t, user)), want)
	}
}

func TestImportRedactsSecrets(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	chat := webUIChat("a", "", 1000, "My password is Zq7!mulberry9", "I will not repeat Zq7!mulberry9.")
	chat["title"] = "About Zq7!mulberry9"
	h.Run("import", h.Write("chat", JSON(chat)), h.Write("mem0", `[{"id": "1", "memory": "My password is Zq7!mulberry9"}]`))
	h.Erased("mulberry9")
	Contains(t, h.Run("search", "password"), "[secret]")
}

func TestImportResumesAfterAKill(t *testing.T) {
	t.Parallel()
	h := NewHome(t)
	s := h.Serve(NewUpstream(t).URL)
	var chats []M
	for i := range 20 {
		var texts []string
		for j := range 30 + 420*(i%10/9) { // some take several commits
			texts = append(texts, fmt.Sprintf("Line %d of chat %d", j, i))
		}
		chats = append(chats, webUIChat(fmt.Sprint(i), "", 1000, texts...))
	}
	path := h.Write("chats.json", JSON(chats))
	killed := h.Launch("import", path)
	Eventually(t, "the first commit", func() bool { return s.Status("messages").Int() > 0 })
	killed.Kill()
	report := gjson.Parse(h.Run("import", "--json", path))
	Equal(t, report.Get("stored.message").Int()+report.Get("skipped").Int(), 1440)
	Equal(t, s.Status("messages").Int(), 1440)
	Lacks(t, s.Transcript(), "(")
	parents := map[string]bool{}
	for line := range strings.Lines(s.Get("/hamr/v1/export").Body) {
		if m := gjson.Parse(line); m.Get("kind").Str == "message" {
			parents[m.Get("parent").Str] = true
		}
	}
	Equal(t, len(parents), 1440-20+1) // each conversation is one chain
}
