// Package bench measures whether memory helps a model: it sends the same chats
// through hamr with and without memory, and checks the replies.
package bench

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hamr/internal/memory"
)

// Each category has a file of cases, all about one person. A line is "key: value":
//
//	case       starts a case, and names it
//	days ago   starts an earlier conversation
//	chat       starts the chat to send
//	user       a message of whichever was started last; so is assistant
//	want       a pattern that the reply must have
//	not        one that it may have only to dismiss it, as in "no longer in Bristol"
//	never      one that it must not have; before the first case, for all in the file
//	right      a reply that passes, and wrong, one that fails, for the tests
//
// Patterns are regular expressions that match whole words in any case.
// {date N} and {weekday N} stand for the day N days from now.
//
//go:embed data
var data embed.FS

// Categories are the kinds of case, in the order of the report.
var Categories = []string{"personal", "continuity", "time", "changes", "association", "details", "intrusion"}

// Suite is a past to remember, and cases to try against it.
type Suite struct {
	History []memory.Thread // the distractors and every case's conversations, oldest first
	Cases   []*Case
}

// Case is a chat, and what a good reply to it holds.
type Case struct {
	Name, Category string

	chat         []message
	want         []pattern
	not, never   []*regexp.Regexp
	right, wrong string
	others       []string // what the user said apart from this case
}

type message struct {
	Role    memory.Role `json:"role"`
	Content string      `json:"content"`
}

// Load returns the suite, dated back from now.
func Load(now time.Time) *Suite {
	s := &Suite{}
	owners := map[string]*Case{}
	for _, file := range append([]string{"distractors"}, Categories...) {
		s.read(file, now, owners)
	}
	slices.SortStableFunc(s.History, func(a, b memory.Thread) int { return a.Messages[0].Time.Compare(b.Messages[0].Time) })
	for _, c := range s.Cases {
		for text, owner := range owners {
			if owner != c {
				c.others = append(c.others, text)
			}
		}
	}
	return s
}

// read adds a file to the suite, and notes the case that each of the user's
// earlier messages belongs to. The files are ours, so a fault in one panics.
func (s *Suite) read(file string, now time.Time, owners map[string]*Case) {
	text, err := data.ReadFile("data/" + file + ".txt")
	if err != nil {
		panic(err)
	}
	common := &Case{}
	c := common
	var at time.Time // of the next earlier message; zero in the chat
	for line := range strings.Lines(string(text)) {
		key, raw, _ := strings.Cut(strings.TrimSpace(line), ":")
		raw = strings.TrimSpace(raw)
		value := withDays(raw, now, func(day time.Time) string { return day.Format("2 January") })
		switch role := memory.Role(key); key {
		case "":
		case "case":
			c = &Case{Name: value, Category: file, never: slices.Clone(common.never)}
			s.Cases = append(s.Cases, c)
		case "days ago":
			days, err := strconv.Atoi(value)
			if err != nil {
				panic(err)
			}
			at = time.Date(now.Year(), now.Month(), now.Day()-days, 12, len(s.History), 0, 0, now.Location())
			s.History = append(s.History, memory.Thread{Conversation: memory.Conversation{Key: strconv.Itoa(len(s.History))}})
		case "chat":
			at = time.Time{}
		case "user", "assistant":
			if at.IsZero() {
				c.chat = append(c.chat, message{role, value})
				break
			}
			thread := &s.History[len(s.History)-1]
			thread.Messages, at = append(thread.Messages, memory.NewMessage(role, value, at)), at.Add(10*time.Second)
			if role == memory.User {
				owners[value] = c
			}
		case "want":
			c.want = append(c.want, pattern{wholeWords(withDays(raw, now, datePattern)), value})
		case "not":
			c.not = append(c.not, wholeWords(value))
		case "never":
			c.never = append(c.never, wholeWords(value))
		case "right":
			c.right = value
		case "wrong":
			c.wrong = value
		default:
			panic(fmt.Sprintf("bench: %s has the line %q", file, line))
		}
	}
}

var placeholder = regexp.MustCompile(`\{(date|weekday) (-?\d+)\}`)

func withDays(text string, now time.Time, date func(time.Time) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		parts := placeholder.FindStringSubmatch(found)
		days, _ := strconv.Atoi(parts[2])
		day := now.AddDate(0, 0, days)
		if parts[1] == "weekday" {
			return day.Weekday().String()
		}
		return date(day)
	})
}

// Keep drops all cases but those with these names or categories. The history stays whole.
func (s *Suite) Keep(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(s.Cases, func(c *Case) bool { return c.Name == name || c.Category == name }) {
			return fmt.Errorf("no category or case is called %q; the categories are %s", name, strings.Join(Categories, ", "))
		}
	}
	s.Cases = slices.DeleteFunc(s.Cases, func(c *Case) bool {
		return len(names) > 0 && !slices.Contains(names, c.Name) && !slices.Contains(names, c.Category)
	})
	return nil
}
