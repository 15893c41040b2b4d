package dates_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the same zones on every machine
	"unicode/utf8"

	"pgregory.net/rapid"

	"hamr/internal/dates"
	_ "hamr/internal/seeded"
)

var wednesday = time.Date(2024, 6, 12, 15, 0, 0, 0, time.UTC)

// days gives a mention as its day, or as its first and last day.
func days(m dates.Mention) string {
	first, last := m.From.Format(time.DateOnly), m.To.AddDate(0, 0, -1).Format(time.DateOnly)
	if first == last {
		return first
	}
	return first + " " + last
}

func TestFind(t *testing.T) {
	// Brackets mark the mention: square if it is relative, curly if not.
	for marked, want := range map[string]string{
		"logged at {2023-11-05}T10:00":             "2023-11-05",
		"signed {25/12/2023}":                      "2023-12-25",
		"signed {12/25/23}":                        "2023-12-25",
		"am {3.4.2023}":                            "2023-04-03",
		"it broke on [5/28]":                       "2024-05-28",
		"due {Jan. 5, 2025}.":                      "2025-01-05",
		"born {Friday, the 9th of June 1989}":      "1989-06-09",
		"We moved on [March twenty-first].":        "2024-03-21",
		"What did I cook on [July 4]?":             "2023-07-04",
		"The exam is on [March fifth].":            "2025-03-05",
		"I booked a table for [20 June]":           "2024-06-20",
		"the party will be on [29 February]":       "2028-02-29",
		"rent is due on the [1st]":                 "2024-07-01",
		"back in {October 2021}":                   "2021-10-01 2021-10-31",
		"where was I in [may]?":                    "2024-05-01 2024-05-31",
		"[last June]":                              "2023-06-01 2023-06-30",
		"in [March last year]":                     "2023-03-01 2023-03-31",
		"graduated in {2019}":                      "2019-01-01 2019-12-31",
		"[last winter]":                            "2023-12-01 2024-02-29",
		"the {summer of 2020}":                     "2020-06-01 2020-08-31",
		"[Earlier today] it rained":                "2024-06-12",
		"[last night]'s match":                     "2024-06-11",
		"the [day before yesterday]":               "2024-06-10",
		"[a week from tomorrow]":                   "2024-06-20",
		"the [week before last]":                   "2024-05-27 2024-06-02",
		"[last Wednesday]":                         "2024-06-05",
		"[next Monday]":                            "2024-06-17",
		"who did I meet on [Friday]?":              "2024-06-07",
		"I'm going to swim on [Monday]":            "2024-06-17",
		"I was ill. Dentist on [Thu]":              "2024-06-13",
		"[Tuesday last week]":                      "2024-06-04",
		"[next week on Friday]":                    "2024-06-21",
		"[last weekend]":                           "2024-06-08 2024-06-09",
		"we hiked over the [weekend]":              "2024-06-08 2024-06-09",
		"[last week]":                              "2024-06-03 2024-06-09",
		"[next month]":                             "2024-07-01 2024-07-31",
		"[3 days ago]":                             "2024-06-09",
		"[twenty-one days ago]":                    "2024-05-21 2024-05-22",
		"[a few days ago]":                         "2024-06-07 2024-06-10",
		"[two weeks ago]":                          "2024-05-26 2024-06-01",
		"[2-3 weeks ago]":                          "2024-05-19 2024-06-01",
		"[a couple of months back]":                "2024-03-01 2024-04-30",
		"[a week and a half ago]":                  "2024-05-26 2024-06-08",
		"we fly [in ten days]":                     "2024-06-22",
		"in the [past 10 days]":                    "2024-06-02 2024-06-12",
		"over the [last month]":                    "2024-05-12 2024-06-12",
		"the [first week of May]":                  "2024-05-01 2024-05-07",
		"the {last Friday of May 2023}":            "2023-05-26",
		"in [mid-April]":                           "2024-04-11 2024-04-20",
		"the [end of last year]":                   "2023-09-01 2023-12-31",
		"I was away [between 3 and 9 May]":         "2024-05-03 2024-05-09",
		"{from December 28 to January 3, 2022}":    "2021-12-28 2022-01-03",
		"I was off [Monday through Thursday]":      "2024-06-10 2024-06-13",
		"{March 3-5, 2021}":                        "2021-03-03 2021-03-05",
		"{from 2015 to 2018}":                      "2015-01-01 2018-12-31",
		"[since April]":                            "2024-04-01 2024-06-12",
		"what changed [after 3 June]?":             "2024-06-04 2024-06-12",
		"I will finish [before Saturday]":          "2024-06-12 2024-06-14",
		"the {Friday before 9 June 2023}":          "2023-06-02",
		"Guten Morgen, ich war [vorgestern] hier":  "2024-06-10",
		"[vor drei Tagen]":                         "2024-06-09",
		"am {5. März 2023}":                        "2023-03-05",
		"j'ai couru [hier]":                        "2024-06-11",
		"[lundi dernier]":                          "2024-06-10",
		"[il y a deux jours]":                      "2024-06-10",
		"la [semana pasada]":                       "2024-06-03 2024-06-09",
		"el {5 de mayo de 2022}":                   "2022-05-05",
		"na [próxima sexta-feira]":                 "2024-06-14",
		"[tre giorni fa]":                          "2024-06-09",
		"В [прошлую пятницу]":                      "2024-06-07",
		"[через неделю]":                           "2024-06-16 2024-06-22",
		"我们[上周五]聊了什么？":                             "2024-06-07",
		"我[三天前]到的":                                 "2024-06-09",
		"{2023年5月8日}に":                             "2023-05-08",
		"[先週の金曜日]":                                 "2024-06-07",
		strings.Repeat("la ", 5000) + "[tomorrow]": "2024-06-13",
	} {
		text := strings.NewReplacer("[", "", "]", "", "{", "", "}", "").Replace(marked)
		found := dates.Find(text, wednesday)
		if len(found) != 1 {
			t.Errorf("%s: found %v, want one mention", marked, found)
			continue
		}
		m, brackets := found[0], "{}"
		if m.Relative {
			brackets = "[]"
		}
		got := text[:m.Start] + brackets[:1] + text[m.Start:m.End] + brackets[1:] + text[m.End:]
		if got != marked || days(m) != want {
			t.Errorf("got %s = %s, want %s = %s", got, days(m), marked, want)
		}
	}
}

func TestFindLeavesOtherWordsAlone(t *testing.T) {
	for _, text := range []string{
		"May I ask?", "It shuts at 5. May I go?", "you may first check", "these 2 may differ", "we march on", "the sun was out", "I sat down",
		"version 2023.1", "version 1.2.2020", "port 2020", "in 2000 words", "add 3/4 cup", "signed 3/4/2023",
		"on 30 Feb", "on 31/31/2023", "open 24/7", "Black Friday deals", "every Friday", "on Fridays",
		"every Monday and Thursday", "it was a Friday", "my last day", "the last week of term", "the next day",
		"I built it in 3 days", "on the 5th floor", "a letter from April", "life on Mars", "fries with 2 mayo dips",
		"in Spring Boot", "don't fall", "ich bin hier", "Guten Morgen", "por la mañana", "每周五",
	} {
		for _, m := range dates.Find(text, wednesday) {
			t.Errorf("%s: found %q", text, text[m.Start:m.End])
		}
	}
}

func zone(t rapid.TB, name string) *time.Location {
	loc, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func TestTomorrowIsTheNextDayOfTheZone(t *testing.T) {
	for _, c := range []struct{ zone, at, from, to string }{
		{"Asia/Tokyo", "2024-06-11T15:30:00Z", "2024-06-13T00:00:00+09:00", "2024-06-14T00:00:00+09:00"},
		{"Europe/Berlin", "2024-03-30T22:30:00Z", "2024-03-31T00:00:00+01:00", "2024-04-01T00:00:00+02:00"},
		{"America/Sao_Paulo", "2018-11-03T12:00:00Z", "2018-11-04T01:00:00-02:00", "2018-11-05T00:00:00-02:00"},
	} {
		at, err := time.Parse(time.RFC3339, c.at)
		if err != nil {
			t.Fatal(err)
		}
		found := dates.Find("the vet is tomorrow", at.In(zone(t, c.zone)))
		if len(found) != 1 || found[0].From.Format(time.RFC3339) != c.from || found[0].To.Format(time.RFC3339) != c.to {
			t.Errorf("%s: found %v, want %s to %s", c.zone, found, c.from, c.to)
		}
	}
}

func TestMentionsAreWellFormed(t *testing.T) {
	words := rapid.SampledFrom(append(strings.Fields(`last next this the of in on since before after between from
		and to - , . ? did will May February Friday weekend summer tomorrow day weeks month years ago few first late
		0 3 29 31st 2023 9999 2024-02-29 13/1 3-5 上周 五 5月 日 年 前 März вчера`), "\xff", "\n"))
	zones := rapid.SampledFrom([]*time.Location{time.UTC, zone(t, "America/Havana"), zone(t, "Pacific/Apia")})
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.OneOf(words, words, words, rapid.StringN(0, 3, -1)), 100, 300).Draw(t, "words")
		text := strings.Join(parts, rapid.SampledFrom([]string{" ", ""}).Draw(t, "gap"))
		at := time.Unix(rapid.Int64Range(0, 4e9).Draw(t, "at"), 0).In(zones.Draw(t, "zone"))
		end := 0
		for _, m := range dates.Find(text, at) {
			if m.Start < end || m.End <= m.Start || m.End > len(text) || !utf8.ValidString(text[m.Start:m.End]) {
				t.Fatalf("bytes %d to %d, after a mention that ends at %d", m.Start, m.End, end)
			}
			if !m.From.Before(m.To) || m.From.Location() != at.Location() {
				t.Fatalf("%q is %v to %v", text[m.Start:m.End], m.From, m.To)
			}
			end = m.End
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for name, text := range map[string]string{
		"none":  "Could you suggest a simple recipe for lentil soup? I have carrots, onions and 2 tins of tomatoes. ",
		"dates": "We drove to the coast last Friday and came home two days ago. The next trip is on 5 March 2025. ",
	} {
		text = strings.Repeat(text, 100)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				dates.Find(text, wednesday)
			}
		})
	}
}
