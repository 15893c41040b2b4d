package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "hamr/test/harness"
)

const (
	tripGoal   = "Plan a week's trip to Japan"
	onTheTrip  = "Spend three nights in Tokyo, and take the train to Kyoto."
	offTheTrip = "Knead the dough until it is smooth, then let it rise."
	reminder   = "strayed from the goal"
	correction = "wrong value for"
)

// logged returns a field of each violation, newest first.
func logged(c Client, field string) string {
	c.T.Helper()
	return c.Get("/hamr/v1/violations").Get("violations.#." + field).Raw
}

// block returns that of the app's last turn.
func (a *app) block() string { return a.Receipt(a.last.Header).Get("block").Str }

func (a *app) givenFor(text, reply string) string {
	a.T.Helper()
	a.says(text, reply)
	return a.block()
}

func TestAGoalStaysInSight(t *testing.T) {
	commandCases(t, map[string]func(*testing.T, *app){
		"once, until it is replaced": func(t *testing.T, a *app) {
			id := a.AddRule("goal", tripGoal)
			Contains(t, a.Block("Hello there."), tripGoal)
			Contains(t, a.says("Hello there.", onTheTrip), tripGoal)
			before := a.Sent()
			Equal(t, strings.Count(a.says("And then?", offTheTrip), tripGoal), 1)
			Equal(t, a.Extends(before), true)
			Equal(t, a.Receipt(a.last.Header).Get("drift").Exists(), false)
			Contains(t, a.Status("advice").Raw, "--embedder is none")
			a.Do("DELETE", "/hamr/v1/rules/"+id, "")
			a.AddRule("goal", "Learn to bake")
			sent := a.says("What now?", "Flour.")
			Contains(t, sent, "Learn to bake")
			Lacks(t, sent, tripGoal)
		},
		"in a regeneration": func(t *testing.T, a *app) {
			a.says("Hello there.", "Hello.")
			a.says("Where to?", "Nowhere.")
			a.AddRule("goal", tripGoal)
			Contains(t, a.fork(2).says("Where to?", onTheTrip), tripGoal)
			again := a.fork(2)
			Contains(t, again.says("Where to?", "Osaka."), tripGoal)
			Equal(t, a.Receipt(again.last.Header).Get("repeated").Bool(), true)
		},
		"deleted during a turn": func(t *testing.T, a *app) {
			id := a.AddRule("goal", tripGoal)
			a.Up.Does(func(w http.ResponseWriter, _ *http.Request) {
				a.Do("DELETE", "/hamr/v1/rules/"+id, "")
				_, body := a.Dialect.Reply(onTheTrip, false)
				_, _ = w.Write([]byte(body))
			})
			a.Post(a.Dialect.Path, a.Dialect.Request("m", false, "Hello there."))
			a.history = Messages("Hello there.", onTheTrip)
			Lacks(t, a.says("And then?", "Home."), tripGoal)
		},
		"through folds and cuts": func(t *testing.T, a *app) {
			a.AddRule("goal", tripGoal)
			a.Talk = a.Setting(M{"options": M{"num_ctx": 1024}})
			for turn := range 30 {
				if turn == 25 {
					a.keeps = 3
				}
				Equal(t, strings.Count(a.says(exchange(turn)), tripGoal), 1)
				if turn == 24 {
					Contains(t, a.Up.Last().Body, recapHeading)
				}
			}
		},
		"not without room or memory": func(t *testing.T, a *app) {
			a.AddRule("goal", strings.Repeat("Go to Japan. ", 70))
			a.Talk = a.Setting(M{"options": M{"num_ctx": 512}})
			Equal(t, a.Unchanged(Said("user", "Hello there.")).Get("left_out").Int(), 1)
			a.Talk = a.Setting(M{"options": M{"num_ctx": 8192}})
			a.Client = a.With("X-Hamr-Memory", "off")
			a.Unchanged(Said("user", "Hello again."))
		},
		"and is not stored when recited": func(t *testing.T, a *app) {
			a.AddRule("goal", tripGoal)
			a.says("Hello there.", a.fork(0).givenFor("Good day.", "Hm.")+"\n\nHello.")
			Lacks(t, a.Transcript(), "Japan")
		},
	})
}

func TestSustainedDriftBringsAReminder(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t).WithEmbedder(), NewUpstream(t)
	a := &app{Talk: home.Serve(up.URL).Talk(up, Dialects[0], true)}
	Eventually(t, "the embedder", func() bool { return a.Status("ready").Bool() })
	id := a.AddRule("goal", tripGoal)
	drift := func() float64 { return a.Receipt(a.last.Header).Get("drift").Float() }
	a.says("One.", offTheTrip)
	far := drift()
	a.says("Two.", onTheTrip)
	if near := drift(); near <= 0 || near > 0.7 || far < 0.9 {
		t.Errorf("drifts of %v near the goal and %v far from it", near, far)
	}
	a.says("Three.", offTheTrip)
	Lacks(t, a.says("Four.", "OK."), reminder)
	Equal(t, logged(a.Client, "kind"), `[]`)
	a.says("Five.", "That compiler error means a semicolon is missing.")
	Equal(t, logged(a.Client, "rule"), JSON([]string{id}))
	Equal(t, logged(a.Client, "receipt"), JSON([]string{a.last.Header.Get("X-Hamr-Receipt")}))

	before := a.Sent()
	a.Talk = home.Serve(up.URL).Talk(up, Dialects[0], true) // another process
	Contains(t, a.givenFor("Six.", onTheTrip), reminder, tripGoal)
	Equal(t, a.Extends(before), true)
	Lacks(t, a.givenFor("Seven.", onTheTrip), reminder)
}

func TestGroundingInEveryDialect(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		a := &app{Talk: named(s.As(t, user).Talk(up, d, stream), "c1")}
		id := putNote(a.Client, "game/hp", 12).Get("id").Str
		a.says("I look around.", "Your hp is 20.")
		Equal(t, a.Dialect.Text(a.last.Body), "Your hp is 20.")
		Equal(t, a.Receipt(a.last.Header).Get("violations.0.note").Str, id)
		Contains(t, a.givenFor("I walk on.", "You have 12 hp."), correction+" game/hp", "- game/hp = 12")
		Lacks(t, a.givenFor("I rest.", "You regain 3 hp."), correction)
		Equal(t, logged(a.Client, "kind"), `["grounding"]`)
	})
}

func TestGrounding(t *testing.T) {
	commandCases(t, map[string]func(*testing.T, *app){
		"of the notes that bear on the chat or that a rule names": func(t *testing.T, a *app) {
			putNote(a.Client, "game/gold", 250)
			putNote(a.Client, "home/door_code", "4471")
			a.says("Hello there.", "Your gold is 5. The door code is 1234.")
			Equal(t, logged(a.Client, "kind"), `[]`)
			id := a.AddRule("grounding", "game/")
			a.says("Go on.", "Your gold is 6. The door code is 1234.")
			Equal(t, logged(a.Client, "rule"), JSON([]string{id}))
			Contains(t, a.givenFor("And the door code?", "The door code is 1234."), "- game/gold = 250")
			Contains(t, a.givenFor("Really?", "The door code is 4471."), correction+" home/door_code", "= 4471")
		},
		"follows the reply that the client kept": func(t *testing.T, a *app) {
			a.Talk = named(a.Talk, "c1")
			putNote(a.Client, "game/hp", 12)
			a.says("Hello there.", "Hello.")
			right := a.fork(2)
			a.says("How am I?", "Your hp is 20.")
			right.says("How am I?", "You are in the best of health.")
			Lacks(t, right.says("Good.", "Indeed."), correction)
			Contains(t, a.says("Great.", "Quite."), correction)
			Contains(t, a.fork(4).says("Great.", "Very."), correction)
		},
		"for a client without history": func(t *testing.T, a *app) {
			a.Talk, a.keeps = named(a.Talk, "c1"), 1
			putNote(a.Client, "game/hp", 12)
			a.says("How am I?", "Your hp is 20.")
			putNote(a.Client, "game/hp", 9)
			Contains(t, a.says("I walk on through the wood.", "A troll."), correction, "hp = 9")
			Lacks(t, a.says("Let me run away.", "You flee."), correction)
		},
		"in a temporary chat": func(t *testing.T, a *app) {
			putNote(a.Client, "game/hp", 12)
			a.Client = a.With("X-Hamr-Memory", "read")
			a.says("What is my hp?", "Your hp is 20.")
			Contains(t, a.says("Sure?", "No."), correction)
		},
		"is forgotten": func(t *testing.T, a *app) {
			id := putNote(a.Client, "game/hp", 12).Get("id").Str
			a.says("What is my hp?", "Your hp is 20.")
			a.says("Is it so, bard?", "Your hp is 21.")
			a.Forget(M{"ids": []string{a.IDOf("message", "bard")}})
			Equal(t, logged(a.Client, "note"), JSON([]string{id}))
			a.Forget(M{"ids": []string{id}})
			Lacks(t, a.says("Well.", "Yes."), correction, "= 12")
			a.Forget(M{"all": "space"})
			Equal(t, logged(a.Client, "kind"), `[]`)
		},
	})
}
