// Package dates finds the dates and ranges that a text names, such as "last
// Friday" or "between 3 and 9 May", and resolves them to whole days.
//
// Weeks begin on Monday, and seasons are those of the northern hemisphere.
//
// The words of every language are in words.txt (lexicon.go). scan.go makes tokens of the
// sentences that may have a date; the rules in grammar.go, written.go and relative.go read
// those, with the arithmetic of calendar.go.
package dates

import "time"

// A Mention is a date or a range of dates in a text.
type Mention struct {
	Start, End int       // bytes of the text
	From, To   time.Time // half-open, from the start of one day to the start of another
	Relative   bool      // its meaning depends on when it was said, as "tomorrow" does
}

// Find returns the mentions in a text that was said at the given time, in order
// and without overlap. Days are those of at's location. It takes time linear in
// the text, and is safe for concurrent use.
func Find(text string, at time.Time) []Mention {
	var found []Mention
	p := parser{today: date(at.Date())}
	for start := 0; start < len(text); {
		end, anchored := sentence(text, start)
		if anchored {
			p.tokens = tokenize(p.tokens[:0], text[:end], start)
			found = p.mentions(found, at.Location())
		}
		start = end
	}
	return found
}

func (p *parser) mentions(found []Mention, loc *time.Location) []Mention {
	habitEnd := -2 // "every Monday and Thursday" is one habit
	for i := 0; i < len(p.tokens); i++ {
		if p.tokens[i].class == 0 {
			continue
		}
		s, next := p.phrase(i)
		if next == 0 {
			continue
		}
		if p.is(i-1, habit) || habitEnd == i-1 && p.is(i-1, and|comma) && p.is(i, weekday) {
			habitEnd = next
		} else if from, to := dawn(s.from, loc), dawn(s.to, loc); from.Before(to) {
			found = append(found, Mention{p.tokens[i].start, p.tokens[next-1].end, from, to, !s.fixed})
		}
		i = next - 1
	}
	return found
}
