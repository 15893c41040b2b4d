package e2e

import (
	"net/http"
	"testing"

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
