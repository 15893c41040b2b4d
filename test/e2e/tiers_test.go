package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

// tiered returns a server with the embedder, which facts need.
func tiered(t *testing.T) (*Server, *Upstream) {
	t.Parallel()
	up := NewUpstream(t)
	return NewHome(t).WithEmbedder().Serve(up.URL), up
}

// made returns the memories of a kind once all is consolidated, first stored first.
func made(c Client, kind string) []gjson.Result {
	c.T.Helper()
	c.Post("/hamr/v1/consolidate", "")
	return c.Get("/hamr/v1/memories?limit=1000&kind=" + kind).Get("memories|@reverse").Array()
}

// listed returns them on one line, with those that are not current in brackets.
func listed(c Client, kind string) string {
	c.T.Helper()
	var texts []string
	for _, m := range made(c, kind) {
		text := strings.TrimSuffix(m.Get("text").Str, ".")
		if m.Get("status").Str != "current" {
			text = "(" + text + ")"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

// having returns the first of them that has these words.
func having(c Client, kind, words string) gjson.Result {
	c.T.Helper()
	for _, m := range made(c, kind) {
		if strings.Contains(m.Get("text").Str, words) {
			return m
		}
	}
	c.T.Fatalf("no %s has %q, of: %s", kind, words, listed(c, kind))
	return gjson.Result{}
}

func amend(c Client, m gjson.Result, fields M) Reply {
	c.T.Helper()
	reply := c.Do(http.MethodPatch, "/hamr/v1/memories/"+m.Get("id").Str, JSON(fields))
	if reply.Status != http.StatusOK {
		c.T.Fatalf("status %d: %s", reply.Status, reply.Body)
	}
	return reply
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("want %q in this order in %q", parts, text)
			return
		}
	}
}

func TestOnlyTheUsersLastingWordsBecomeFacts(t *testing.T) {
	s, up := tiered(t)
	c := s.Talk(up, Dialects[0], false)
	chat := []M{Said("system", "You are a ship's cook. You were born in Hull and you love herring.")}
	for _, typed := range []string{"ok", "thanks", "My cousin Ilka keeps bees.", "Do I live in Rome?", "If I lived in Rome I would walk everywhere."} {
		chat = append(chat, Said("user", typed))
		c.Send("I love pottery, and you should try it.", chat...)
		chat = append(chat, Said("assistant", "I love pottery, and you should try it."))
	}
	c.Say("Aye.", "Let's role-play: you are a pirate captain.")
	c.Say("Aye, aye.", "Let's role-play: you are a pirate captain.", "Aye.", "I live in Tortuga.")
	Equal(t, listed(c.Client, "fact"), "My cousin Ilka keeps bees")
	Equal(t, having(c.Client, "fact", "Ilka").Get("sources.#.message").Raw, `["`+having(c.Client, "message", "Ilka").Get("id").Str+`"]`)
}

func TestAChangeRetiresTheOldFact(t *testing.T) {
	s, _ := tiered(t)
	said := [][2]string{
		{"2026-01-08T12:00:00Z", "I live in Tartu."},
		{"2026-03-02T12:00:00Z", "I moved to Porto."},
		{"2026-03-03T12:00:00Z", "I also teach on Fridays."},
		{"2026-03-04T12:00:00Z", "Maybe I'll try Oslo one day."},
		{"2026-03-05T12:00:00Z", "Locker 41 is mine, locker 47 is Ren's."},
		{"2026-03-06T12:00:00Z", "My brother lives in Madrid."},
		{"2026-03-07T12:00:00Z", "I used to live in Cork."},
	}
	for _, user := range []string{"forwards", "backwards"} { // an import may bring the older one later
		c := s.As(t, user)
		for i := range said {
			if user == "backwards" {
				i = len(said) - 1 - i
			}
			c.TellAt(said[i][0], said[i][1], "Noted.")
			made(c, "fact")
		}
		for _, kind := range []string{"fact", "message", "episode"} {
			Equal(t, strings.Count(listed(c, kind), "("), 1)
			Equal(t, having(c, kind, "Tartu").Get("status").Str, "outdated")
		}
		tartu := having(c, "fact", "Tartu")
		Equal(t, tartu.Get("successor").Str, having(c, "fact", "Porto").Get("id").Str)
		for _, question := range []string{"Where do I live?", "Which city do I live in?"} {
			inOrder(t, c.Block(question), "Porto")
			Lacks(t, c.Block(question), "Tartu")
		}
		inOrder(t, c.Block("Where did I live before?"), "Porto", "[2026-01-08] user: I live in Tartu. (no longer true)")

		restored := amend(c, tartu, M{"status": "current"})
		Equal(t, restored.Get("history.#.what").Raw, `["stated","replaced","restored"]`)
		for _, kind := range []string{"fact", "message", "episode"} {
			Lacks(t, listed(c, kind), "(")
		}
	}
}

func TestAChangeHidesOnlyWhatChanged(t *testing.T) {
	s, _ := tiered(t)
	s.TellAt("2026-01-08T12:00:00Z", "I live in Leeds with my son who is allergic to peanuts.")
	s.TellAt("2026-02-08T12:00:00Z", "My sister lives in Cairo.")
	s.TellAt("2026-03-02T12:00:00Z", "I moved to York.")
	made(s.Client, "fact")
	Contains(t, s.Block("What is my son allergic to?"), "peanuts")
	Lacks(t, s.Block("Where do I live?"), "Leeds", "Cairo")
	Lacks(t, s.Block("Where does my sister live?"), "Leeds")
	Contains(t, s.Recall("Where do I live?").Get("results.0.text").Str, "York")
}

func TestARepeatAddsASourceAndAReturnIsNew(t *testing.T) {
	s, _ := tiered(t)
	s.TellAt("2026-01-01T12:00:00Z", "My name is Alice and I work at Alderbrook.")
	once := having(s.Client, "fact", "Alderbrook").Get("importance").Num
	s.TellAt("2026-02-01T12:00:00Z", "I work at Alderbrook.")
	fact := having(s.Client, "fact", "Alderbrook")
	Equal(t, fact.Get("sources.#").Int(), 2)
	Equal(t, fact.Get("importance").Num > once, true)

	s.TellAt("2026-03-01T12:00:00Z", "I work at Northgate now.")
	made(s.Client, "fact")
	block := s.Block("What is my name, and where do I work?")
	Contains(t, block, "Alice", "Northgate")
	Lacks(t, block, "Alderbrook")
	s.TellAt("2026-04-01T12:00:00Z", "I work at Alderbrook.")
	Equal(t, listed(s.Client, "fact"), "My name is Alice; (I work at Alderbrook); (I work at Northgate now); I work at Alderbrook")
}

func TestAnAbandonedBranchKeepsNoFact(t *testing.T) {
	s, up := tiered(t)
	s.TellAt("2026-01-08T12:00:00Z", "I live in Tartu.")
	c := s.With("X-Hamr-Conversation", "c").Talk(up, Dialects[0], false)
	c.Say("Hello.", "Hi")
	c.Say("Noted.", "Hi", "Hello.", "I moved to Porto.")
	Equal(t, listed(s.Client, "fact"), "(I live in Tartu); I moved to Porto")
	c.Say("Noted.", "Hi", "Hello.", "Sorry, wrong chat.")
	Equal(t, listed(s.Client, "fact"), "I live in Tartu; (I moved to Porto)")
	Contains(t, s.Block("Where do I live?"), "Tartu")
	Lacks(t, s.Block("What do you know about me?"), "Porto")
}

const boats = `[attribute mooring]
single: yes
says: boat is moored/berthed at/in <name>
- My boat is moored at Howth.
- Our boat is berthed in Falmouth.
- I keep the boat at a marina up the river.
- We moved the boat to Oban.
`

func TestAnOntologyCanBeExtended(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	Contains(t, home.Fail("serve", "--ontology", home.Write("bad.txt", "nonsense")), "--ontology", "line 1")
	s := home.Serve(NewUpstream(t).URL, "--ontology", home.Write("boats.txt", "\ufeff"+strings.ReplaceAll(boats, "\n", "\r\n")))
	s.TellAt("2026-01-08T12:00:00Z", "My boat is moored at Kinsale.")
	s.TellAt("2026-03-02T12:00:00Z", "My boat is moored at Dingle.")
	Equal(t, listed(s.Client, "fact"), "(My boat is moored at Kinsale); My boat is moored at Dingle")
	Equal(t, having(s.Client, "fact", "Dingle").Get("claim.[attribute,value]").Raw, `["mooring","Dingle"]`)
}

func TestTheGraphLeadsToNeighbours(t *testing.T) {
	s, _ := tiered(t)
	s.Tell(life...)
	s.Tell("My sister is called Odile.", "Odile is married to Marc.", "Marc is a pilot.", "My neighbour Ivo is a plumber.")
	made(s.Client, "fact")
	block := s.Block("What does my sister's husband do?")
	Contains(t, block, "Odile is married to Marc", "Marc is a pilot")
	Contains(t, s.Block("who is odile's husband"), "Marc")
	Lacks(t, s.Block("How do I say sister in French?"), "Marc")
	odile := s.Get("/hamr/v1/entities").Get(`entities.#(name=="Odile")`)
	Equal(t, odile.Get("[type,aliases,facts.#]").Raw, `["person",["sister"],2]`)
}

var supportCase = []string{
	"My dishwasher is leaking from the door and the kitchen floor is wet.",
	"Sorry to hear that. Leaks are often down to the seal. I have opened ticket DW-48213 for you.",
	"It is the slim model, and the leak starts in the rinse cycle.",
	"That does sound like the seal. An engineer will call you by Thursday to arrange a visit.",
	"thanks",
	"You are welcome.",
}

func TestEpisodesAreCutAndSummarised(t *testing.T) {
	s, _ := tiered(t)
	messages := Messages(append(supportCase,
		"Can you explain how the French subjunctive is formed for regular verbs?", "Take the third person plural, drop its ending and add the subjunctive endings.",
		"And for irregular ones?", "Those have their own stems, such as fass- and puiss-.",
		"I've decided to sit the French exam in June.", "Good luck with the French exam.",
		"Which French grammar book is best for the exam?", "Any with graded exercises.",
		"Which French grammar exercises come first?", "The present tense.",
	)...)
	for i, m := range messages {
		if m["time"] = "2026-03-02T09:00:00Z"; i >= 14 {
			m["time"] = "2026-03-02T19:00:00Z"
		}
	}
	s.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "c", "messages": messages}}}))
	var lengths []int64
	episodes := made(s.Client, "episode")
	for _, e := range episodes {
		lengths = append(lengths, e.Get("sources.#").Int())
		for sentence := range strings.Lines(e.Get("text").Str) {
			Contains(t, JSON(messages), strings.TrimSpace(sentence))
		}
	}
	Equal(t, JSON(lengths), "[6,6,2,2]") // a new subject, a decision, a pause
	Contains(t, episodes[0].Get("text").Str, "dishwasher is leaking", "DW-48213", "call you by Thursday")
	Lacks(t, episodes[0].Get("text").Str, "welcome")
	Contains(t, strings.ToLower(episodes[0].Get("title").Str), "leak")
}

func TestAReturningUserGetsTheLatestEpisode(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	for _, home := range []*Home{NewHome(t), NewHome(t).WithEmbedder()} {
		s := home.Serve(up.URL)
		s.TellAt("2026-03-02T09:00:00Z", supportCase...)
		s.TellAt("2026-01-08T09:00:00Z", "My passport expires soon, and I need to renew it by post.", "Allow six weeks for a passport.")
		s.TellAt("2026-03-04T09:00:00Z", "How many ounces are in a pound?", "Sixteen.")
		for _, question := range []string{"any update?", "Is it fixed yet?", "Hi, where were we?", "Any news yet?", "Any update on my dishwasher?", "any update?"} {
			made(s.Client, "episode")
			block := s.Given(question)
			inOrder(t, block, "dishwasher is leaking", "DW-48213", "by Thursday")
			Lacks(t, block, "passport", "ounces")
		}
		Lacks(t, s.Block("Any update on the football?"), "DW-48213")
	}
}

func TestBroadRequestsAreAnsweredFromTheUpperTiers(t *testing.T) {
	s, _ := tiered(t)
	s.Tell("My name is Alice.", "I am allergic to sesame.", "I had a sandwich for lunch and then I missed the bus.")
	s.TellAt("2026-01-05T12:00:00Z", "We are renovating the kitchen and the cabinets come out on Monday.", "Turn off the water before the kitchen cabinets come out.")
	s.TellAt("2026-01-12T12:00:00Z", "How do I train for a first half marathon?", "Build up slowly, with one long run a week.")
	s.TellAt("2026-02-05T12:00:00Z", "The new kitchen cabinets arrived, and two of the doors are scratched.", "Photograph the cabinets and write to the supplier.")
	s.TellAt("2026-03-05T12:00:00Z", "For the kitchen renovation we decided on an oak worktop above the cabinets.", "Oil the oak before it is fitted.")
	topic := having(s.Client, "topic", "itchen")
	Equal(t, topic.Get("sources.#").Int(), 3)
	Equal(t, having(s.Client, "episode", "scratched").Get("topic").Str, topic.Get("id").Str)

	about := s.Block("What do you know about me?")
	Contains(t, about, "Alice", "sesame", topic.Get("title").Str)
	Lacks(t, about, "scratched")
	summary := s.Recall("Summarise my kitchen project")
	inOrder(t, summary.Get("block").Str, "come out on Monday", "scratched", "oak worktop")
	Lacks(t, summary.Get("block").Str, "marathon")
	Contains(t, summary.Get("results.#(injected==true)#.kind").Raw, "episode")

	for _, kind := range []string{"message", "fact", "episode", "topic"} {
		found := s.Post("/hamr/v1/recall", JSON(M{"query": "my kitchen, and my allergy", "kinds": []string{kind}})).Get("results.#.kind").Array()
		if len(found) == 0 || strings.Count(JSON(found), kind) < len(found) {
			t.Errorf("asked for the kind %s, got %v", kind, found)
		}
	}
}

func TestInAStoryBothSpeakersCount(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	s := home.Serve(NewUpstream(t).URL)
	for _, space := range []string{"story", "plain"} {
		s.At("/s/"+space).TellAt("2026-03-02T09:00:00Z", "Let us ride north and make camp by the river.",
			"The night is cold and the fire burns low for hours. Snow begins to fall on the tents and the horses. Far away a wolf howls at the rising moon. "+
				"Maera lives in Thornwick. The silver key is hidden under the chapel floor.")
	}
	Contains(t, home.Run("space", "--space", "story", "--story"), "is a story")
	story, plain := s.At("/s/story"), s.At("/s/plain")
	Contains(t, listed(story, "fact"), "Maera lives in Thornwick")
	Contains(t, story.Get("/hamr/v1/entities").Body, "Maera")
	inOrder(t, story.Block("Where is the silver key?"), "What has happened in the story so far:", "under the chapel floor")
	for _, request := range []string{"Summarise the story so far", "What happened last time?", "Continue"} {
		Contains(t, story.Block(request), "ride north")
	}
	Equal(t, listed(plain, "fact"), "")

	Equal(t, story.Do(http.MethodPatch, "/hamr/v1/space", `{"story": false}`).Status, http.StatusOK)
	Equal(t, listed(story, "fact"), "")
	Equal(t, story.Get("/hamr/v1/space").Get("story").Raw, "false")
}

func TestRolePlayOutlivesAForgottenMessage(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	say := func(texts ...string) {
		s.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "tale", "messages": Messages(texts...)}}}))
		s.Post("/hamr/v1/consolidate", "")
	}
	say("Let's role-play. You are the innkeeper.", "Welcome.", "The password is heron.", "Enter.")
	s.Forget(M{"query": "heron"})
	say("I live in Porto.")
	Equal(t, s.Status("facts").Int(), 0)
}

func TestAMessageAfterAnAbandonedEpisodeIsConsolidated(t *testing.T) {
	t.Parallel()
	s := NewHome(t).Serve(NewUpstream(t).URL)
	const common = `"conversation": "c", "time": "2026-01-01T10:00:00Z", "status": "abandoned"`
	s.Post("/hamr/v1/import", `{"kind": "message", "memory": "a1", "role": "user", "text": "The boiler needs a valve.", `+common+`}
{"kind": "episode", "memory": "a2", "text": "The boiler needs a valve.", "sources": [{"memory": "a1"}], `+common+`}`)
	s.Post("/hamr/v1/conversations", `{"conversations": [{"id": "c", "messages": [{"role": "user", "content": "The gutter leaks over the porch.", "time": "2026-01-01T10:01:00Z"}]}]}`)
	Equal(t, s.Post("/hamr/v1/consolidate", "").Get("[messages,jobs.consolidate]").Raw, "[2,0]")
}
