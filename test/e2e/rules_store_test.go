package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func TestRulesAPI(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t), NewUpstream(t)
	s := home.Serve(up.URL)
	c := s.As(t, "ann")
	changes := follow(t, c, "")
	ban := c.AddRule("ban", " As an AI ")
	Equal(t, c.Get("/hamr/v1/rules/"+ban).Get("text").Str, "As an AI")
	Equal(t, changes.next().Get("[change,kind,id]").Raw, `["rule","rule","`+ban+`"]`)
	var racers sync.WaitGroup
	for other, i := home.Serve(up.URL).As(t, "ann"), 0; i < 6; i++ {
		racers.Go(func() { []Client{c, other}[i%2].AddRule("pattern", ` \d+`) })
	}
	racers.Wait()
	Equal(t, c.AddRule("ban", "as an ai"), ban)
	c.With("X-Hamr-Conversation", "c1").AddRule("goal", "Plan a trip")
	c.Post("/hamr/v1/rules", JSON(M{"kind": "grounding", "text": "*", "conversation": "c2"}))
	Equal(t, c.RuleTexts(""), `As an AI;  \d+; Plan a trip; *`)
	Equal(t, c.RuleTexts("c2"), `As an AI;  \d+; *`)
	Equal(t, c.Status("rules").Int(), 4)
	Contains(t, home.Run("users"), "ann")

	bob := s.As(t, "bob")
	Equal(t, bob.Get("/hamr/v1/rules").Body, `{"rules":[]}`+"\n")
	Equal(t, bob.Do("DELETE", "/hamr/v1/rules/"+ban, "").Status, 404)
	for _, bad := range [][3]string{
		{"ban", " ", "empty"},
		{"grounding", "", "* for all"},
		{"hook", "x", "want goal, ban, pattern or grounding"},
		{"pattern", "(a", "missing closing )"},
		{"pattern", "a*", "empty text"},
		{"goal", strings.Repeat("x", 1001), "1000"},
		{"goal", "a\x00b", "control"},
	} {
		r := bob.Do("POST", "/hamr/v1/rules", JSON(M{"kind": bad[0], "text": bad[1]}))
		Equal(t, r.Status, 422)
		Contains(t, r.Get("detail").Str, bad[2])
	}
	for i := range 5 {
		bob.AddRule("goal", fmt.Sprint("Goal ", i))
	}
	Contains(t, bob.Do("POST", "/hamr/v1/rules", JSON(M{"kind": "goal", "text": "More"})).Get("detail").Str, "may have 5 goals")

	changes = follow(t, c, "?after=now")
	Equal(t, c.Do("DELETE", "/hamr/v1/rules/"+ban, "").Status, 204)
	Equal(t, changes.next().Get("[change,kind,id]").Raw, `["rule","`+ban+`"]`)
	Equal(t, c.Do("DELETE", "/hamr/v1/rules/"+ban, "").Status, 404)
	Equal(t, c.Do("GET", "/hamr/v1/rules/no-id", "").Status, 404)
}

func TestRuleCommandsInEveryDialect(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		a := &app{Talk: s.As(t, user).Talk(up, d, stream)}
		a.tells("hamr: ban banana", "Banned `banana`")
		a.tells("hamr: goal Plan a picnic", "`Plan a picnic`")
		Contains(t, a.says("What shall we bring?", "Bread. And a banana."), "Plan a picnic")
		Lacks(t, a.Dialect.Text(a.last.Body), "banana")
		a.tells("hamr: rules", "2 rules", "ban `banana`", "goal `Plan a picnic`")
		a.tells("hamr: unban Banana", "Dropped the ban")
		a.tells("hamr: drop the goal", "Dropped the goal")
		Lacks(t, a.says("Anything else?", "A banana."), "Plan a picnic")
		Contains(t, a.Dialect.Text(a.last.Body), "banana")
	})
}

func TestRuleCommands(t *testing.T) {
	staysInItsChat := func(t *testing.T, a, other *app) {
		a.tells("hamr: ban banana", "for this conversation")
		a.tells("hamr: ban BANANA", "holds already")
		a.tells("hamr: goal Plan a picnic")
		other.tells("hamr: rules", "No rule")
		a.says("What shall we bring to the lake?", "Bread, cheese and a blanket.")
		a.says("And to drink, on a hot day?", "Lemonade with plenty of ice.")
		conversation := a.Stored()[0].Get("sources.0.conversation").Str
		Equal(t, a.RuleTexts(conversation), "banana; Plan a picnic")
		a.keeps = 5 // without the answers that name the rules
		a.tells("hamr: list rules", "2 rules")
		a.keeps = 0
		a.tells("hamr: forget this chat", "2 rules", "ban: banana")
		a.tells("yes", "2 rules")
		Equal(t, a.RuleTexts(""), "")
	}
	commandCases(t, map[string]func(*testing.T, *app){
		"with an id": func(t *testing.T, a *app) {
			staysInItsChat(t, &app{Talk: named(a.Talk, "c1")}, a)
		},
		"as the first message": func(t *testing.T, a *app) { staysInItsChat(t, a, a.fork(0)) },
		"without an id": func(t *testing.T, a *app) {
			a.says("Let us plan something.", "Gladly.")
			staysInItsChat(t, a, a.fork(0))
		},
		"everywhere": func(_ *testing.T, a *app) {
			a.tells("hamr: everywhere ban delve", "for the whole space")
			b := a.fork(0)
			b.tells("hamr: ban delve", "already, for the whole space")
			b.tells("hamr: forget this chat", "Nothing")
			b.tells("hamr: drop delve", "Dropped")
		},
		"wording": func(t *testing.T, a *app) {
			a.tells("hamr: help", "`hamr: goal TEXT`", "`hamr: ban PHRASE`", "`hamr: rules`", "`hamr: drop WORDS`")
			for _, typed := range []string{`ban the word delve.`, `Ban: "as an AI."`, `ban e.g.`, "pattern `[0-9]{4}`", `ground *`, `goal Be brief.`} {
				a.tells("hamr: "+typed, "for this conversation")
			}
			Equal(t, a.RuleTexts(""), "delve; as an AI.; e.g.; [0-9]{4}; *; Be brief.")
			a.tells("hamr: goal Be kind", "hold too", "Be brief.")
			a.tells("hamr: forget that", "1 rule", "Be kind")
			a.tells("no")
			a.tells("hamr: drop goal", "several")
			a.tells("hamr: unban brief", "No rule")
			a.tells("hamr: drop brief", "Dropped")
			a.tells("hamr: drop *", "Dropped the grounding")
			a.tells("hamr: drop "+a.Get("/hamr/v1/rules").Get("rules.3.id").Str, "Dropped the pattern")
			a.tells("hamr: drop ?", "No rule")
			a.tells("hamr: drop", "Say which")
			a.tells("hamr: ban", "Give the rule's text")
			a.tells("hamr: everywhere nothing", "Give a rule")
			a.tells("hamr: pattern (a", "Nothing was stored", "missing closing")
			a.tells("hamr: off")
			a.tells("hamr: ban more", "Nothing was done")
			Equal(t, a.RuleTexts(""), "delve; as an AI.; e.g.; Be kind")
		},
		"set from outside": func(t *testing.T, a *app) {
			a.tells("hamr: everywhere ban delve")
			a.AddRule("ban", "delve")
			a.tells("hamr: forget that", "Nothing is stored")
			a.tells("hamr: unban delve", "a chat cannot drop it")
			a.tells("hamr: forget delve", "Nothing in memory")
			Equal(t, a.RuleTexts(""), "delve")
		},
	})
}

func TestAgentsCannotForgetRules(t *testing.T) {
	t.Parallel()
	s := NewHome(t).With("HAMR_AGENTS_FORGET_ALL=true").Serve(NewUpstream(t).URL)
	agent := s.MCP()
	agent.Call("forget", M{"id": s.Post("/hamr/v1/memories", JSON(M{"text": rowan})).Get("id").Str})
	agent.Refused("forget", M{"id": s.AddRule("ban", "delve")}, "no memory has the id")
	Equal(t, s.RuleTexts(""), "delve")
}

func TestRulesAreForgotten(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t), NewUpstream(t)
	s := home.Serve(up.URL)
	for user, selection := range map[string]M{"a": {"query": "Zanzibar77"}, "b": {"conversation": "c1"}, "c": {"all": "space"}, "d": {"all": "user"}} {
		a := &app{Talk: named(s.As(t, user).Talk(up, Dialects[0], false), "c1")}
		a.tells("hamr: goal Sail to zanzibar77")
		a.tells(`hamr: pattern \bzanzibar77\b!`)
		a.says("Where to?", "South.")
		old := home.Write("old.jsonl", home.Run("export", "--user", user))
		selection["preview"] = true
		Equal(t, a.Forget(selection).Get("counts.rule").Int(), 2)
		selection["preview"] = false
		a.Forget(selection)
		home.Erased("zanzibar77")
		home.Run("import", old)
		Equal(t, a.RuleTexts(""), "")
	}
	s.With("X-Hamr-Conversation", "only").AddRule("ban", "quokka88")
	Contains(t, home.Run("forget", "--yes", "--conversation", "only"), "1 rule")
	s.Do("DELETE", "/hamr/v1/rules/"+s.AddRule("ban", "wombat99"), "")
	s.Forget(M{"all": "space"})
	home.Erased("quokka88", "wombat99")
}

func TestRulesTravel(t *testing.T) {
	t.Parallel()
	home, other := NewHome(t), NewHome(t)
	home.Run("rules", "add", "ban", "as", "an", "AI")
	Contains(t, home.Run("rules", "--user", "bob"), "No rules")
	Contains(t, home.Run("rules", "add", "ban", "AS AN AI"), "there already")
	home.Run("rules", "add", "--conversation", "c1", "goal", "Plan *a* trip")
	gone := gjson.Get(home.Run("rules", "add", "--json", "ban", "soon"), "id").Str
	old := other.Write("old.jsonl", home.Run("export"))
	Contains(t, home.Run("__complete", "rules", "delete", ""), gone)
	Contains(t, home.Fail("rules", "delete", gone, "zzz"), "nothing was deleted")
	Contains(t, home.Run("rules", "delete", gone), "Deleted", "soon")
	Contains(t, home.Fail("rules", "add", "ban"), "a kind and a text")
	Contains(t, home.Fail("rules", "add", "pattern", "["), "missing closing ]")
	Contains(t, home.Run("export", "--format", "markdown"), "## Rules\n\n- ban: as an AI", `goal: Plan \*a\* trip`)

	file := other.Write("new.jsonl", home.Run("export"))
	Contains(t, other.Run("import", file), "2 rules")
	Lacks(t, other.Run("import", file, old), "rule")
	Equal(t, other.Run("export"), home.Run("export"))
	said, _ := other.Answer("", "import", other.Write("list.jsonl", `{"kind":"rule","rule":"ban","text":"delve"}
{"kind":"rule","rule":"pattern","text":"("}`))
	Contains(t, said, "1 rule", "line 2", "missing closing )")

	Contains(t, home.Run("move", "--to-space", "side", "c1"), "1 rule")
	Equal(t, gjson.Get(home.Run("rules", "list", "--space", "side", "--conversation", "c1", "--json"), "rules.0.kind").Str, "goal")
	Lacks(t, home.Run("rules"), "trip")
	home.Run("rules", "add", "--user", "ann", "ban", "as an ai")
	Contains(t, home.Run("users", "link", "--yes", "--user", "ann", "default"), "2 rules")
	Equal(t, strings.Count(home.Run("rules", "--user", "ann"), "\n"), 1)
	Contains(t, home.Run("rules", "--user", "ann", "--space", "side"), "trip")
}
