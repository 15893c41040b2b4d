package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// column joins a field of all the members of a list.
func column(r Reply, path string) string {
	var all []string
	for _, v := range r.Get(path).Array() {
		all = append(all, v.String())
	}
	return strings.Join(all, " | ")
}

func TestSearchAcrossTiers(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	h := NewHome(t).WithEmbedder().Serve(up.URL)
	h.TellAt("2025-03-01T23:30:00Z", "I live in Tartu. My phone number is 5551234987.", "Noted.")
	h.TellAt("2025-06-10T10:00:00Z", "I have a dog called Biscuit.", "A fine name.")
	h.Chat(strings.Repeat("The minutes of the meeting go on. ", 20) + "The boiler needs a new valve.")
	h.At("/u/other").Tell("My dog is called Rex.")
	h.Post("/hamr/v1/consolidate", "")
	search := func(query, field string) string { return column(h.Get("/hamr/v1/search?"+query), "memories.#."+field) }

	for query, want := range map[string]string{
		"q=dog&kind=message":                          "I have a dog called Biscuit.",
		"q=puppy&kind=fact":                           "I have a dog called Biscuit.",
		"q=pets&kind=fact":                            "I have a dog called Biscuit.",
		"q=1234&kind=fact":                            "My phone number is 5551234987.",
		"q=tartu&kind=fact":                           "I live in Tartu.",
		"q=quantum+chromodynamics":                    "",
		"q=dog&to=2025-06-09":                         "",
		"kind=message&from=2025-03-01&to=2025-03-01":  "Noted. | I live in Tartu. My phone number is 5551234987.",
		"attribute=home":                              "I live in Tartu.",
		"conversation=2025-06-10T10:00:00Z&kind=fact": "I have a dog called Biscuit.",
		"q=dog&model=m":                               "",
	} {
		if got := search(query, "text"); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	if excerpt := search("q=boiler+valve&model=m&kind=message", "excerpt"); !strings.HasSuffix(excerpt, "a new valve.") || len(excerpt) > 300 {
		t.Errorf("the excerpt is %q", excerpt)
	}
	Equal(t, search("conversation=2025-06-10T10:00:00Z&kind=message", "role"), "user | assistant")
	Contains(t, column(h.Get("/hamr/v1/attributes"), "attributes.#.name"), "home", "pet")

	fact := h.Get("/hamr/v1/memories/" + search("attribute=home", "id"))
	Equal(t, column(fact, "quotes.#.text"), "I live in Tartu.")
	Equal(t, search("ids="+fact.Get("quotes.0.memory").Str, "role"), "user")

	for _, bad := range []string{"from=March", "cursor=x", "ids=%21", "kind=note", "topic=-", "limit=0"} {
		Equal(t, h.Do(http.MethodGet, "/hamr/v1/search?"+bad, "").Status, http.StatusUnprocessableEntity)
	}
}

func TestPagesHoldWhileTurnsArrive(t *testing.T) {
	t.Parallel()
	h := NewHome(t).Serve(NewUpstream(t).URL)
	chat := func(n int) { h.With("X-Hamr-Conversation", fmt.Sprint(n)).Chat(fmt.Sprint("Note ", n)) }
	for n := range 5 {
		chat(n)
	}
	for route, field := range map[string]string{"search?kind=message&q=note": "memories.#.text", "conversations?model=m": "conversations.#.id", "receipts?": "receipts.#.typed"} {
		whole := column(h.Get("/hamr/v1/"+route), field)
		var pages []string
		for cursor := ""; len(pages) == 0 || cursor != ""; {
			page := h.Get("/hamr/v1/" + route + "&limit=2&cursor=" + cursor)
			pages, cursor = append(pages, column(page, field)), page.Get("next").Str
			chat(100*len(route) + len(pages))
		}
		Equal(t, strings.Join(pages, " | "), whole)
		if len(pages) < 3 {
			t.Errorf("%s: %q", route, pages)
		}
	}
	Equal(t, column(h.Get("/hamr/v1/conversations?model=other"), "conversations"), "")
	Equal(t, column(h.Get("/hamr/v1/conversations?to=2020-01-01"), "models"), "m")
	Equal(t, column(h.At("/s/other").Get("/hamr/v1/receipts"), "receipts"), "")
}

func TestReceiptsNameTheirMemoriesUntilForgotten(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	h := home.Serve(NewUpstream(t).URL)
	h.Tell("My locker code is 4417.")
	header := h.Chat("What is my locker code?").Header
	receipt := h.Receipt(header)
	id := receipt.Get("candidates.0.memory").Str
	Equal(t, receipt.Get("typed").Str, "What is my locker code?")
	Equal(t, receipt.Get("memories."+id+".text").Str, "My locker code is 4417.")
	Contains(t, home.Run("receipts", "last"), "    [", "injected", "terms +", "× recency", id)

	tried := h.Post("/hamr/v1/recall", `{"query": "What is my locker code?", "explain": true}`)
	Equal(t, column(tried, "explanation.candidates.#.memory"), column(tried, `results.#(kind=="message")#.id`))
	Contains(t, home.Run("search", "--explain", "What is my locker code?"), "Gate", "4417")

	home.Run("forget", "--yes", "--query", "locker")
	Lacks(t, h.Receipt(header).Body+h.Get("/hamr/v1/receipts").Body+home.Run("receipts", "last"), "locker", "4417")
}

func TestGraphAndFactsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	h := home.Serve(NewUpstream(t).URL)
	h.TellAt("2025-02-10T10:00:00Z", "My sister Odile lives in Lyon. Her husband Marc works at Renault.")
	h.TellAt("2025-02-01T10:00:00Z", "I live in Tartu.")
	h.TellAt("2025-03-01T10:00:00Z", "I moved to Porto last week.")
	h.Post("/hamr/v1/consolidate", "")
	Equal(t, column(h.Get("/hamr/v1/graph"), "edges.#.[from,label,to]"), strings.Join([]string{
		`["self","sister","entity:odile"]`, `["entity:odile","home","entity:lyon"]`, `["entity:odile","husband","entity:marc"]`,
		`["entity:marc","employer","entity:renault"]`, `["self","home","entity:porto"]`,
	}, " | "))
	around := home.Run("graph", "My", "Sister")
	Contains(t, around, "Odile → Marc: husband", "lives in Lyon")
	Lacks(t, around, "Porto")

	Equal(t, column(h.Get("/hamr/v1/search?attribute=home"), "memories.#.claim.value"), "Porto | Tartu | Lyon")
	Contains(t, home.Run("search", "--explain", "Where do I live now?"), "user: I live in Tartu.\n      left out: no longer true")
	Lacks(t, home.Run("facts"), "Tartu")
	old := gjson.Get(home.Run("facts", "--outdated", "--json"), `memories.#(status=="outdated").id`).Str
	Contains(t, home.Run("show", old), "replaced by", "quote", "I live in Tartu.")
	Contains(t, home.Run("edit", old, "--restore", "--pin", "--text", "I also live in Tartu."), "(pinned)", "and was: I live in Tartu.")
	Contains(t, h.Block("hello"), "I also live in Tartu.")
	Contains(t, home.Run("timeline", "--from", "2025-02-15"), "Porto")
	Lacks(t, home.Run("timeline", "--from", "2025-02-15"), "Odile")
	Contains(t, home.Run("status", "--server", h.URL), "3 messages", "0 lost turns")

	Contains(t, home.Fail("edit", old), "needs a change")
	Contains(t, home.Fail("edit", old, "--importance", "NaN"), "from 0 to 1")
	Contains(t, home.Fail("show", "zzzzzz"), "not found")
	Contains(t, home.Fail("timeline", "--to", "soon"), "want a date")
}

func TestStoredTextCannotActOnTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\a \x1b[2J \u009b31m \u202e \r\b\x7f $(reboot)"
	home := NewHome(t)
	h := home.Serve(NewUpstream(t).URL)
	h.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": hostile, "messages": []M{{"role": "user", "name": hostile, "content": "My boat is teal " + hostile}}}}}))
	h.Post("/api/chat", JSON(M{"model": hostile, "messages": Messages("Is my boat teal? " + hostile)}))
	id := h.Post("/hamr/v1/memories", JSON(M{"text": "My sister Odile has a boat " + hostile})).Get("id").Str
	h.At("/u/a%E2%80%AEb").Tell("A boat.")
	h.Do(http.MethodPatch, "/hamr/v1/user", JSON(M{"display_name": "boat " + hostile}))
	h.Post("/hamr/v1/consolidate", "")
	for _, args := range [][]string{
		{"search", "boat"}, {"search", "--explain", "boat"}, {"facts"}, {"show", id}, {"edit", id, "--pin"}, {"timeline"}, {"timeline", "boat"},
		{"timeline", "--conversation", hostile}, {"receipts"}, {"receipts", "last"}, {"graph", "odile"}, {"users"}, {"forget", "--preview", "--all"},
	} {
		for _, out := range []string{home.Run(args...), home.Run(append(args, "--json")...)} {
			if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) || !strings.Contains(strings.ToLower(out), "odile") && !strings.Contains(out, "boat") {
				t.Errorf("hamr %q printed %q", args, out)
			}
		}
	}
	Equal(t, gjson.Get(home.Run("show", id, "--json"), "text").Str, "My sister Odile has a boat "+hostile)
	offered := home.Run("__complete", "show", "") + home.Run("__complete", "forget", "--conversation", "")
	Contains(t, offered, id+"\tMy sister")
	Lacks(t, offered, "\x1b", "$(")
}

func TestEveryCommandHasExamplesAndCompletes(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	commands := 0
	for line := range strings.Lines(home.Run("__complete", "")) {
		if name, _, found := strings.Cut(line, "\t"); found && name != "help" && name != "completion" && name != "version" {
			Contains(t, home.Run(name, "--help"), "Examples:\n", "hamr "+name)
			commands++
		}
	}
	if commands < 15 {
		t.Errorf("only %d commands are offered", commands)
	}
	home.Run("remember", "--user", "alice", "--space", "boats", "The dinghy is teal")
	Contains(t, home.Run("__complete", "facts", "--user", "al"), "alice")
	Contains(t, home.Run("__complete", "facts", "--user", "alice", "--space", ""), "boats")
	Contains(t, home.Run("completion", "bash"), "__start_hamr")
}
