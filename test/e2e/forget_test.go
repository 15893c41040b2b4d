package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "hamr/test/harness"
)

const (
	address  = "I live at 14 Rowan Street in Tartu."
	greeting = "That is a lovely part of town."
)

// everything returns all that a scope holds, once it is consolidated.
func everything(c Client) string {
	c.T.Helper()
	c.Post("/hamr/v1/consolidate", "")
	return c.Get("/hamr/v1/memories?limit=1000").Get("memories.#.{id,kind,text,status,title,claim}").Raw + c.Get("/hamr/v1/entities").Body
}

func postChat(c Client, id string, messages []M) Reply {
	c.T.Helper()
	return c.Post("/hamr/v1/conversations?wait=true", JSON(M{"conversations": []M{{"id": id, "messages": messages}}}))
}

func TestWhatIsForgottenDoesNotReturn(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t).WithEmbedder(), NewUpstream(t)
	s := home.Serve(up.URL)
	talk := s.Talk(up, DialectOf("/api/chat"), false)
	chat := []string{address, greeting, "How long do I boil an egg?", "Seven minutes gives a soft yolk.", "Which bus goes to the station?", "From Rowan Street, take the 4."}
	for i := 1; i < len(chat); i += 2 {
		talk.Say(chat[i], chat[:i]...)
	}
	talk.Say("Cello it is.", "I play the cello every Sunday.")
	everything(s.Client)
	other := []string{"Where do I live?", "Your home is on Rowan Street."}
	receipt := talk.Say(other[1], other[0]).Header
	before := everything(s.Client)
	Contains(t, s.Receipt(receipt).Body, "Rowan")

	path := "/hamr/v1/memories/" + s.IDOf("message", address)
	preview := s.Do(http.MethodDelete, path+"?preview=true", "")
	Contains(t, preview.Body, address, greeting, chat[5], other[1], `"kind":"fact"`, `"kind":"episode"`)
	Equal(t, everything(s.Client), before)
	done := s.Do(http.MethodDelete, path, "")
	Equal(t, done.Status, http.StatusOK)
	Equal(t, done.Get("counts").Raw, preview.Get("counts").Raw)
	Lacks(t, done.Body, "Rowan")
	gone := func() {
		t.Helper()
		home.Erased("rowan", "tartu", "lovely")
		Lacks(t, everything(s.Client)+s.Recall("Where do I live?").Body+s.Receipt(receipt).Body, "Rowan", "Tartu", "lovely")
	}
	gone()
	Equal(t, s.Do(http.MethodGet, path, "").Status, http.StatusNotFound)
	Equal(t, s.Transcript(), chat[2]+"; "+chat[3]+"; "+chat[4]+" | I play the cello every Sunday.; Cello it is. | "+other[0])

	talk.Say("You are welcome.", append(other, "Thanks a lot.")...)
	Lacks(t, up.Last().Body, "Tartu")
	s.Stop()
	s = home.Serve(up.URL)
	talk.Client = s.Client
	talk.Say("It stops near 14 Rowan Street.", append(chat, "Where does it stop?")...)
	Contains(t, s.Transcript(), chat[4]+"; Where does it stop?")
	up.Says("Noted.")
	Lacks(t, s.Given("What is my address?"), "Rowan")
	gone()

	s.Chat(address)
	everything(s.Client)
	s.IDOf("fact", "Rowan")
	Contains(t, s.Block("Where do I live?"), "Rowan")
}

func TestForgettingDerivedMemories(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	server := home.Serve(NewUpstream(t).URL)
	drop := func(c Client, kind, words string) Reply {
		c.T.Helper()
		everything(c)
		return c.Forget(M{"ids": []string{c.IDOf(kind, words)}})
	}
	t.Run("a fact takes its passages, and leaves the rest", func(t *testing.T) {
		c := server.As(t, "passages")
		postChat(c, "a", Messages("My sister is called Odile. I am allergic to sesame. I work as a nurse.", "I will avoid tahini."))
		postChat(c, "b", Messages("I'm allergic to sesame."))
		Equal(t, drop(c, "fact", "sesame").Get("counts.message").Int(), 3)
		home.Erased("sesame", "tahini")
		Equal(t, c.Transcript(), "My sister is called Odile. … I work as a nurse.")
		Contains(t, c.Block("What is my job?"), "I work as a nurse")
		drop(c, "fact", "nurse")
		Equal(t, c.Transcript(), "My sister is called Odile.")
		c.IDOf("fact", "Odile")
	})
	t.Run("a clause takes its conjunction", func(t *testing.T) {
		for word, rest := range map[string]string{"Narva": "I work as a baker.", "baker": "I live in Narva"} {
			c := server.As(t, word)
			postChat(c, "a", Messages("I live in Narva and I work as a baker."))
			drop(c, "fact", word)
			Equal(t, c.Transcript(), rest)
		}
	})
	t.Run("a fact that another message states survives", func(t *testing.T) {
		c := server.As(t, "twice")
		postChat(c, "a", Messages("I am a vegetarian. Zebras fascinate my neighbour."))
		postChat(c, "b", Messages("I'm a vegetarian."))
		drop(c, "message", "Zebras")
		home.Erased("zebra")
		fact := c.Get("/hamr/v1/memories/" + c.IDOf("fact", "I'm a vegetarian"))
		Equal(t, fact.Get("sources.#.conversation").Raw, `["b"]`)
	})
	t.Run("the fact that it retired is current again", func(t *testing.T) {
		c := server.As(t, "moved")
		c.TellAt("2025-01-01T10:00:00Z", "I live in Leeds.")
		c.TellAt("2025-06-01T10:00:00Z", "I moved to Porto.")
		everything(c)
		old := "/hamr/v1/memories/" + c.IDOf("fact", "Leeds")
		Equal(t, c.Get(old).Get("status").Str, "outdated")
		receipt := c.Chat("Tell me about Leeds, where I live.").Header
		drop(c, "fact", "Porto")
		home.Erased("porto")
		Lacks(t, everything(c)+c.Receipt(receipt).Get("block").Str, "outdated", "Porto")
	})
	t.Run("an edited fact takes its old words", func(t *testing.T) {
		c := server.As(t, "edited")
		postChat(c, "a", Messages("My dog is called Biscuit."))
		everything(c)
		c.Do(http.MethodPatch, "/hamr/v1/memories/"+c.IDOf("fact", "Biscuit"), `{"text": "My dog is called Waffle."}`)
		drop(c, "fact", "Waffle")
		home.Erased("biscuit", "waffle")
		id := c.Post("/hamr/v1/memories", `{"text": "I bank with Nordea."}`).Get("id").Str
		c.Do(http.MethodPatch, "/hamr/v1/memories/"+id, `{"text": "I like tea."}`)
		c.Forget(M{"query": "nordea"})
		home.Erased("nordea")

		postChat(c, "b", Messages("My cat is called Miso."))
		everything(c)
		c.Do(http.MethodPatch, "/hamr/v1/memories/"+c.IDOf("fact", "Miso"), `{"text": "My cat is called Pumpernickel."}`)
		postChat(c, "c", Messages("And the name?", "Your cat is Pumpernickel."))
		drop(c, "message", "Miso")
		home.Erased("miso", "pumpernickel")
	})
	t.Run("an episode and a topic take their messages", func(t *testing.T) {
		c := server.As(t, "topic")
		c.TellAt("2025-01-01T10:00:00Z", "We are renovating the kitchen with walnut cabinets.", "Walnut ages well.")
		c.TellAt("2025-01-05T10:00:00Z", "The kitchen renovation needs new cabinets and a granite counter.", "Seal it yearly.")
		c.TellAt("2025-01-07T10:00:00Z", "The marathon training plan starts with short runs.", "Rest on Mondays.")
		c.TellAt("2025-01-09T10:00:00Z", "The printer at the office jams on thick paper.")
		drop(c, "episode", "marathon")
		home.Erased("marathon", "mondays")
		drop(c, "topic", "")
		home.Erased("kitchen", "walnut", "granite")
		Equal(t, c.Transcript(), "The printer at the office jams on thick paper.")
	})
}

func TestForgettingTakesEchoesOnly(t *testing.T) {
	server, up := start(t)
	for i, c := range []struct {
		said, asked  string
		taken, stays []string
	}{
		{address, "What is near my street in Tartu?",
			[]string{"You are on Rowan Street.", "rowan street is quiet", "Du wohnst in der Rowan-Straße.", "你住在Rowan街14号。"},
			[]string{"Live music starts at nine.", "Any street market will do."}},
		{"i live at 14 rowan street, next to the old bakery", "Is my street near a bakery?",
			[]string{"How is life on Rowan?", "so you're at 14 rowan"},
			[]string{"Old bread makes good toast."}},
		{"Last spring, after many tests, my doctor finally diagnosed me with lupus.", "What did my doctor say after the tests?",
			[]string{"People with lupus should avoid strong sun.", "Con el lupus, evita el sol."},
			[]string{"Many people finally take a walk."}},
		{"My locker code is 482913.", "What is my locker code?",
			[]string{"It is 482913."},
			[]string{"This code sorts a list."}},
		{"我对花生过敏，吃了会喘不过气。", "我对什么过敏？",
			[]string{"你对花生过敏。"},
			[]string{"今天的天气不错，对吧？"}},
	} {
		talk := server.As(t, fmt.Sprint(i)).Talk(up, DialectOf("/api/chat"), false)
		talk.Say("I see.", c.said)
		for j, reply := range append(c.taken, c.stays...) {
			talk.Client = server.As(t, fmt.Sprint(i)).With("X-Hamr-Conversation", fmt.Sprint(j))
			Contains(t, talk.Receipt(talk.Say(reply, c.asked).Header).Get("block").Str, c.said)
		}
		talk.Forget(M{"ids": []string{talk.IDOf("message", c.said)}})
		Lacks(t, talk.Transcript(), c.taken...)
		Contains(t, talk.Transcript(), c.stays...)
		Equal(t, strings.Count(talk.Transcript(), c.asked), len(c.taken)+len(c.stays))
	}

	c := server.As(t, "imported") // with no receipts to say what the model saw
	postChat(c, "a", Messages(address, "Sure, here are some good tips."))
	postChat(c, "b", Messages("And trees?", "The rowan has red berries.", "Where was it?", "You live on Rowan Street.", "More?", "Sure, here are some good tips for oaks."))
	c.Forget(M{"conversation": "a"})
	Equal(t, c.Transcript(), "And trees?; The rowan has red berries.; Where was it?; More?; Sure, here are some good tips for oaks.")
}

func TestAnImportDoesNotRefillWhatIsForgotten(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	plain, named := Messages(address, greeting), Messages(address, greeting)
	for i := range named {
		named[i]["id"], named[i]["time"] = fmt.Sprint("m", i), "2025-01-01T10:00:00Z"
	}
	for user, messages := range map[string][]M{"plain": plain, "named": named} {
		c := s.As(t, user)
		postChat(c, "a", messages)
		c.Forget(M{"conversation": "a"})
		Equal(t, postChat(c, "a", messages).Get("skipped").Int(), 2)
		Equal(t, postChat(c, "a", plain).Get("skipped").Int(), 2)
	}
	c := s.As(t, "named")
	Equal(t, postChat(c, "renamed", named).Get("skipped").Int(), 2)
	home.Erased("rowan", "lovely")
	Equal(t, postChat(c, "new", plain).Get("stored").Int(), 2)
}

func TestForgettingKeepsToItsScope(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	ann, work, bob := s.As(t, "ann"), s.As(t, "ann").At("/s/work"), s.As(t, "bob")
	postChat(ann, "a", Messages("My apricot tree is in bloom."))
	postChat(ann, "b", Messages("The quince jam has set."))
	postChat(ann, "c", Messages("The jam on the ring road lasted hours."))
	postChat(work, "a", Messages("The budget for damsons is late."))
	postChat(bob, "a", Messages("My quince jam is runny."))
	state := func() string { return ann.Transcript() + " / " + work.Transcript() + " / " + bob.Transcript() }
	before, hers, his := state(), ann.IDOf("message", "apricot"), bob.IDOf("message", "quince")

	for body, status := range map[string]int{
		`{}`: 422, `{"ids": []}`: 422, `{"query": " "}`: 422, `{"all": ""}`: 422, `{"ids": ["?"]}`: 422, `{"all": "user", "query": "jam"}`: 422,
		`{"conversation": "z"}`: 404, JSON(M{"ids": []string{hers, his}}): 404,
	} {
		if got := ann.Do(http.MethodPost, "/hamr/v1/forget", body); got.Status != status {
			t.Errorf("%s: %d %s", body, got.Status, got.Body)
		}
	}
	Equal(t, s.With("X-Hamr-User", "").Do(http.MethodPost, "/hamr/v1/forget", `{"all": "user"}`).Status, http.StatusBadRequest)
	Equal(t, bob.Do(http.MethodDelete, "/hamr/v1/memories/"+hers, "").Status, http.StatusNotFound)
	Contains(t, home.Fail("forget", "--user", "", "--all-spaces", "--yes"), "--user")
	Contains(t, home.Fail("forget", "--user", "ann", "--space", "", "--all", "--yes"), "--space")
	Contains(t, home.Fail("forget", "--user", "ann", "--all", hers, "--yes"), "just one of")
	Contains(t, home.Fail("forget", "--user", "ann", his, "--yes"), "not found", `"ann"`)
	Contains(t, home.Run("forget", "--user", "ann", "--all-spaces", "--preview"), "apricot", "damsons", "Would forget 4 messages")
	for _, answer := range []string{"", "n\n"} {
		out, ok := home.Answer(answer, "forget", "--user", "ann", "--all")
		Contains(t, out, "apricot", "[y/N]", "nothing was forgotten")
		Equal(t, ok, false)
	}
	Equal(t, len(ann.Forget(M{"query": "quince jam", "preview": true}).Get("selected").Array()), 1)
	Equal(t, state(), before)

	out, ok := home.Answer("y\n", "forget", "--user", "ann", "--query", "quince jam")
	Contains(t, out, "has set", "Forgot 1 message")
	Equal(t, ok, true)
	home.Erased("has set")
	Lacks(t, ann.Recall("quince jam").Body, "quince")
	Contains(t, state(), "ring road", "runny")
	ann.Forget(M{"all": "space"})
	Equal(t, state(), " / The budget for damsons is late. / My quince jam is runny.")
	postChat(ann, "d", Messages("The medlars are ripe."))
	s.Kill()
	home.Run("forget", "--user", "ann", "--all-spaces", "--yes")
	home.Erased("apricot", "ring road", "damsons", "medlars")
	Contains(t, home.Run("search", "--user", "bob", "quince"), "runny")
}

func TestForgettingOutrunsATurn(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t), NewUpstream(t)
	s := home.Serve(up.URL)
	for user, next := range map[string][]string{"block": {"Where do I live?"}, "history": {address, "Noted.", "Say that again."}} {
		c := s.As(t, user)
		up.Says("Noted.")
		c.Chat(address)
		id := c.IDOf("message", address)
		up.Does(func(w http.ResponseWriter, _ *http.Request) {
			Contains(t, up.Last().Body, "Rowan")
			out, ok := home.Answer("y\n", "forget", "--user", user, id)
			if !ok {
				t.Error(out)
			}
			_, reply := DialectOf("/api/chat").Reply("You live at 14 Rowan Street.", true)
			fmt.Fprint(w, reply)
		})
		reply := c.Chat(next...)
		Lacks(t, c.Receipt(reply.Header).Body, "Rowan")
		Contains(t, c.Receipt(reply.Header).Get("unstored").Str, "forgotten")
		up.Says("As I said, Rowan Street.")
		c.Chat(append(next, "You live at 14 Rowan Street.", "Pardon?")...)
		Equal(t, c.Transcript(), next[len(next)-1]+"; Pardon?")
		home.Erased("rowan")
	}
}

func TestForgettingOutrunsTheBackground(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	s := home.Serve(NewUpstream(t).URL)
	for _, user := range []string{"ann", "bob"} {
		var conversations []M
		for i := range 150 {
			conversations = append(conversations, M{"id": fmt.Sprint(i), "messages": Messages(fmt.Sprintf("I live at %d %ssgate.", i, user), "Noted.")})
		}
		s.As(t, user).Post("/hamr/v1/conversations", JSON(M{"conversations": conversations}))
	}
	home.Run("forget", "--user", "ann", "--query", "annsgate", "--embedder", "none", "--yes")
	home.Erased("annsgate")
	Contains(t, everything(s.As(t, "bob")), "bobsgate")
	Lacks(t, everything(s.As(t, "ann")), "annsgate")
	home.Erased("annsgate")
}

func TestErasureWaitsForAReader(t *testing.T) {
	t.Parallel()
	home := NewHome(t).OnSQLite()
	s := home.Serve(NewUpstream(t).URL)
	s.Chat(address)
	reader, err := home.DB().Begin()
	Must(t, err)
	Must(t, reader.QueryRow(`SELECT count(*) FROM memories`).Scan(new(int)))
	reply := s.Do(http.MethodPost, "/hamr/v1/forget", `{"all": "space"}`)
	Equal(t, reply.Status, http.StatusAccepted)
	Contains(t, reply.Get("pending").Str, "another program is reading")
	Equal(t, s.Transcript(), "")
	Must(t, reader.Rollback())
	Eventually(t, "the erasure", func() bool { return len(home.Holds("rowan")) == 0 })
}

func TestExpiryAndRetention(t *testing.T) {
	t.Parallel()
	home, up := NewHome(t).WithEmbedder(), NewUpstream(t)
	s := home.Serve(up.URL)
	s.TellAt("2020-01-01T10:00:00Z", "I am allergic to sesame.")
	s.TellAt("2020-01-02T10:00:00Z", "My dog is called Biscuit.")
	s.TellAt("2020-01-03T10:00:00Z", address, greeting)
	postChat(s.Client, "a", Messages("The parcel is behind the gnome.", "A fine hiding place.", "I play the cello."))
	everything(s.Client)
	patch := func(kind, words string, change M) int {
		return s.Do(http.MethodPatch, "/hamr/v1/memories/"+s.IDOf(kind, words), JSON(change)).Status
	}
	patch("fact", "sesame", M{"pinned": true})
	patch("fact", "Biscuit", M{"text": "My dog is called Waffle."})
	Equal(t, patch("message", "gnome", M{"expires": "2020-01-01T00:00:00Z"}), http.StatusUnprocessableEntity)
	Contains(t, home.Fail("remember", "--expires", "soon", "x"), "--expires")
	home.Run("remember", "--expires", "2w", "I am in Lisbon for a fortnight")
	home.Run("remember", "--expires", "1s", "The door code is 7731")
	soon := func() time.Time { return time.Now().Add(2 * time.Second) }
	s.Post("/hamr/v1/memories", JSON(M{"text": "My hotel is the Astoria", "expires": soon()}))
	patch("message", "gnome", M{"expires": soon()})
	s.Stop()

	s = home.Serve(up.URL, "--retention", "90d")
	Eventually(t, "the erasure", func() bool {
		return !strings.Contains(everything(s.Client), "gnome") && len(home.Holds("gnome", "hiding", "door code", "astoria", "rowan", "lovely")) == 0
	})
	for _, word := range []string{"sesame", "Waffle", "Lisbon", "cello"} {
		s.IDOf("fact", word)
	}
}

func TestASearchSparesOtherFacts(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	s := home.Serve(NewUpstream(t).URL)
	for word, said := range map[string]string{"Cork": "I live in Cork and ", "Sligo": "Was it raining in Sligo? "} {
		c := s.As(t, word+"1")
		const rest = "I'm allergic to penicillin. My dog is Bo."
		postChat(c, "a", Messages(said+rest, "Noted.", "I play the cello."))
		everything(c)
		allergy := "/hamr/v1/memories/" + c.IDOf("fact", "penicillin")
		c.Do(http.MethodPatch, allergy, `{"pinned": true}`)
		preview := c.Forget(M{"query": word, "preview": true})
		selected := M{"ids": preview.Get("selected").Value()}
		Equal(t, c.Forget(selected).Get("counts").Raw, preview.Get("counts").Raw)
		Equal(t, c.Transcript(), rest+"; I play the cello.")
		Lacks(t, everything(c), word)
		Equal(t, c.Get(allergy).Get("pinned").Bool(), true)
		c.IDOf("fact", "Bo")
		Equal(t, c.Do(http.MethodPost, "/hamr/v1/forget", JSON(selected)).Status, http.StatusNotFound)
	}
	home.Erased("in cork", "in sligo")
}

func TestInnocentRepliesAreStoredAfterAForgetting(t *testing.T) {
	s, up := start(t)
	c := s.Talk(up, Dialects[0], false)
	const stock = " Gentle persistence usually brings wonderful rewards."
	chat := []string{"My diagnosis is sarcoidosis, how should I tell my manager?", "Keep it brief and ask for a private meeting with your manager, or with Imelda." + stock}
	c.Say(chat[1], chat[0])
	c.Forget(M{"query": "sarcoidosis"})
	for i, next := range []struct {
		reply  string
		stored bool
	}{
		{"Done. The private meeting room is booked, reference RM-5521, ask your manager for the key.", true},
		{"It is on the second floor." + stock, true},
		{"Bring a leaflet on sarcoidosis.", false},
		{"You could invite Imelda.", false},
		{"It has a projector." + stock, true},
	} {
		chat = append(chat, fmt.Sprint("Different thing: book me a meeting room, take ", i), next.reply)
		receipt := c.Receipt(c.Say(next.reply, chat[:len(chat)-1]...).Header)
		if strings.Contains(c.Transcript(), next.reply) != next.stored || receipt.Get("unstored").Exists() == next.stored {
			t.Errorf("%q: unstored is %q in %s", next.reply, receipt.Get("unstored").Str, c.Transcript())
		}
	}
}

func TestForgettingSaysWhatRemains(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	s := home.Serve(NewUpstream(t).URL)
	const other = "Send it to 9 Tamarisk Close please."
	postChat(s.Client, "a", Messages("I live at 9 Tamarisk Close."))
	postChat(s.Client, "b", Messages(other))
	everything(s.Client)
	id := s.IDOf("fact", "I live")
	Contains(t, home.Run("forget", id, "--preview"), "): 1. They stay", "--query tamarisk")
	Equal(t, s.Forget(M{"ids": []string{id}}).Get("remaining").Raw, `{"count":1,"words":["tamarisk"]}`)
	Equal(t, s.Transcript(), other)
	Equal(t, s.Forget(M{"query": "tamarisk"}).Get("remaining").Exists(), false)
}
