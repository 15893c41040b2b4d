package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "hamr/test/harness"
)

var life = []string{
	"I play the cello in an amateur orchestra.",
	"My dog is called Biscuit.",
	"We moved to Porto last spring, into a flat near the river.",
	"The booking reference is QX7-4419.",
	"I can't eat anything with sesame in it, I'm badly allergic.",
}

func TestRecallByMeaningAndByKeyword(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	s.Tell(life...)
	for query, want := range map[string]string{
		"Which musical instrument is mine?":   life[0],
		"What's the name of my pet?":          life[1],
		"QX7-4419":                            life[3],
		"Do I have any food allergies?":       life[4],
		"hi":                                  "",
		"Convert 3 miles to km":               "",
		"Write a function that sorts a list.": "",
	} {
		_, lines, _ := strings.Cut(s.Block(query), "user: ")
		Equal(t, lines, want)
	}
}

func TestWhatWasJustSaidIsFoundByMeaning(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).WithEmbedder().Serve(up.URL)
	s.Chat(life[1])
	s.Chat("What's the name of my pet?")
	Contains(t, up.Last().Body, "Biscuit")
}

func TestLongMessagesAreQuotedByPassage(t *testing.T) {
	s, _ := start(t)
	filler := strings.Repeat("The weather stayed dull for the whole of the week. ", 2000)
	s.Tell(filler + "My locker code at the climbing gym is 8841. " + filler)
	block := s.Block("What is my locker code?")
	Contains(t, block, "My locker code at the climbing gym is 8841.")
	if len(block) > 600 {
		t.Errorf("the block has %d bytes", len(block))
	}
}

func TestBlockIsNewestFirstWithoutRepeats(t *testing.T) {
	s, _ := start(t)
	said := func(day, text string) M { return M{"role": "user", "content": text, "time": day + "T12:00:00Z"} }
	s.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "c", "messages": []M{
		said("2024-05-01", "I sold\nthe  cello."), said("2020-01-01", "I bought a cello."), said("2021-01-01", "I bought a cello."),
	}}}}))
	Equal(t, s.Block("cello"), heading+"[2024-05-01] user: I sold the cello.\n[2021-01-01] user: I bought a cello.")
}

func TestRecencyOnlyBreaksTies(t *testing.T) {
	s, _ := start(t)
	s.Post("/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "c", "messages": []M{
		{"id": "new", "role": "user", "content": "The cello teacher is Vera."},
		{"id": "old", "role": "user", "content": "The cello teacher is Omar.", "time": "2001-01-01T00:00:00Z"},
		{"id": "vague", "role": "user", "content": "A teacher is needed."},
	}}}}))
	Equal(t, s.Recall("cello teacher").Get("results.#.sources.0.message").Raw, `["new","old","vague"]`)
}

func TestBoundsOnTheBlock(t *testing.T) {
	t.Parallel()
	home := NewHome(t).WithEmbedder()
	s := home.Serve(NewUpstream(t).URL)
	for i := range 6 {
		s.Tell(fmt.Sprintf("My cello lesson number %d went well.", i))
	}
	const query = "How did my cello lessons go?"
	lines := func(block string) int { return strings.Count(block, "\n") }
	recall := func(fields M) Reply {
		if fields["query"] = query; fields["kinds"] == nil {
			fields["kinds"] = []string{"message"} // episodes arrive meanwhile
		}
		return s.Post("/hamr/v1/recall", JSON(fields))
	}
	Equal(t, lines(s.Block(query)), 6)
	Equal(t, lines(recall(M{"budget": 70}).Get("block").Str), 2)
	Equal(t, recall(M{"budget": 0}).Get("[block,results.#,results.#(injected==true)#.id]").Raw, `["",6,[]]`)
	Equal(t, recall(M{"limit": 1}).Get("results.#").Int(), 6) // every injected memory is among the results
	Equal(t, recall(M{"limit": 1, "budget": 0}).Get("results.#").Int(), 1)
	Equal(t, recall(M{"kinds": []string{"fact"}}).Body, `{"results":[],"block":""}`+"\n")

	search := func(args ...string) int {
		return strings.Count(home.Run(append([]string{"search", query}, args...)...), "* ")
	}
	Equal(t, search("--top-k", "3"), 3)
	Equal(t, search("--min-similarity", "0.99"), 0)
	Equal(t, s.Status("messages").Int(), 6)
}

func TestSearch(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL)
	ann := s.At("/u/ann/s/music")
	ann.Tell("I play the \x1b[2Jcello\r\non Sundays.")
	running := home.Run("search", "--user", "ann", "--space", "music", "the", "cello", "Sunday")
	Contains(t, running, "* ", "user: I play the [2Jcello on Sundays.\n")
	s.Stop()
	found := Reply{Body: home.Run("search", "--user", "ann", "--space", "music", "--json", "Sunday")}
	Equal(t, found.Get("results.0.text").Str, "I play the \x1b[2Jcello\r\non Sundays.")
	Equal(t, home.Run("search", "Sunday"), "")
	Contains(t, home.Fail("search", "--user", "", "x"), "--user", "empty")
	Contains(t, home.Fail("search"), "needs a query")
	Contains(t, home.Run("version"), "hamr v")
}

func TestEarlierAskingsDoNotCrowdOutTheAnswer(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).WithEmbedder().Serve(up.URL)
	s.Chat("My name is Alice and I work at Google")
	for _, question := range []string{"What is my name and where do I work?", "Where do I work?", "Where do I work?", "where do i work"} {
		s.Chat(question)
		Contains(t, up.Last().Body, "Google")
	}
}
