package e2e

import (
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestUnderstandingTheQuery(t *testing.T) {
	t.Parallel()
	s := NewHome(t).WithEmbedder().Serve(NewUpstream(t).URL)
	s.Tell(append(clutter(), life...)...)
	s.Tell("Odile is my cousin.", "Odile's birthday is on the 3rd of May.", "Marek's birthday is in the autumn.", "Hi, I'm Tessa Lindqvist.", "I did my degree at Leeds.")
	s.TellAt("2025-01-01T12:00:00Z", "Help me with a toast.", "Gladly. What is the groom's name?", "Anselm")
	reader := s.With("X-Hamr-Memory", "read")

	followUp := reader.Given("Who is my cousin?", "Your cousin is Odile.", "and her birthday?")
	Contains(t, followUp, "3rd of May")
	Lacks(t, reader.Given("Who is my cousin?", "Your cousin is Odile.", "What is my dog called?"), "Odile")
	Equal(t, reader.Given("Who is my cousin?", "Your cousin is Odile.", "thanks!"), "")

	Equal(t, strings.Count(reader.Given("Tell me about Porto", "It is in Portugal.", "Have I been there?"), "Biscuit"), 0)

	log := strings.Repeat("2025-01-01 12:00:03 WARN the ladder service returned a broken tent\n", 100)
	for _, paste := range []string{log + "What was my booking reference?", "What was my booking reference?\n" + log, log + "What was my booking reference?\n" + log} {
		_, lines, _ := strings.Cut(s.Block(paste), "user: ")
		Equal(t, lines, life[3])
	}

	s.TellAt("2025-02-01T12:00:00Z", "Help me cook.", "Any allergies?", "Shellfish, and penicillin")
	Contains(t, s.Block("Suggest a restaurant for me"), "Any allergies?", "Shellfish")
	s.TellAt("2025-03-01T12:00:00Z", "Our budget for the kitchen is 8,500.", "That is tight.", "Sorry, I meant 9,500.")
	Contains(t, s.Block("What is our kitchen budget?"), "8,500.\n[2025-03-01] user: Sorry, I meant 9,500.")
	Contains(t, s.Block("Do you know my name?"), "Tessa")
	Contains(t, s.Block("Which university did I go to?"), "Leeds")
	Contains(t, s.Block("What is the name of the groom?"), "assistant: Gladly. What is the groom's name?\n[2025-01-01] user: Anselm")
}

func TestWhatDoYouKnowAboutMe(t *testing.T) {
	s, _ := start(t)
	s.Tell(life[0], life[1], "How far away is the moon?")
	block := s.Block("What do you know about me?")
	Contains(t, block, life[0], life[1])
	Lacks(t, block, "moon")
}

func TestDatesAreResolvedInTheUsersZone(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{"Asia/Tokyo", "+09:00", "UTC+9"} {
		s := NewHome(t).Serve(NewUpstream(t).URL, "--timezone", zone)
		s.TellAt("2026-03-09T15:30:00Z", "The vet is tomorrow.") // half past midnight on Tuesday the 10th
		s.TellAt("2024-02-14T03:00:00Z", "I sold the canoe last Monday.")
		const now = "2026-03-17T20:00:00Z"
		Equal(t, s.BlockAt(now, "When was the vet?"), heading+"[2026-03-10] user: The vet is tomorrow. (tomorrow = 2026-03-11)\nToday is Wednesday, 2026-03-18.")
		Contains(t, s.BlockAt(now, "When did I sell the canoe?"), "last Monday = 2024-02-12")
		Contains(t, s.BlockAt(now, "What did I do last Wednesday?"), "vet")
	}
	Contains(t, NewHome(t).Fail("serve", "--timezone", "Tokyo"), "--timezone", "Europe/Lisbon")
}

func TestAskingForADayReturnsThatDay(t *testing.T) {
	s, _ := start(t)
	s.TellAt("2026-03-12T23:00:00Z", "Let's talk about Friday's shopping.")
	s.TellAt("2026-03-13T09:00:00Z", "How do I prune a fig tree?", "In late winter, lightly.", "Mine is three metres tall.")
	s.TellAt("2026-03-14T00:30:00Z", "I can't sleep.")
	const now = "2026-03-17T12:00:00Z"
	for _, query := range []string{"What did we talk about last Friday?", "what did we discuss on March 13th", "Worüber haben wir letzten Freitag gesprochen?", "我们上周五聊了什么？"} {
		block := s.BlockAt(now, query)
		Contains(t, block, "fig tree", "three metres")
		Lacks(t, block, "shopping", "sleep")
	}
	Equal(t, s.BlockAt(now, "What did we talk about yesterday?"), "")
}
