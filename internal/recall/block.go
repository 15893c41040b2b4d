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
	stale bool   // some of it no longer holds
	dated bool   // it mentions a date
}

// lineOf makes the next line of the block from passages of a candidate, and from notes on what has changed since.
func (p *packer) lineOf(c *Candidate, spans []lang.Span, changes []string) line {
	e := c.Entry
	if last := len(spans) - 1; !p.replays() && c.Reason == "" {
		spans = append(spans[:last:last], withoutIdleQuestion(e, spans[last], &p.Query))
	}
	mentions := slices.DeleteFunc(slices.Clone(e.Dates), func(d dates.Mention) bool {
		return !slices.ContainsFunc(spans, func(s lang.Span) bool { return int(s.Start) <= d.Start && d.End <= int(s.End) })
	})
	if p.terse {
		mentions = nil
	}
	var notes []string
	if len(p.lines) < 2*leading && !p.story && !p.terse {
		notes = dateNotes(e, mentions, p.Request)
	}
	notes = append(notes, changes...)
	words := quote(e, spans)
	if len(notes) > 0 {
		words += " (" + strings.Join(slices.Compact(notes), "; ") + ")"
	}
	head := "\n[" + e.Time.In(p.Now.Location()).Format(time.DateOnly) + "] " + Inert(lang.OneLine(cmp.Or(e.Byline(), labels[e.Kind]))) + ": "
	return line{
		Entry: e, head: head, text: head + Inert(words), leads: c.Reason == forPin, dated: len(mentions) > 0, stale: len(changes) > 0,
		gist: fmt.Sprint(e.Agent, e.Author, e.Name, ":", strings.ToLower(words)),
	}
}

// dateNotes does the arithmetic of the dates that a line mentions, which small models get wrong.
func dateNotes(e *index.Entry, mentions []dates.Mention, r *Request) (notes []string) {
	said := e.Time.In(r.Now.Location())
	when := said
	for _, d := range mentions {
		when = d.From
		if d.Relative && len(notes) < 3 && (r.answer == lang.Time || formatDays(d) != said.Format(time.DateOnly)) {
			notes = append(notes, lang.OneLine(e.Text[d.Start:d.End])+" = "+formatDays(d))
		}
	}
	if days := daysBetween(when, r.Now); r.ago && days > 1 && e.Role == memory.User {
		notes = append(notes, fmt.Sprintf("that was %d days ago", days))
	}
	return notes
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

// formatDays writes a range of days as briefly as it can.
func formatDays(d dates.Mention) string {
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

// arrange puts lines in time order where the request asks for an account, and else the newest
// conversation first: of two lines that disagree, a small model believes the first.
// Pinned ones lead, those that have changed follow the others, and agents' come last.
func arrange(lines []line, r *Request) {
	slices.SortFunc(lines, func(a, b line) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	if r.profile || !r.browses && !r.sums && !r.resumes {
		reverseExchanges(lines)
		if !r.past {
			slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(bit(a.stale), bit(b.stale)) })
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(bit(b.leads), bit(a.leads)), cmp.Compare(bit(a.Agent), bit(b.Agent)))
	})
}

// reverseExchanges puts the newest exchange first. Each still reads forwards.
func reverseExchanges(lines []line) {
	slices.Reverse(lines)
	for start, end := 0, 1; start < len(lines); end++ {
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
