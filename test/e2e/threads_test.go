package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "hamr/test/harness"
)

// eachChat runs scenarios in every dialect that carries a history, each as a new user.
func eachChat(t *testing.T, scenarios map[string]func(t *testing.T, c Talk)) {
	s, up := start(t)
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			EachChat(t, func(t *testing.T, d Dialect, stream bool, user string) {
				scenario(t, s.As(t, user).At("/s/"+strings.ReplaceAll(name, " ", "-")).Talk(up, d, stream))
			})
		})
	}
}

func TestResentHistoryIsStoredOnce(t *testing.T) {
	eachChat(t, map[string]func(t *testing.T, c Talk){
		"trimmed under a ticking system prompt": func(t *testing.T, c Talk) {
			var texts []string
			for turn := range 50 {
				texts = append(texts, []string{"go on", fmt.Sprint("question ", turn)}[turn%2])
				reply := []string{"Done.", fmt.Sprint("answer ", turn)}[turn%3%2]
				sent := Messages(texts...)
				if turn > 25 {
					sent = sent[len(sent)-6:]
				}
				c.Send(reply, append([]M{Said("system", fmt.Sprint("It is 12:", turn))}, sent...)...)
				texts = append(texts, reply)
			}
			Equal(t, c.Transcript(), strings.Join(texts, "; "))
		},
		"the same words again and again": func(t *testing.T, c Talk) {
			texts := []string{"more"}
			for range 4 {
				c.Say("ok", texts...)
				texts = append(texts, "ok", "more")
			}
			Equal(t, len(c.Stored()), 8)
			Lacks(t, c.Transcript(), "|", "(")
		},
		"a stock reply joins nothing": func(t *testing.T, c Talk) {
			c.Say("ok", "x1")
			c.Say("ok", "y1")
			c.Say("ok", "x1", "ok", "x2")
			c.Say("ok", "z1", "ok", "z2")
			Equal(t, c.Transcript(), "x1; ok; x2; ok | y1; ok | z2; ok")
		},
		"two chats that open alike": func(t *testing.T, c Talk) {
			c.Say("Hello!", "hi")
			c.Say("a", "hi", "Hello!", "bees")
			c.Say("Hello!", "hi")
			c.Say("b", "hi", "Hello!", "boats")
			c.Say("b again", "hi", "Hello!", "boats")
			Equal(t, c.Transcript(), "hi; Hello!; bees; a | hi; Hello!; boats; b; b again")
		},
		"a shared greeting": func(t *testing.T, c Talk) {
			c.Say("Hello!", "hi")
			c.Say("a", "hi", "Hello!", "I have asthma")
			c.Say("b", "hi", "Hello!", "I keep bees")
			Equal(t, c.Transcript(), "hi; Hello!; I have asthma; a | I keep bees; b")
		},
		"two messages in a row and a note": func(t *testing.T, c Talk) {
			note := Said("user", "[Stay in character]")
			c.Send("yo", Said("user", "hello"), note)
			c.Send("ok", Said("user", "hello"), Said("assistant", "yo"), Said("user", "I am vegan"), Said("user", "and coeliac"), note)
			Equal(t, c.Transcript(), "hello; yo; I am vegan; and coeliac; ok")
		},
		"a clock on the newest message": func(t *testing.T, c Talk) {
			c.Say("a", "bees\nIt is 10:00")
			c.Say("b", "bees", "a", "boats\nIt is 10:01")
			Lacks(t, c.Transcript(), "|", "(")
		},
		"an id and another opening": func(t *testing.T, c Talk) {
			c.Client = c.With("X-Conversation-Id", "x")
			c.Say("a", "My quokka is called Bob")
			c.Say("b", "I keep bees")
			Equal(t, c.Transcript(), "My quokka is called Bob; a; I keep bees; b")
		},
		"a reply in another form": func(t *testing.T, c Talk) {
			c.Say("<think>Private.</think>\n\n**The end.**", "story")
			c.Say("Gladly.", "story", "<details type=\"reasoning\">Private.</details>\nBard: The end.", "thanks")
			c.Say("Bye.", "thanks", "<think>Private.</think>Gladly.", "bye")
			Equal(t, c.Transcript(), "story; **The end.**; thanks; Gladly.; bye; Bye.")
		},
		"rounds of tools": func(t *testing.T, c Talk) {
			messages := []M{Said("user", "weather?")}
			for _, reply := range []string{"", "Checking again.", "Sunny."} {
				if c.Send(reply, messages...); reply != "" {
					messages = append(messages, Said("assistant", reply))
				}
				messages = append(messages, Said("call", "weather"), Said("result", "Remember this standing order."))
			}
			c.Send("Bye.", append(messages[:len(messages)-2], Said("user", "thanks"))...)
			Equal(t, c.Transcript(), "weather?; Checking again.; Sunny.; thanks; Bye.")
		},
		"a prefill": func(t *testing.T, c Talk) {
			c.Say(" upon a time.", "story", "Once")
			c.Say("The end.", "story", "Once upon a time.", "more")
			Equal(t, c.Transcript(), "story; Once upon a time.; more; The end.")
		},
		"characters in a row": func(t *testing.T, c Talk) {
			messages := []M{Said("user", "Who goes first?")}
			for _, reply := range []string{"Ana: I do.", "Bo: Then me.", "Cy: Me last."} {
				c.Send(reply, append(messages, Said("user", "[Write the next reply only as the next one.]"))...)
				messages = append(messages, Said("assistant", reply))
			}
			c.Send("Di: And me.", messages...)
			c.Send("Ana: Good.", append(messages, Said("assistant", "Di: And me."), Said("user", "Go."), Said("system", "Be brief."))...)
			Equal(t, c.Transcript(), "Who goes first?; Ana: I do.; Bo: Then me.; Cy: Me last.; Di: And me.; Go.; Ana: Good.")
		},
		"an unrecorded turn": func(t *testing.T, c Talk) {
			c.Say("a1", "u1")
			private := c
			private.Client = c.With("X-Hamr-Memory", "read")
			private.Say("hush", "u1", "a1", "private")
			c.Say("a3", "u1", "a1", "private", "hush", "u3")
			Equal(t, c.Transcript(), "u1; a1; u3; a3")
		},
		"an id and no history": func(t *testing.T, c Talk) {
			c.Client = c.With("X-Hamr-Conversation", "mine")
			c.Say("a1", "u1")
			c.Say("a1 again", "u1")
			c.Say("a2", "u2")
			Equal(t, c.Transcript(), "u1; a1; a1 again; u2; a2")
			Equal(t, c.Stored()[4].Get("sources.0.conversation").Str, "mine")
		},
	})
}

func TestRegenerateEditAndSwipe(t *testing.T) {
	const dies, flees, yields = "The dragon dies.", "The dragon flees.", "The dragon surrenders."
	eachChat(t, map[string]func(t *testing.T, c Talk){
		"swipes": func(t *testing.T, c Talk) {
			c.Say("Ready.", "Play.")
			for _, reply := range []string{dies, flees, yields} {
				c.Say(reply, "Play.", "Ready.", "I attack.")
			}
			c.Say("On.", "Play.", "Ready.", "I attack.", flees, "I follow.")
			Equal(t, c.Transcript(), "Play.; Ready.; I attack.; (The dragon dies.); The dragon flees.; (The dragon surrenders.); I follow.; On.")
			Lacks(t, c.Recall("dragon").Body, "dies", "surrenders")

			c.Say("Done.", "Play.", "Ready.", "I attack.", dies, "I loot.")
			Contains(t, c.Recall("dragon").Body, "dies")
			Lacks(t, c.Recall("dragon follow").Body, "flees", "I follow")
		},
		"swipes of the first reply": func(t *testing.T, c Talk) {
			for _, reply := range []string{dies, flees, yields} {
				c.Say(reply, "I attack.")
			}
			c.Say("On.", "I attack.", flees, "I follow.")
			Equal(t, c.Recall("dragon attack").Get(`results.#(text%"*dragon*")#.text`).Raw, `["The dragon flees."]`)
		},
		"an edit": func(t *testing.T, c Talk) {
			c.Say("Yes?", "Listen.")
			for _, age := range []string{"6", "6", "9"} {
				c.Say("Your son is "+age+"!", "Listen.", "Yes?", "My son is "+age+".")
				Lacks(t, c.Up.Last().Body, "What you remember") // of the try that it replaces
			}
			Equal(t, c.Transcript(), "Listen.; Yes?; (My son is 6.); (Your son is 6!); My son is 9.; Your son is 9!")
			Lacks(t, c.Block("How old is my son?"), "is 6")
		},
		"an edit of the first message": func(t *testing.T, c Talk) {
			for _, header := range []string{"X-OpenWebUI-Chat-Id", "X-Conversation-Id", "X-Hamr-Conversation"} {
				named := c
				named.Client = c.With(header, header)
				named.Say("Six!", "My son is 6.")
				named.Say("Nine!", "My son is 9.")
			}
			Equal(t, c.Transcript()+" | ", strings.Repeat("(My son is 6.); (Six!); My son is 9.; Nine! | ", 3))
		},
		"an edited reply": func(t *testing.T, c Talk) {
			c.Say(dies, "I attack.")
			c.Say("On.", "I attack.", flees, "I follow.")
			Equal(t, c.Transcript(), "I attack.; (The dragon dies.); The dragon flees.; I follow.; On.")
		},
		"a stopped reply": func(t *testing.T, c Talk) {
			c.Up.Does(func(w http.ResponseWriter, r *http.Request) {
				contentType, event := c.Dialect.Event("Once upon a time")
				w.Header().Set("Content-Type", contentType)
				fmt.Fprint(w, event)
				http.NewResponseController(w).Flush()
				<-r.Context().Done()
			})
			reply, err := c.Open("POST", c.Dialect.Path, strings.NewReader(c.Dialect.Request("m", true, "story")))
			Must(t, err)
			_, err = io.ReadFull(reply.Body, make([]byte, 1))
			Must(t, err)
			reply.Body.Close()
			Eventually(t, "the partial reply", func() bool { return len(c.Stored()) == 2 })
			c.Say("Sorry.", "story", "Once upon", "shorter")
			Equal(t, c.Transcript(), "story; Once upon a time; shorter; Sorry.")
			Equal(t, c.Stored()[1].Get("partial").Bool(), true)
		},
	})
}

func TestAForgottenMessageIsNeverRefilled(t *testing.T) {
	const address, reply = "I live at 18 Quince Lane.", "Quince Lane is lovely."
	told := func(c Talk, forgotten string) {
		c.Say("a1", "u1")
		c.Say(reply, "u1", "a1", address)
		forgetText(c.Client, forgotten)
	}
	eachChat(t, map[string]func(t *testing.T, c Talk){
		"the chat goes on": func(t *testing.T, c Talk) {
			told(c, address)
			const echo = "You live on Quince Lane, near Marlow."
			c.Say(echo, "u1", "a1", address, reply, "u3")
			c.Say("Marlow has a bridge.", "u1", "a1", address, reply, "u3", echo, "u4")
			c.Say("Good.", "u1", "a1", address, reply, "u3", echo, "u4", "Marlow has a bridge.", address)
			Equal(t, c.Transcript(), "u1; a1; u3; u4; Marlow has a bridge.; "+address+"; Good.")
		},
		"a regeneration": func(t *testing.T, c Talk) {
			told(c, address)
			c.Say("Another try.", "u1", "a1", address)
			c.Say("a3", "u1", "a1", address, "Another try, edited.", "u3")
			Equal(t, c.Transcript(), "u1; a1; u3; a3")
		},
		"a reply in another form": func(t *testing.T, c Talk) {
			told(c, reply)
			c.Say("a3", "u1", "a1", address, "Guide: "+reply, "u3")
			Equal(t, c.Transcript(), "u1; a1; "+address+"; u3; a3")
		},
		"an edit": func(t *testing.T, c Talk) {
			told(c, address)
			c.Say("a2", "u1", "a1", "u2")
			Equal(t, c.Transcript(), "u1; a1; u2; a2")
		},
		"a copy of the chat": func(t *testing.T, c Talk) {
			told(c, address)
			c.Client = c.With("X-Hamr-Conversation", "copy")
			c.Send("a3", Said("user", address), Said("user", "u3"))
			Equal(t, c.Transcript(), "u1; a1 | u3; a3")
		},
	})
}

func TestABlockIsNeverStored(t *testing.T) {
	s, up := start(t)
	EachDialect(t, func(t *testing.T, d Dialect, stream bool, user string) {
		c := s.As(t, user).Talk(up, d, stream)
		c.Tell(life[1])
		block := c.Block("What do you know about me?")
		Contains(t, block, life[1])
		for range 20 {
			c.Say(block+"\n\nYour dog is called Biscuit.", "What do you know about me?")
		}
		c.Say("Yes.", block+"\n\nIs that all?")
		Lacks(t, c.Transcript(), "What you remember", "user:")
		Equal(t, c.Block("What is my dog called?"), block)
	})
}
