package e2e

import (
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestWhatHoldsComesBeforeWhatItReplaced(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	s.TellAt("2024-01-10T12:00:00Z", "My name is Alice and I live in Leeds", "Noted.", "I work as a nurse at St James's Hospital, mostly night shifts.")
	s.TellAt("2024-01-10T12:30:00Z", "I quit the hospital. I now work at Medisys as a product trainer.", "Noted.", "We moved to Glasgow last weekend.")
	s.Settled()
	within := func(budget int, query string) string {
		return s.Post("/hamr/v1/recall", JSON(M{"query": query, "budget": budget})).Get("block").Str
	}
	for budget := 50; budget <= 98; budget += 8 {
		Contains(t, within(budget, "Where do I live?"), "Glasgow")
		before, _, _ := strings.Cut(within(budget, "Where do I work?"), "St James")
		Contains(t, before, "Medisys")
	}
	Contains(t, s.Block("What is my name?")+"\n", "My name is Alice\n")

	// "I'm …" retires no name, since it may be a joke.
	s.TellAt("2024-02-10T12:00:00Z", "Hi! I'm Nadia Ferreira, 34, and I keep bees.")
	s.Settled()
	before, _, _ := strings.Cut(s.Block("What is my name?"), "Alice")
	Contains(t, before, "Nadia")
}

func TestAgentsMayAskAboutTheUser(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	s.Tell("We moved to Glasgow last weekend.", "My dog is called Biscuit.", "The user guide is kept in the blue drawer.")
	s.Settled()
	a := s.MCP()
	Contains(t, a.Recall("where does the user live"), "Glasgow")
	Contains(t, a.Recall("user's dog"), "Biscuit")
	Contains(t, a.Recall("where is the user guide"), "blue drawer")
}

func TestForgettingByWordsNamesTheSpacesThatItLeft(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	home.Run("remember", "I play the cello.")
	home.Run("remember", "--space", "trial", "I play the cello.")
	out, _ := home.Answer("y\n", "forget", "--query", "cello")
	Contains(t, out, "Forgot 1 fact", "other spaces (trial)", "backup")
	Contains(t, home.Run("facts", "--space", "trail"), "no such space")
}

func TestTheOllamaCommandIsToldThatTheUpstreamIsDown(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	s := NewHome(t).Serve(up.URL)
	up.Close()
	Equal(t, s.Do("HEAD", "/", "").Status, 502)
	ollama := s.With("User-Agent", "ollama/0.24.0 (amd64 linux) Go/go1.26")
	Equal(t, ollama.Do("HEAD", "/", "").Status, 200)
	Contains(t, ollama.Do("GET", "/api/tags", "").Get("error").Str, "ollama serve")
}
