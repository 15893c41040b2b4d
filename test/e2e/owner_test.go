package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

func TestWithNoEmbedderOnlyExplicitFactsAreMade(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	first := strings.TrimSpace(home.Run("remember", "I live in Tartu.")) // before any server has run
	s := home.Serve(NewUpstream(t).URL)
	s.Tell("I work at Alderbrook.")
	Equal(t, gjson.Get(home.Run("remember", "--json", "I", "live", "in", "Tartu."), "id").Str, first)
	Contains(t, s.Block("Where do I live?"), "Tartu")

	fact := s.Post("/hamr/v1/memories", `{"text": " I live in Porto. "}`)
	Equal(t, fact.Get("[kind,text,status,sources,explicit]").Raw, `["fact","I live in Porto.","current",[],true]`)
	Equal(t, listed(s.Client, "fact"), "(I live in Tartu); I live in Porto")
	Lacks(t, s.Block("Where do I live?"), "Tartu")
	Equal(t, s.Status("[messages,episodes,facts]").Raw, "[1,1,2]")
	Lacks(t, s.Post("/hamr/v1/memories", `{"text": "My password is hunter2hunter2"}`).Body, "hunter2")

	Contains(t, home.Fail("remember", "--expires", "6m", "I am away."), "minutes or months")

	s.Stop() // what was said meanwhile is read once there is an embedder
	Contains(t, listed(home.WithEmbedder().Serve(NewUpstream(t).URL).Client, "fact"), "Alderbrook")
}

func TestWhatIsPinnedIsGivenOnceToEveryChat(t *testing.T) {
	s, up := start(t)
	s.Tell(life...)
	fact := s.Post("/hamr/v1/memories", `{"text": "Answer in British English.", "pinned": true}`).Get("@this")
	c := s.Talk(up, Dialects[0], false)
	Equal(t, strings.Count(c.Receipt(c.Say("Hello.", "hi").Header).Get("block").Str, "\n"), 1)
	c.Say("Biscuit.", "hi", "Hello.", "What is my dog called?")
	Equal(t, strings.Count(up.Last().Body, "British English"), 1)
	inOrder(t, s.Block("What is my dog called?"), "British English", "Biscuit")
	Equal(t, s.As(t, "another").Block("hi"), "")
	Equal(t, s.Post("/hamr/v1/recall", `{"query": "hi", "budget": 5}`).Get("block").Str, "")

	amend(s.Client, fact, M{"pinned": false})
	Equal(t, s.Block("hi"), "")
	amend(s.Client, having(s.Client, "message", "dog is called"), M{"pinned": true})
	Contains(t, s.Block("hi"), "Biscuit")
}

func TestACorrectionStandsInForWhatWasSaid(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t).WithEmbedder(), NewUpstream(t)
	s := home.Serve(up.URL)
	s.Tell("I live in Tartu.")
	fact := having(s.Client, "fact", "Tartu")
	Contains(t, s.Given("Where do I live?"), "Tartu")
	edited := amend(s.Client, fact, M{"text": "I live in Tallinn."})
	Equal(t, edited.Get("[id,sources,history.1.was]").Raw, JSON([]any{fact.Get("id").Str, fact.Get("sources").Value(), fact.Get("text").Str}))
	s.Chat("Where do I live?", "Noted.", "Thanks")
	Lacks(t, up.Last().Body, "Tartu")

	s.Stop() // other vectors have everything consolidated again
	s = home.WithModel(hubtest.Multilingual, "HAMR_EMBEDDER=paraphrase-multilingual-MiniLM-L12-v2").Serve(up.URL)
	Equal(t, listed(s.Client, "fact"), "I live in Tallinn")
	for _, question := range []string{"Where do I live?", "Where did I live before?"} {
		Contains(t, s.Block(question), "Tallinn")
		Lacks(t, s.Block(question), "Tartu")
	}
}

func TestImportanceReordersAndFades(t *testing.T) {
	s, _ := tiered(t)
	s.Tell("The spare key is in the blue jar.", "The spare key is in the red jar.")
	best := func() string {
		return s.Post("/hamr/v1/recall", `{"query": "Where is the spare key?", "kinds": ["message"]}`).Get("results.0.text").Str
	}
	other := having(s.Client, "message", map[bool]string{true: "red", false: "blue"}[strings.Contains(best(), "blue")])
	weight := func() float64 { return s.Get("/hamr/v1/memories/" + other.Get("id").Str).Get("importance").Num }
	before := weight()
	Contains(t, s.Given("Where is the spare key?"), other.Get("text").Str)
	made(s.Client, "fact")
	Equal(t, weight(), before) // being injected changes nothing
	amend(s.Client, other, M{"helpful": true})
	Equal(t, weight() > before, true)
	amend(s.Client, other, M{"importance": 1})
	Equal(t, best(), other.Get("text").Str)
	Equal(t, s.Block("How far away is the moon?"), "")
	amend(s.Client, other, M{"importance": 0})
	Equal(t, best() != other.Get("text").Str, true)
	Contains(t, s.Block("Where is the spare key?"), other.Get("text").Str)

	old, recent := s.As(t, "old"), s.As(t, "recent")
	texts := []string{"I am allergic to sesame.", "Noted.", "Right, let's go with the second quote from the roofer."}
	old.TellAt("2016-01-01T12:00:00Z", texts...)
	recent.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "c", "messages": Messages(texts...)}}}))
	importance := func(c Client, kind, words string) float64 { return having(c, kind, words).Get("importance").Num }
	Equal(t, importance(old, "fact", "sesame"), importance(recent, "fact", "sesame"))
	if was, is, fact := importance(recent, "message", "roofer"), importance(old, "message", "roofer"), importance(old, "fact", "sesame"); is < 0.5 || is >= was || was >= fact {
		t.Errorf("a decision has %v when new and %v when old, and an allergy %v", was, is, fact)
	}
}

func TestABadAmendmentChangesNothing(t *testing.T) {
	s, _ := start(t)
	s.Tell(life[1])
	message := "/hamr/v1/memories/" + having(s.Client, "message", "Biscuit").Get("id").Str
	fact := "/hamr/v1/memories/" + s.Post("/hamr/v1/memories", `{"text": "I play the cello."}`).Get("id").Str
	before := s.Get("/hamr/v1/memories").Body
	for _, c := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{http.MethodPatch, message, `{"text": "x", "pinned": true}`, 422, "only a fact's text"},
		{http.MethodPatch, message, `{"status": "outdated"}`, 422, "fact's status"},
		{http.MethodPatch, fact, `{"text": " "}`, 422, "empty"},
		{http.MethodPatch, fact, `{"importance": 2}`, 422, "importance"},
		{http.MethodPatch, fact, `{"expires": "soon"}`, 422, "RFC 3339"},
		{http.MethodPatch, fact, `{"expires": "2001-01-01T00:00:00Z"}`, 422, "has passed"},
		{http.MethodPatch, "/u/another" + fact, `{"pinned": true}`, 404, "another"},
		{http.MethodGet, "/u/another" + fact, ``, 404, "another"},
		{http.MethodGet, "/hamr/v1/memories/no!", ``, 404, "no!"},
		{http.MethodPut, fact, `{}`, 405, "PATCH"},
		{http.MethodPost, "/hamr/v1/memories", `{}`, 422, "text"},
		{http.MethodPost, "/hamr/v1/memories", JSON(M{"text": strings.Repeat("long ", 500)}), 422, "split it"},
	} {
		reply := s.Do(c.method, c.path, c.body)
		Equal(t, reply.Status, c.status)
		Contains(t, reply.Get("detail").Str, c.cause)
	}
	Equal(t, s.Get("/hamr/v1/memories").Body, before)
}

func TestCorrectionsCanBeTakenBack(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	s.TellAt("2026-01-08T12:00:00Z", "I have a dog named Biscuit. I live in Tartu.")
	s.TellAt("2026-03-08T12:00:00Z", "I moved to Porto.")
	s.Settled()
	patch := func(id string, change M) Reply { return s.Do("PATCH", "/hamr/v1/memories/"+id, JSON(change)) }
	dog, home := s.IDOf("fact", "Biscuit"), s.IDOf("fact", "Tartu")

	Equal(t, patch(dog, M{"text": "I have a dog named Max."}).Get("[explicit,claim.attribute]").Raw, `[true,"pet"]`)
	Equal(t, patch(dog, M{"text": "I have a dog named Biscuit."}).Get("[explicit,claim.attribute]").Raw, `["pet"]`)
	Contains(t, s.Block("What is my dog called?"), "Biscuit")
	Lacks(t, s.Block("What is my dog called?"), "Max")

	patch(home, M{"status": "current"})
	Equal(t, patch(home, M{"status": "outdated"}).Get("successor").Str, s.IDOf("fact", "Porto"))

	for range 8 {
		patch(dog, M{"helpful": true})
	}
	if importance := patch(dog, M{"helpful": false}).Get("importance").Num; importance >= 1 {
		t.Errorf("a memory that is marked wrong has the importance %v", importance)
	}
	preview := s.Forget(M{"ids": []string{home}, "preview": true})
	Equal(t, preview.Get("left.@values").Raw, `["I have a dog named Biscuit."]`)
}
