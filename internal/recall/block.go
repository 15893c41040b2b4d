package recall

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"

	"hamr/internal/dates"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// line is one memory as the block shows it.
type line struct {
	*index.Entry
	text  string
	gist  string // the same for lines that repeat each other
	head  string // the start of text: the date and the speaker
	joins bool   // it was paid for as part of another with the same head
	leads bool   // it is pinned
	dated bool   // it mentions a date
}

// lineOf quotes passages. For one of the best lines, it also does the
// arithmetic of dates, which small models get wrong.
func lineOf(c *Candidate, spans []lang.Span, r *Request, best bool, changes []string) line {
	e := c.Entry
	if last := len(spans) - 1; !r.replays() && c.Reason == "" {
		spans = append(spans[:last:last], withoutIdleQuestion(e, spans[last], &r.Query))
	}
	words, said := quote(e, spans), e.Time.In(r.Now.Location())
	l, when := line{Entry: e, leads: c.Reason == forPin}, said
	var notes []string
	for _, d := range e.Dates {
		if !slices.ContainsFunc(spans, func(s lang.Span) bool { return int(s.Start) <= d.Start && d.End <= int(s.End) }) {
			continue
		}
		if l.dated, when = true, d.From; d.Relative && len(notes) < 3 && (r.answer == lang.Time || span(d) != said.Format(time.DateOnly)) {
			notes = append(notes, lang.OneLine(e.Text[d.Start:d.End])+" = "+span(d))
		}
	}
	if days := daysBetween(when, r.Now); r.ago && days > 1 && e.Role == memory.User {
		notes = append(notes, fmt.Sprintf("that was %d days ago", days))
	}
	if !best || r.story {
		notes = nil
	}
	if notes = append(notes, changes...); len(notes) > 0 {
		words += " (" + strings.Join(slices.Compact(notes), "; ") + ")"
	}
	l.head = "\n[" + said.Format(time.DateOnly) + "] " + Inert(lang.OneLine(cmp.Or(e.Byline(), labels[e.Kind]))) + ": "
	l.text = l.head + Inert(words)
	l.gist = fmt.Sprint(e.Agent, e.Author, e.Name, ":", strings.ToLower(words))
	return l
}

// continues reports whether two lines can be written as one. A date costs as much as ten words.
func (l *line) continues(other line) bool {
	return l.head == other.head && l.Conversation.ID == other.Conversation.ID && l.Kind == memory.Message && !other.leads
}

// joint marks what is left out between two quotes on one line.
const joint = " … "

// labels stand in for the speaker of what no one said.
var labels = map[memory.Kind]string{memory.Episode: "summary", memory.Topic: "a subject that came up often"}

// special matches the start of what chat templates use as delimiters.
var special = regexp.MustCompile(`<[|｜]|<\w+[|｜]>|<</?SYS>>|</?(s|bos|eos|think|\w+[_:▁]\w[\w▁]*)>|\[/?(INST|THINK|ARGS|gMASK|[A-Z]+_[A-Z_]+)\]`)

// Inert keeps recalled text from acting as a template's token, and drops control characters.
func Inert(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	return special.ReplaceAllStringFunc(text, func(token string) string { return token[:1] + " " + token[1:] })
}

func daysBetween(from, to time.Time) int64 {
	day := func(t time.Time) int64 {
		return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() / 86400
	}
	return day(to) - day(from)
}

// withoutIdleQuestion takes off the question that a user's statement ends in,
// unless the query has a word of it. Small models would answer it again.
func withoutIdleQuestion(e *index.Entry, passage lang.Span, q *Query) lang.Span {
	if e.Role != memory.User || !lang.IsQuestion(passage.In(e.Text)) {
		return passage
	}
	start := 0
	for it := sentences.FromString(passage.In(e.Text)); it.Next(); {
		start = it.Start()
	}
	head, question := passage.In(e.Text)[:start], passage.In(e.Text)[start:]
	if len(head) >= 20 && len(question) <= 80 && lang.OnlyAsks(question) && !q.shares(question) {
		passage.End = passage.Start + int32(start)
	}
	return passage
}

// span writes a range of days as briefly as it can.
func span(d dates.Mention) string {
	switch from := d.From; {
	case !from.AddDate(0, 0, 1).Before(d.To):
		return from.Format(time.DateOnly)
	case from.Day() == 1 && from.AddDate(0, 1, 0).Equal(d.To):
		return from.Format("January 2006")
	case from.YearDay() == 1 && from.AddDate(1, 0, 0).Equal(d.To):
		return from.Format("2006")
	default:
		return from.Format(time.DateOnly) + " to " + d.To.Add(-1).Format(time.DateOnly)
	}
}

// arrange puts lines in time order or, if asked, the newest conversation first:
// of two lines that disagree, a small model believes the first. Pinned ones lead,
// and agents' come last.
func arrange(lines []line, newestFirst bool) {
	slices.SortFunc(lines, func(a, b line) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	defer slices.SortStableFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(bit(b.leads), bit(a.leads)), cmp.Compare(bit(a.Agent), bit(b.Agent)))
	})
	if !newestFirst {
		return
	}
	slices.Reverse(lines)
	for start, end := 0, 1; start < len(lines); end++ { // an exchange still reads forwards
		if end == len(lines) || lines[end].Conversation.ID != lines[start].Conversation.ID || lines[end-1].Time.Sub(lines[end].Time) > time.Hour {
			slices.Reverse(lines[start:end])
			start = end
		}
	}
}

// frame puts lines under the heading. Where time matters, it adds today's date.
func frame(lines []line, r *Request, timely bool) string {
	var block strings.Builder
	block.WriteString(r.heading())
	for lines = slices.Clone(lines); len(lines) > 0; {
		first := lines[0]
		block.WriteString(first.text)
		joined := slices.ContainsFunc(lines, func(l line) bool { return l.joins && l.continues(first) })
		lines = slices.DeleteFunc(lines[1:], func(l line) bool {
			if joined && l.continues(first) {
				block.WriteString(joint + l.text[len(l.head):])
			}
			return joined && l.continues(first)
		})
	}
	if timely && !r.story {
		block.WriteString(r.Now.Format("\nToday is Monday, 2006-01-02."))
	}
	return block.String()
}
