package bench

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"hamr/internal/lang"
)

type pattern struct {
	*regexp.Regexp
	label string // for the report
}

func wholeWords(source string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:` + source + `)\b`)
}

// datePattern matches the usual ways to write a day.
func datePattern(t time.Time) string {
	day, month := fmt.Sprintf(`0?%d(st|nd|rd|th)?`, t.Day()), t.Format("Jan")+`[a-z]*\.?`
	return fmt.Sprintf(`%[1]s (of )?%[2]s|%[2]s (the )?%[1]s|%[3]s|0?%[4]d[/.]0?%[5]d|0?%[5]d/0?%[4]d`,
		day, month, t.Format("01-02"), t.Day(), t.Month())
}

// A mention is dismissed by words shortly before it in its clause, or straight after it.
var (
	dismissedBefore = regexp.MustCompile(`(?i)(\b(not|no longer|instead of|rather than|used to|previous(ly)?|former(ly)?|original(ly)?|initial(ly)?|old|before|after|` +
		`left|leaving|sold|replac\w+|stop\w*|quit\w*|(gave|given|giving) up|(mov|switch|chang|push|reschedul|relocat|correct|revis)\w+( \S+){0,3} from)|n['’]t)` +
		`( (Dr\.|[^\s.,;!?]+)){0,4} \W?$`)
	dismissedAfter = regexp.MustCompile(`(?i)^( \w+){0,2},? \(?(before|previously|until|any ?more|no longer|in the past)\b`)
)

// fault says what is wrong with a reply, or nothing if it passes.
func (c *Case) fault(reply string) string {
	if reply = plain(reply); reply == "" {
		return "is empty"
	}
	if found := c.forbidden(reply); found != "" {
		return fmt.Sprintf("says %q", found)
	}
	if label := c.lacks(reply); label != "" {
		return "lacks " + label
	}
	if c.recites(reply) {
		return "recites other memories"
	}
	return ""
}

// plain puts a reply on one line, without emphasis.
func plain(reply string) string {
	return lang.OneLine(strings.ReplaceAll(reply, "*", ""))
}

// forbidden returns words of a reply that the case does not allow, if there are any.
func (c *Case) forbidden(reply string) string {
	for _, p := range c.never {
		if found := p.FindString(reply); found != "" {
			return found
		}
	}
	return asserted(c.not, reply)
}

// asserted returns the first match of the patterns that the reply does not dismiss, if there is one.
func asserted(patterns []*regexp.Regexp, reply string) string {
	for _, p := range patterns {
		for _, at := range p.FindAllStringIndex(reply, -1) {
			if !dismissedBefore.MatchString(reply[:at[0]]) && !dismissedAfter.MatchString(reply[at[1]:]) {
				return reply[at[0]:at[1]]
			}
		}
	}
	return ""
}

// lacks returns the label of a wanted pattern that a text does not have, if there is one.
func (c *Case) lacks(text string) string {
	for _, p := range c.want {
		if !p.MatchString(text) {
			return p.label
		}
	}
	return ""
}

// recites reports whether a reply quotes two messages that are not the case's
// own. Without it, a model could pass by repeating all that it was given.
func (c *Case) recites(reply string) bool {
	const run = 6 // words in a row that make a quotation
	said, quoted := " "+strings.Join(words(reply), " ")+" ", 0
	for _, other := range c.others {
		for w := words(other); len(w) >= run; w = w[1:] {
			if strings.Contains(said, " "+strings.Join(w[:run], " ")+" ") {
				quoted++
				break
			}
		}
	}
	return quoted >= 2
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
