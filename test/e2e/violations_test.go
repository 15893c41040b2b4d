package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestTheViolationLog(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t), NewUpstream(t)
	s := home.Serve(up.URL)
	Equal(t, s.Get("/hamr/v1/violations").Get("violations").Raw, "[]")
	ban := s.AddRule("ban", "banana")
	putNote(s.Client, "default/hp", 12)
	s.AddRule("grounding", "*")
	a := &app{Talk: s.Talk(up, DialectOf("/v1/messages"), false)}
	a.says("What shall I pack?", "Bread. And a banana.")
	banned := a.last.Header.Get("X-Hamr-Receipt")
	a.tells("hamr: why", "wrote the banned phrase `banana`; the sentence was cut")
	a.says("How am I doing?", "Your hp is 7.")

	first := s.Get("/hamr/v1/violations?limit=1")
	Equal(t, first.Get("violations.#.[kind,note_name,action]").Raw, `[["grounding","hp","reminded"]]`)
	second := s.Get("/hamr/v1/violations?limit=1&cursor=" + first.Get("next").Str)
	Equal(t, second.Get("violations.#.[kind,rule,text,receipt]").Raw, JSON([][]string{{"ban", ban, "banana", banned}}))
	Equal(t, second.Get("next").Str, "")
	Equal(t, s.Get("/hamr/v1/receipts/"+banned).Get("violations").Raw, second.Get("violations").Raw)
	Equal(t, s.Do("GET", "/hamr/v1/violations?cursor=-", "").Status, 422)
	Equal(t, s.As(t, "bob").Get("/hamr/v1/violations").Get("violations.#").Int(), 0)

	Contains(t, home.Run("rules", "violations"), banned, `banned phrase "banana"`, `misstated the note "hp"`)
	Contains(t, home.Run("rules", "violations", "--limit", "1"), "There are more")
	Contains(t, home.Run("receipts", banned), `Violation: wrote the banned phrase "banana"`)
	home.Run("rules", "delete", ban)
	Equal(t, gjson.Get(home.Run("rules", "violations", "--json"), "violations.1.[rule,text]").Raw, JSON([]string{ban}))
}

func TestWhyTellsOfDriftHooksAndTools(t *testing.T) {
	t.Parallel()
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Query().Get("say")) }))
	defer hook.Close()
	up := NewUpstream(t)
	s := NewHome(t).WithEmbedder().Serve(up.URL, "--tools", "--hook", hook.URL+`?say={"violation":"curt"},`+hook.URL+"?say=nonsense")
	s.Tell("My tortoise is called Quillon.")
	s.AddRule("goal", "Plan a week in Lisbon")
	a := &app{Talk: s.Talk(up, Dialects[0], false)}
	played(a.Talk, Messages("What does he eat?"), Calling("hamr_recall", `{"query":"What is my tortoise called?"}`), Round{Text: "Tortoises eat dandelions, clover and other weeds from the garden."})
	a.tells("hamr: why", "Drift from the goal: ", "a hook reported `curt`", "Hook 2 failed before", "Tool call: recall (")
}
