package facts

import (
	"strings"
	"testing"
)

func TestMentions(t *testing.T) {
	for query, want := range map[string]string{
		"what does my sister's husband do?":  "sister, sister's husband, sister's spouse, sister's partner",
		"where does Odile’s mum live":        "odile, odile's mother",
		"where does odile's mum live":        "odile, odile's mother",
		"Is Zoë Marsh at my mother in law's": "zoe marsh, mother-in-law, wife's mother, husband's mother, spouse's mother, partner's mother",
		"how old is my nephew?":              "nephew, sister's son, brother's son",
		"Who is Sergeant Voss?":              "sergeant voss, voss",
		"Convert 3 miles to km":              "",
	} {
		if got := strings.Join(BuiltIn().Mentions(query), ", "); got != want {
			t.Errorf("Mentions(%q) = %s, want %s", query, got, want)
		}
	}
}

func TestAsked(t *testing.T) {
	for query, want := range map[string]string{
		"Which city do I live in?":          "home",
		"who do I work for":                 "employer",
		"What do I do for a living?":        "occupation",
		"Do you know my name?":              "name nickname",
		"What's my name?":                   "name nickname",
		"Where does my sister live?":        "home",
		"Where does Odile work?":            "employer",
		"What car do I drive?":              "car",
		"remind me what I'm allergic to":    "allergy",
		"Am I dating anybody?":              "relationship",
		"who is my girlfriend?":             "relationship",
		"Do I have a partner?":              "relationship",
		"What did I do for work back then?": "occupation",
		"I live in Porto.":                  "",
		"Where do penguins live?":           "",
		"What is the best phone to buy?":    "",
		"How do I convert a list to CSV?":   "",
	} {
		if got := strings.Join(BuiltIn().Asked(query), " "); got != want {
			t.Errorf("Asked(%q) = %s, want %s", query, got, want)
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	o := BuiltIn()
	for b.Loop() {
		o.Mentions("What does my sister's husband do for a living?")
		o.Asked("What does my sister's husband do for a living?")
	}
}
