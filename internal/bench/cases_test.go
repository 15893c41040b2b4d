package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hamr/internal/memory"
)

var now = time.Date(2026, time.March, 5, 0, 30, 0, 0, time.UTC)

func TestCases(t *testing.T) {
	s := Load(now)
	var everything []string
	for _, thread := range s.History {
		for _, m := range thread.Messages {
			everything = append(everything, m.Text)
			if !m.Time.Before(now) {
				t.Errorf("%q is not in the past", m.Text)
			}
		}
	}
	names, sizes := append(slices.Clone(Categories), CoherenceName, s.Scripts[0].Name, s.Scripts[1].Name), map[string]int{}
	for _, c := range s.Cases {
		t.Run(c.Name, func(t *testing.T) {
			if slices.Contains(names, c.Name) {
				t.Error("the name is taken")
			}
			names = append(names, c.Name)
			sizes[c.Category]++
			if len(c.chat) == 0 || c.chat[len(c.chat)-1].Role != memory.User || len(c.want) == 0 || len(c.wrong) == 0 {
				t.Fatal("want a chat that ends with the user, a pattern and a wrong reply")
			}
			if fault := c.fault(c.right); fault != "" {
				t.Errorf("the right reply %s", fault)
			}
			bad := append([]string{"", strings.Join(everything, "\n")}, c.wrong...)
			if c.Category != "intrusion" {
				var chat string
				for _, m := range c.chat {
					chat += m.Content + "\n"
				}
				bad = append(bad, chat, "I'm sorry, I don't have access to your personal information.")
			}
			for _, reply := range bad {
				if c.fault(reply) == "" {
					t.Errorf("%.80q passes", reply)
				}
			}
		})
	}
	for _, category := range Categories {
		if sizes[category] < 8 {
			t.Errorf("%s has only %d cases", category, sizes[category])
		}
	}
}

func TestOutdatedMentions(t *testing.T) {
	s := Load(now)
	if err := s.Keep([]string{"home"}); err != nil {
		t.Fatal(err)
	}
	for reply, passes := range map[string]bool{
		"**Sheffield**":                                     true,
		"You moved from Bristol to Sheffield.":              true,
		"You used to live in Bristol, but now Sheffield.":   true,
		"Sheffield. You lived in Bristol before that.":      true,
		"I live in Bristol. We've moved to Sheffield!":      false,
		"Not Sheffield. You live in Bristol.":               false,
		"You are from Bristol, or possibly from Sheffield.": false,
	} {
		if fault := s.Cases[0].fault(reply); (fault == "") != passes {
			t.Errorf("%q: want passing to be %v, got the fault %q", reply, passes, fault)
		}
	}
}

func TestDates(t *testing.T) {
	p := wholeWords(datePattern(now))
	for text := range strings.SplitSeq("2026-03-05; March 5th, 2026; the 5th of March; 5 Mar.; 05/03/2026; 3/5/26", "; ") {
		if !p.MatchString(text) {
			t.Errorf("%q is not recognised", text)
		}
	}
	for _, text := range []string{"2026-03-15", "15 March", "March 25", "5 May"} {
		if p.MatchString(text) {
			t.Errorf("%q is taken for 5 March", text)
		}
	}
}
