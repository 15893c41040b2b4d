package e2e

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestAConversationMovesWithWhatWasMadeFromIt(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).WithEmbedder()
	s := home.Serve(up.URL)
	work := s.At("/u/bea/s/work")
	const first, second = "2026-01-05T10:00:00Z", "2026-03-05T10:00:00Z"
	s.TellAt(first, "I live in Leeds. I am vegetarian.", "Noted, and Mercy Hospital is near.")
	s.TellAt(second, "I moved to Porto. I am vegetarian. I work at Mercy Hospital.", "How exciting.")
	s.Settled()
	s.Do(http.MethodPatch, "/hamr/v1/memories/"+s.IDOf("fact", "Mercy"), `{"pinned": true}`)
	transcript := s.Transcript()
	facts := func(c Client) string {
		return c.Get("/hamr/v1/memories?kind=fact").Get("memories.#.[text,status,pinned,sources.#]").Raw
	}

	moved := s.Post("/hamr/v1/move", JSON(M{"conversations": []string{second}, "user": "bea", "space": "work"}))
	Equal(t, moved.Get("counts.message").Int(), 2)
	Equal(t, s.Transcript(), "I live in Leeds. I am vegetarian.; Noted, and Mercy Hospital is near.")
	Equal(t, facts(s.Client), `[["I am vegetarian.","current",false,1],["I live in Leeds.","current",false,1]]`)
	Contains(t, facts(work), `["I work at Mercy Hospital.","current",true,1]`, `["I am vegetarian.","current",false,1]`, "Porto")
	Lacks(t, s.Settled(), "Porto")
	Lacks(t, work.Settled(), "Leeds")

	Contains(t, home.Run("move", second, "--user", "bea", "--space", "work", "--to-user", "default", "--to-space", "main"), "Moved 2 messages")
	Equal(t, s.Transcript(), transcript)
	Contains(t, facts(s.Client), `["I live in Leeds.","outdated",false,1]`, `["I am vegetarian.","current",false,2]`, `Hospital.","current",true`)
	Equal(t, work.Get("/hamr/v1/memories").Get("memories.#").Int(), 0)
}

func TestAMovedChatGoesOnAndStaysForgotten(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	up.Says("Noted.")
	history := []string{"The fence needs painting before the autumn.", "Noted.", "The spare key is under the heron."}
	s.Chat(history[:1]...)
	s.Chat(history...)
	// A move that broke off after copying, before this was forgotten.
	home.Run("import", "--space", "house", home.Write("copy.jsonl", home.Run("export")))
	s.Forget(M{"query": "heron"})

	home.Run("move", s.Stored()[0].Get("sources.0.conversation").Str, "--to-space", "house")
	house := s.At("/s/house")
	house.Chat(append(history, "Noted.", "Which colour suits it?")...)
	Contains(t, house.Transcript(), "autumn.; Noted.; Which colour suits it?")
	Equal(t, s.Transcript(), "")
	home.Erased("heron")
}

func TestAMoveThatCannotBeMadeChangesNothing(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	s.Tell("apples")
	for body, status := range map[string]int{
		`{"conversations": ["apples", "pears"], "space": "work"}`: http.StatusNotFound,
		`{"conversations": ["apples"]}`:                           http.StatusUnprocessableEntity,
		`{"conversations": ["apples"], "user": "a/b"}`:            http.StatusUnprocessableEntity,
		`{"conversations": [], "space": "work"}`:                  http.StatusUnprocessableEntity,
	} {
		Equal(t, s.Do(http.MethodPost, "/hamr/v1/move", body).Status, status)
	}
	Contains(t, home.Fail("move", "apples"), "--to-user, --to-space or both")
	Contains(t, home.Fail("move", "--to-space", "work"), "or --all")
	Equal(t, s.Transcript()+s.At("/s/work").Transcript(), "apples")
}

func TestImportedFactsSurviveAMoveAndAreNotDoubled(t *testing.T) {
	t.Parallel()
	const graph = `{"type": "entity", "name": "Odile", "entityType": "person", "observations": ["Keeps bees", "Sails on Sundays", "Speaks Breton"]}`
	here, there := NewHome(t), NewHome(t)
	facts := func() int64 { return gjson.Get(here.Run("facts", "--json"), "total").Int() }
	here.Run("import", here.Write("memory.jsonl", graph))
	there.Run("import", there.Write("memory.jsonl", graph))
	imported := facts()
	here.Run("import", here.Write("export.jsonl", there.Run("export")))
	Equal(t, facts(), imported)
	here.Run("users", "link", "--user", "alice", "default", "--yes")
	Equal(t, facts(), imported)
	Contains(t, here.Run("facts", "--user", "alice"), "bees", "Sundays", "Breton")
}

func TestAnImportDoesNotUndoAMove(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	file := home.Write("chat.json", JSON(webUIChat("k", "", 1700000000, "I live on Wobble Lane.", "Noted.", "The fence is green.", "Fine.")))
	home.Run("import", file)
	older := home.Write("older.jsonl", home.Run("export"))
	home.Run("forget", "--query", "Wobble", "--yes")
	home.Run("move", "k", "--to-space", "w")
	Contains(t, home.Run("import", file, older), "nothing new")
	Contains(t, home.Run("move", "k", "--to-space", "w"), "Moved nothing")

	// It can come back, also on another machine.
	next := NewHome(t)
	next.Run("import", next.Write("all.jsonl", home.Run("export", "--all-spaces")))
	for _, h := range []*Home{home, next} {
		h.Run("move", "k", "--space", "w", "--to-space", "main")
		h.Run("move", "--all", "--space", "w", "--to-space", "main") // its nodes forget nothing
		Contains(t, h.Run("search", "fence"), "The fence is green.")
		h.Erased("Wobble")
	}
}

func TestAMovedChatKeepsItsCommands(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	chat := s.With("X-Hamr-Conversation", "k")
	chat.Chat("The fence is green.")
	chat.Chat("hamr: remember my cat is Mog")
	chat.Chat("hamr: off")
	home.Run("move", "k", "--to-space", "w")
	chat.At("/s/w").Chat("I see Doctor Varga.")
	chat.Chat("I see Doctor Varga on Mondays.")
	home.Erased("Varga")
	Contains(t, home.Run("facts", "--space", "w"), "Mog")
	Lacks(t, home.Run("facts"), "Mog")
}

func TestAForgottenSectionOutlastsAnEditElsewhere(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	lease := func(rent string) string {
		home.Run("import", home.Write("lease.md", "# Lease\n\n## Rent\n\nThe rent is "+rent+" a month.\n\n## Pets\n\nFerrets are allowed.\n"))
		return home.Run("timeline", "--conversation", "document:lease.md")
	}
	lease("900")
	home.Run("forget", "--query", "ferrets", "--yes")
	for _, rent := range []string{"950", "900"} {
		Contains(t, lease(rent), rent)
		Lacks(t, lease(rent), "Ferrets")
	}
	home.Run("forget", "--conversation", "document:lease.md", "--yes")
	lease("900")
	Contains(t, lease("900"), "900", "Ferrets")
}
