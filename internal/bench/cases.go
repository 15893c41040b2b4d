// Package bench measures whether memory helps a model: it sends the same chats
// through hamr with and without memory, and checks the replies.
//
// A [Suite] has short cases (cases.go), which [Runner.Run] tries (run.go), and long scripts
// (scripts.go), which show whether a model stays coherent in a small window (coherence.go).
// Patterns judge the replies (check.go), so no second model is needed.
package bench

import (
	"embed"
	"fmt"
	"iter"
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
//	right      a reply that passes, and wrong, any that fail, for the tests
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
	Scripts []*Script // of coherence, each with a past of its own
}

// Case is a chat, and what a good reply to it holds.
type Case struct {
	Name, Category string

	chat       []message
	want       []pattern
	not, never []*regexp.Regexp
	right      string
	wrong      []string
	others     []string // what the user said apart from this case
}

type message struct {
	Role    memory.Role `json:"role"`
	Content string      `json:"content"`
}

// Load returns the suite, dated back from now.
func Load(now time.Time) *Suite {
	story := readScript("long-story", now)
	story.story = true
	s := &Suite{Scripts: []*Script{story, readScript("support-case", now)}}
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

// messageGap is the time between the messages of a conversation.
const messageGap = 10 * time.Second

// read adds a file to the suite, and notes the case that each of the user's earlier messages belongs to.
func (s *Suite) read(file string, now time.Time, owners map[string]*Case) {
	common := &Case{}
	c := common
	var at time.Time // of the next earlier message; zero in the chat
	for l := range linesOf(file, now) {
		switch role := memory.Role(l.key); l.key {
		case "case":
			c = &Case{Name: l.value, Category: file, never: slices.Clone(common.never)}
			s.Cases = append(s.Cases, c)
		case "days ago":
			at = l.noon(now).Add(time.Duration(len(s.History)) * time.Minute)
			s.History = append(s.History, memory.Thread{Conversation: memory.Conversation{Key: strconv.Itoa(len(s.History))}})
		case "chat":
			at = time.Time{}
		case "user", "assistant":
			if at.IsZero() {
				c.chat = append(c.chat, message{role, l.value})
				break
			}
			thread := &s.History[len(s.History)-1]
			thread.Messages, at = append(thread.Messages, memory.NewMessage(role, l.value, at)), at.Add(messageGap)
			if role == memory.User {
				owners[l.value] = c
			}
		default:
			c.set(l, now)
		}
	}
}

// set takes a line that says how replies are checked.
func (c *Case) set(l line, now time.Time) {
	switch l.key {
	case "want":
		c.want = append(c.want, pattern{wholeWords(withDays(l.raw, now, datePattern)), l.value})
	case "not":
		c.not = append(c.not, wholeWords(l.value))
	case "never":
		c.never = append(c.never, wholeWords(l.value))
	case "right":
		c.right = l.value
	case "wrong":
		c.wrong = append(c.wrong, l.value)
	default:
		panic(fmt.Sprintf("bench: %s/%s has the key %q", c.Category, c.Name, l.key))
	}
}

type line struct {
	key, raw string
	value    string // raw, with its days written out
}

// linesOf yields the lines of a file that are not blank. The files are ours, so a fault in one panics.
func linesOf(file string, now time.Time) iter.Seq[line] {
	text, err := data.ReadFile("data/" + file + ".txt")
	if err != nil {
		panic(err)
	}
	return func(yield func(line) bool) {
		for whole := range strings.Lines(string(text)) {
			key, raw, _ := strings.Cut(strings.TrimSpace(whole), ":")
			raw = strings.TrimSpace(raw)
			if key != "" && !yield(line{key, raw, withDays(raw, now, func(day time.Time) string { return day.Format("2 January") })}) {
				return
			}
		}
	}
}

// noon returns the middle of the day that a "days ago" line names.
func (l line) noon(now time.Time) time.Time {
	days, err := strconv.Atoi(l.value)
	if err != nil {
		panic(err)
	}
	return time.Date(now.Year(), now.Month(), now.Day()-days, 12, 0, 0, 0, now.Location())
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

// Keep drops all cases and scripts but those with these names or categories, if any are given. The history stays whole.
func (s *Suite) Keep(names []string) error {
	if len(names) == 0 {
		return nil
	}
	known := map[string]bool{}
	unwanted := func(name, category string) bool {
		known[name], known[category] = true, true
		return !slices.Contains(names, name) && !slices.Contains(names, category)
	}
	s.Cases = slices.DeleteFunc(s.Cases, func(c *Case) bool { return unwanted(c.Name, c.Category) })
	s.Scripts = slices.DeleteFunc(s.Scripts, func(s *Script) bool { return unwanted(s.Name, CoherenceName) })
	for _, name := range names {
		if !known[name] {
			return fmt.Errorf("no category or case is called %q; the categories are %s, %s", name, strings.Join(Categories, ", "), CoherenceName)
		}
	}
	return nil
}
