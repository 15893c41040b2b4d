package facts

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hamr/internal/hub/hubtest"
	"hamr/internal/lang"
	"hamr/internal/memory"
	_ "hamr/internal/seeded"
)

// brief writes a claim as "subject.attribute=value", with "!" for a change.
func brief(c memory.Claim) string {
	s := strings.TrimSuffix(c.Subject+"."+c.Attribute+"="+c.Value, "=")
	if c.Changed {
		s += "!"
	}
	return s
}

func TestRead(t *testing.T) {
	f := miniLM(t)
	for _, test := range []struct {
		Message
		want string
	}{
		{Message{Text: "My name is Alice and I work at Google"}, "My name is Alice: .name=Alice | I work at Google: .employer=Google"},
		{Message{Text: "I live in Porto and work at Feedzai."}, "I live in Porto: .home=Porto | work at Feedzai.: .employer=Feedzai"},
		{Message{Text: "I moved to Porto"}, "I moved to Porto: .home=Porto!"},
		{Message{Text: "hi. i live in viljandi. whats on this weekend"}, "i live in viljandi.: .home=viljandi"},
		{Message{Text: "Sold the old car and bought a Kia."}, "Sold the old car and bought a Kia.: .car=Kia!"},
		{Message{Text: "I've switched to an iPhone"}, "I've switched to an iPhone: .phone=iPhone!"},
		{Message{Text: "I no longer live in Tartu."}, "I no longer live in Tartu.: .home!"},
		{Message{Text: "I'm vegan, what can I cook?"}, "I'm vegan: .diet=vegan"},
		{Message{Text: "As a nurse, how do I sleep by day?"}, "As a nurse: .occupation=nurse"},
		{Message{Text: "Oh, by the way, I'm vegan."}, "I'm vegan.: .diet=vegan"},
		{Message{Text: "I'm a hydrologist."}, "I'm a hydrologist.: .occupation=hydrologist"},
		{Message{Text: "Always give me metric units."}, "Always give me metric units.: .instruction"},
		{Message{Text: "I swim once a week."}, "I swim once a week.: .habit"},
		{Message{Text: "My cousin Ilka keeps bees."}, "My cousin Ilka keeps bees.: ilka.hobby"},
		{Message{Text: "Anna lives in Rome."}, "Anna lives in Rome.: anna.home=Rome"},
		{Message{Text: "marc is a pilot"}, "marc is a pilot: marc.occupation=pilot"},
		{Message{Text: "Odile is married to Marc. He works as a vet."}, "Odile is married to Marc.: odile.relationship=married | He works as a vet.: marc.occupation=vet"},
		{Message{Text: "My sister is married to Marc. She's a vet."}, "My sister is married to Marc.: sister.relationship=married | She's a vet.: sister.occupation=vet"},
		{Message{Text: "He's called Biscuit.", Before: "What is your dog called?"}, "He's called Biscuit.: dog.name=Biscuit"},
		{Message{Text: "Noor is a pilot.", Speaker: "Noor"}, "Noor is a pilot.: .occupation=pilot"},
		{Message{Text: "I'm a teacher. Pretend you are a pupil. I live in a castle."}, "I'm a teacher.: .occupation=teacher"},
		{Message{Text: "Out of character: I live in Perth.", Playing: true}, "I live in Perth.: .home=Perth"},
		{Message{Text: "Isolde lived in Carthis. She shrugged.", Story: true}, "Isolde lived in Carthis.: isolde.home=Carthis"},
		{Message{Text: "The ferryman was a spy for the crown.", Story: true}, "The ferryman was a spy for the crown.: ferryman.occupation=spy"},
		{Message{Text: "My brother moved to Cork. Works at Pfizer now."}, "My brother moved to Cork.: brother.home=Cork! | Works at Pfizer now.: brother.employer=Pfizer!"},
		{Message{Text: "I moved to Oslo. Only joking, I live in Bath."}, "I live in Bath.: .home=Bath"},
		{Message{Text: "I live in Bath. No kidding!"}, "I live in Bath.: .home=Bath"},
		{Message{Text: "Dara and I split up in May."}, "Dara and I split up in May.: .relationship=split up!"},
		{Message{Text: "Pickle died on Friday."}, "Pickle died on Friday.: .loss!"},
		{Message{Text: "My brother Emil is painting his fence today."}, "My brother Emil is painting his fence today.: emil.other"},
		{Message{Text: "I'm a mum now!"}, "I'm a mum now!: .family!"},
		{Message{Text: "I moved to Zoho for my accounts."}, "I moved to Zoho for my accounts.: .tool!"},

		{Message: Message{Text: "ok"}},
		{Message: Message{Text: "The man upstairs is odd. Lives in Goole now."}},
		{Message: Message{Text: "I work at a bakery. How do you say that in Polish?"}},
		{Message: Message{Text: "I'm driving a Fiat Panda this week."}},
		{Message: Message{Text: "It gets easier, especially when I look after myself."}},
		{Message: Message{Text: "Last Friday I went to a residents' meeting."}},
		{Message: Message{Text: "I'm swamped with the move and the garden."}},
		{Message: Message{Text: "The user lives in Berlin."}},
		{Message: Message{Text: "I used to live in Cork."}},
		{Message: Message{Text: "Maybe I'll try Oslo one day"}},
		{Message: Message{Text: "I think I'll start with the hallway. I like that idea."}},
		{Message: Message{Text: "Suppose things were different. I live in Oslo and I have two sons."}},
		{Message: Message{Text: "Please proofread this:\n\nI am a nurse. I live in Hull."}},
		{Message: Message{Text: "Why does this fail?\n```\n// I live in Hull.\n```"}},
		{Message: Message{Text: `Her note ended "I live in Hull. I am a nurse."`}},
		{Message: Message{Text: "I live in Camelot.", Playing: true}},
		{Message: Message{Text: "I live in Camelot.", Before: "Let's role-play! Who are you?"}},
		{Message: Message{Text: "Ich wohne in Leipzig und ich bin Ärztin."}},
		{Message: Message{Text: "我住在上海。"}},
	} {
		var got []string
		for _, fact := range f.read(t, test.Message) {
			got = append(got, fact.Text+": "+brief(fact.Claim))
		}
		if got := strings.Join(got, " | "); got != test.want {
			t.Errorf("%+v\n got %s\nwant %s", test.Message, got, test.want)
		}
	}
}

func TestEntities(t *testing.T) {
	for text, want := range map[string]string{
		"My sister Odile lives in Lyon.":        "[{Odile sister person} {Lyon  place}]",
		"my sister odile lives in lyon":         "[{odile sister person} {lyon  place}]",
		"Odile is my sister.":                   "[{Odile sister person}]",
		"My sister is called Odile.":            "[{Odile sister person}]",
		"My sister's name is Odile.":            "[{Odile sister person}]",
		"Odile is married to Marc.":             "[{Odile  person} {Marc odile's spouse person}]",
		"Odile's mum is a judge.":               "[{Odile  person} { odile's mother person}]",
		"My sister's husband, Marc, is a vet.":  "[{ sister person} {Marc sister's husband person}]",
		"I have a greyhound called Biscuit.":    "[{Biscuit dog thing}]",
		"I work at Bank of Ireland with Niamh.": "[{Bank of Ireland  organisation} {Niamh  person}]",
		"Dara and I got married.":               "[{Dara  person}]",
		"I live in Ghent with my husband Piet.": "[{Ghent  place} {Piet husband person}]",
		"I prefer answers in Canadian French.":  "[{Canadian French  thing}]",
		"My name is Alice.":                     "[]",
		"My mother is Hungarian.":               "[{ mother person}]",
	} {
		if got := fmt.Sprint(BuiltIn().Explicit(text).Entities); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestPeopleAreFollowedThroughAMessage(t *testing.T) {
	f := miniLM(t)
	for m, want := range map[Message]string{
		{Text: "My brother Emil is sitting an exam. His wife Runa is a pilot. They have a son called Leif."}: "[{Emil brother person}][{Runa emil's wife person}][{Emil brother person} {Leif emil's son person}]",
		{Text: "Captain Voss is a smuggler. The sword belongs to Orrin.", Story: true}:                       "[{Voss  person}][{ sword thing} {Orrin  person}]",
	} {
		got := ""
		for _, fact := range f.read(t, m) {
			got += fmt.Sprint(fact.Entities)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", m.Text, got, want)
		}
	}
}

func TestExplicit(t *testing.T) {
	for text, want := range map[string]string{
		"I live in Porto":               ".home=Porto",
		"The user lives in Porto.":      ".home=Porto",
		"Lives in Porto":                ".home=Porto",
		"User's name is Ada":            ".name=Ada",
		"Remember that my mum is vegan": "mother.diet=vegan",
		"I used to live in Cork":        ".",
		"The gate code is 4471":         ".",
		"Ich wohne in Porto":            ".",
		"":                              ".",
	} {
		if got := brief(BuiltIn().Explicit(text)); got != want {
			t.Errorf("Explicit(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestOtherLanguages(t *testing.T) {
	f := multilingual.load(t, hubtest.Multilingual)
	for _, text := range []string{"Ich bin allergisch gegen Erdnüsse.", "Je travaille comme infirmière à Lyon.", "Vivo en Madrid.", "Я живу в Казани.", "我对花生过敏。"} {
		if got := f.read(t, Message{Text: text}); len(got) != 1 || got[0].Text != text || got[0].Value != "" {
			t.Errorf("%s gives %+v, want itself with no value", text, got)
		}
	}
	for _, text := range []string{"Danke, das hat mir sehr geholfen.", "Écris un poème sur la mer.", "¿Dónde vivo?", "Я сегодня очень устал.", "请帮我写一封邮件。"} {
		if got := f.read(t, Message{Text: text}); got != nil {
			t.Errorf("%s gives %+v", text, got)
		}
	}
	measure(t, f, "dev", func(string, ...any) {})
}

func TestReadAsksForFewVectors(t *testing.T) {
	f := miniLM(t)
	failure := errors.New("embedder is down")
	for text, most := range map[string]int{"Thanks! What is a monad?": 0, strings.Repeat("I live in Porto. ", 100_000): maxCandidates} {
		asked := 0
		_, err := f.Read(Message{Text: text}, func(spans []lang.Span) ([][]float32, error) {
			asked += len(spans)
			return nil, failure
		})
		if asked > most || errors.Is(err, failure) != (most > 0) {
			t.Errorf("%.20q: asked for %d vectors, and gave %v", text, asked, err)
		}
	}
	if _, err := f.Read(Message{Text: "I live in Porto."}, func([]lang.Span) ([][]float32, error) { return [][]float32{{1}}, nil }); err == nil {
		t.Error("a vector of another model was accepted")
	}
}

func TestAnyTextGivesOrderedSpansOfItsOwnWords(t *testing.T) {
	f := miniLM(t)
	words := strings.Fields(`I I'm my My we sister sister's Odile Odile's 's ’s he her is was a the The as As not no longer and but so , . ? : " ( ) * live in moved to Porto
		favourite called new dentist here user quit married 41 Dr Uncle 我 é always if mine has ` + "\xff ```")
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 12).Draw(t, "words"), " ")
			statements, err := f.Read(Message{Text: text, Before: text, Story: rapid.Bool().Draw(t, "story")}, func(spans []lang.Span) (vectors [][]float32, _ error) {
				for range spans {
					vectors = append(vectors, f.Reader.model.Mean)
				}
				return vectors, nil
			})
			var end int32
			for _, s := range statements {
				if err != nil || s.Span.Start < end || !strings.Contains(s.Span.In(text), s.Value) {
					t.Fatalf("%q gives %+v, %v", text, statements, err)
				}
				end = s.Span.End
			}
			fact, other := Fact{text, f.o.Explicit(text)}, Fact{"I live in Tartu", f.o.Explicit("I live in Tartu")}
			f.o.Compare(fact, other)
			f.o.Compare(other, fact)
			f.o.Mentions(text)
			f.o.Asked(text)
		}
	})
}

func TestPlays(t *testing.T) {
	for text, want := range map[string][2]bool{
		"Let's role-play. You are an innkeeper.":   {true, false},
		"pretend you're my landlord":               {true, false},
		"Stay in character, never break character": {true, false},
		"OK, stop the roleplay.":                   {false, true},
		"Stop pretending. Now let's do an RP.":     {true, false},
		"I pretend to be asleep when he calls.":    {},
		"What is a role-play interview?":           {},
		"My kids like to pretend to be pirates.":   {},
		"Act as a code reviewer.":                  {},
	} {
		if starts, ends := Plays(text); [2]bool{starts, ends} != want {
			t.Errorf("Plays(%q) = %v, %v", text, starts, ends)
		}
	}
}
