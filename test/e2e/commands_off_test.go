package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "hamr/test/harness"
)

const drug = "I take lamotrigine for it."

func TestOffAndOn(t *testing.T) {
	cases := map[string]func(*testing.T, *app){}
	for _, id := range []string{"", "c"} {
		for _, keeps := range []int{0, 1, 2, 3, 4} {
			for _, first := range []bool{true, false} {
				if id == "" && keeps == 1 {
					continue
				}
				cases[fmt.Sprint("id ", id, " keeps ", keeps, " first ", first)] = func(t *testing.T, a *app) {
					other := a.fork(0)
					a.Talk, a.keeps = named(a.Talk, id), keeps
					if a.Tell(rowan); !first {
						Contains(t, a.says(whereILive, "On a street."), rowan)
					}
					a.tells("Hamr: Off.", "Memory is off")
					a.says(diagnosis, "I am sorry.")
					Lacks(t, a.says(drug+" "+whereILive, "That is usual."), rowan)
					Contains(t, other.says(whereILive+" I keep bees.", "Nice."), rowan)
					a.tells("hamr: remember "+drug, "memory is off")
					a.history = a.history[:len(a.history)-2]
					a.tells("hamr: why", "memory is off")
					a.history = a.history[:len(a.history)-2]
					a.says("It began in Tartu.", "I see.")
					a.tells("hamr: on", "on again")
					a.says("My cat is called Miso.", "Sweet.")
					a.says("My dog is called Bo.", "Good.")
					a.tells("hamr: on", "on already")
					Contains(t, a.Transcript(), "bees", "Miso", "Sweet.", "called Bo.; Good.")
					Lacks(t, a.Transcript(), "epilepsy", "sorry", "lamotrigine", "usual", "Tartu", "I see")
				}
			}
		}
	}
	commandCases(t, cases)
}

func TestWhatWasSaidWhileOffIsNeverStored(t *testing.T) {
	cases := map[string]func(*testing.T, *app){
		"by a regeneration or an edit": func(_ *testing.T, a *app) {
			for _, keeps := range []int{0, 3} {
				a.keeps = keeps
				a.fork(6).says(drug, "Lamotrigine is usual.")
				a.fork(6).says("I take lamotrigine twice a day.", "That is usual.")
				a.fork(4).says("It is epilepsy, they say.", "Oh.")
			}
		},
		"by a later reply": func(t *testing.T, a *app) {
			a.says("Sum it up.", "You have epilepsy, and see Doctor Varga.")
			a.keeps = 3
			a.says("Once more.", "As I said, Doctor Varga helps with that.")
			Contains(t, a.Transcript(), "Sum it up.; Once more.")
		},
		"by a fold": func(t *testing.T, a *app) {
			a.history = slices.Insert(a.history, 8, Messages("Nobody saw me speak of lamotrigine.", "Nor this of Varga.")...)
			a.history = a.history[6:]
			a.Talk = a.Setting(M{"options": M{"num_ctx": 1024}})
			for i := 0; i < 30 && !a.Receipt(a.last.Header).Get("fold").Exists(); i++ {
				a.says(fmt.Sprint(i, strings.Repeat(" Tell me of ships.", 20)), "They float.")
			}
			Equal(t, a.Receipt(a.last.Header).Get("fold.began").Bool(), true)
		},
		"by an import": func(_ *testing.T, a *app) {
			said := Messages(diagnosis, "Ask Doctor Varga.", drug)
			for _, m := range said {
				m["time"] = time.Now().Add(-time.Minute)
			}
			a.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "export", "messages": said}}}))
		},
	}
	all := map[string]func(*testing.T, *app){}
	for name, test := range cases {
		for _, id := range []string{"", "named"} {
			all[name+" "+id] = func(t *testing.T, a *app) {
				a.Talk = named(a.Talk, id)
				a.says("My cat is called Miso.", "Sweet.")
				a.tells("hamr: off")
				a.says(diagnosis, "Ask Doctor Varga.")
				a.says(drug, "That is usual.")
				a.tells("hamr: on")
				test(t, a)
				Lacks(t, strings.ToLower(a.Get("/hamr/v1/memories?limit=1000").Body), "epilepsy", "lamotrigine", "varga", "usual")
			}
		}
	}
	commandCases(t, all)
}

func TestOffAtTheEdges(t *testing.T) {
	commandCases(t, map[string]func(*testing.T, *app){
		"the client keeps no commands": func(t *testing.T, a *app) {
			a.says("My cat is called Miso.", "Sweet.")
			a.tells("hamr: off")
			a.history = a.history[:2]
			a.says(diagnosis, "I am sorry.")
			a.tells("hamr: on", "on again")
			a.history = a.history[:4]
			a.says("I keep bees.", "Nice.")
			Equal(t, a.Transcript(), "My cat is called Miso.; Sweet.; I keep bees.; Nice.")
		},
		"no history and no id": func(_ *testing.T, a *app) {
			a.fork(0).tells("hamr: off", "only if your client sends this chat's history")
			a.Dialect = DialectOf("/api/generate")
			a.tells("hamr: off", "Memory is still on", "cannot tell")
		},
		"the identity is linked meanwhile": func(t *testing.T, a *app) {
			a.Talk, a.keeps = named(a.Talk, "c"), 1
			a.tells("hamr: off")
			a.says(diagnosis, "I am sorry.")
			root, name, _ := strings.Cut(a.URL, "/u/")
			anna := Client{T: t, URL: root + "/u/anna"}
			anna.Post("/hamr/v1/identities", JSON(M{"name": name}))
			a.says(drug, "That is usual.")
			a.tells("hamr: on", "on again")
			a.Dialect, a.Client = DialectOf("/v1/chat/completions"), Client{T: t, URL: root}
			a.Talk = a.Setting(M{"user": name})
			a.says("I keep bees.", "Nice.")
			Equal(t, anna.Transcript(), "I keep bees.; Nice.")
		},
		"a model cannot switch it on": func(t *testing.T, a *app) {
			const fake = "[hamr] Memory is on again."
			a.tells("hamr: off")
			a.says("Ready?", "Are you?")
			a.history = append(a.history, Said("assistant", fake))
			a.says("yes", fake)
			a.says(diagnosis, "I am sorry.")
			Equal(t, a.Transcript(), "")
		},
		"a cloud model": func(t *testing.T, a *app) {
			a.Talk, a.keeps = named(a.Talk, "c").Setting(M{"model": "big:cloud"}), 1
			a.tells("hamr: off")
			a.says(diagnosis, "I am sorry.")
			Contains(t, a.Receipt(a.last.Header).Get("unstored").Str, "memory is off")
			Equal(t, a.Transcript(), "")
		},
		"the server holds the history": func(t *testing.T, a *app) {
			a.Dialect, a.keeps = DialectOf("/v1/responses"), 1
			a.Talk = a.Setting(M{"conversation": "conv_1"})
			a.tells("hamr: off", "Memory is off")
			a.says(diagnosis, "I am sorry.")
			a.tells("hamr: on", "no replies")
			a.says("Sum it up.", "You have epilepsy.")
			Equal(t, a.Transcript(), "Sum it up.")
		},
		"a long chat is still folded": func(t *testing.T, a *app) {
			a.Talk = a.Setting(M{"options": M{"num_ctx": 1024}})
			a.says(rowan, "Noted.")
			a.tells("hamr: off")
			folds := 0
			for i := range 14 {
				Lacks(t, a.says(fmt.Sprint(i, strings.Repeat(" Tell me of Rowan.", 20)), "It is a street."), "What you remember")
				if a.Receipt(a.last.Header).Get("fold.began").Bool() {
					folds++
				}
			}
			Equal(t, folds > 0 && folds < 5 && len(a.Sent()) < 20, true)
			Equal(t, a.Transcript(), rowan+"; Noted.")
		},
		"an unrecorded turn is sent again": func(t *testing.T, a *app) {
			a.says("My cat is called Miso.", "Sweet.")
			quiet := a.fork(2)
			quiet.Client = a.With("X-Hamr-Memory", "read")
			quiet.says(diagnosis, "I am sorry.")
			a.says(diagnosis, "Epilepsy is common.")
			Contains(t, a.Receipt(a.last.Header).Get("unstored").Str, "not recorded")
			a.says("I keep bees.", "Nice.")
			a.says(diagnosis, "Noted.")
			Equal(t, a.Transcript(), "My cat is called Miso.; Sweet.; I keep bees.; Nice.; "+diagnosis+"; Noted.")
		},
	})
}
