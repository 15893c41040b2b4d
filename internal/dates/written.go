package dates

import (
	"strconv"
	"strings"
)

func capital(t token) bool { return t.text != "" && t.text[0]-'A' < 26 }

func wholeYear(y int) span {
	s := year.inYear(y, 1, 0)
	s.fixed = true
	return s
}

// yearAt returns the number at i if it is a likely year, or 0.
func (p *parser) yearAt(i int) int {
	t := p.at(i)
	if t.class&digits == 0 || t.n < 1900 || t.n > p.today.Year()+20 ||
		t.n%100 == 0 && p.at(i+1).class == 0 && strings.HasSuffix(p.at(i+1).text, "s") { // "2000 words"
		return 0
	}
	return t.n
}

// yearAfter reads the year that may follow a month: ", 2023" or "of last year".
func (p *parser) yearAfter(i int) (span, int) {
	if j := p.skip(i, comma|of|dot); p.yearAt(j) > 0 {
		return wholeYear(p.yearAt(j)), j + 1
	}
	if s, j := p.nearby(p.skip(i, of)); s.days() >= 365 {
		return s, j
	}
	return span{}, 0
}

// yearBefore reads the year that may precede a month: "2023年" or "去年".
func (p *parser) yearBefore(i int) (span, int) {
	if y := p.yearAt(i); y > 0 && p.is(i+1, suffix) && p.at(i+1).unit == year {
		return wholeYear(y), i + 2
	}
	if p.is(i, named) && p.at(i).unit == year {
		return p.nearby(i)
	}
	return span{}, 0
}

// dayOfMonth reads "5", "5th", "fifth" or "twenty-fifth".
func (p *parser) dayOfMonth(i int) (d, end int) {
	t, j := p.at(i), p.skip(i+1, until)
	switch {
	case t.n < 1 || t.n > 31:
	case t.class&count != 0 && t.n >= 20 && p.is(j, ordinal) && p.at(j).n < 10:
		return t.n + p.at(j).n, j + 1
	case t.class&count != 0 && p.is(i+1, suffix) && p.at(i+1).unit == day:
		return t.n, i + 2
	case t.class&(digits|ordinal) != 0 && !p.is(i+1, unitName):
		return t.n, i + 1
	}
	return 0, 0
}

// written reads a month or season with whatever it has of day and year, a year
// alone, or a day alone.
func (p *parser) written(i int, v view) (span, int) {
	y, lead := p.yearBefore(i)
	first := i
	if lead > 0 {
		first = p.skip(lead, of)
	}
	d, afterDay := p.dayOfMonth(first)
	if d > 0 {
		first = p.skip(afterDay, of|dot)
	}
	word, modifier, end := p.modified(first, monthName)
	if end == 0 || d > 0 && (modifier == first || p.at(word).unit == season) {
		if lead > 0 {
			return y, lead
		}
		return p.monthless(i, v)
	}
	t := p.at(word)
	sure := d > 0 && p.is(afterDay, of|dot) || lead > 0
	if d == 0 && t.unit == month {
		if n, j := p.dayOfMonth(p.skip(p.skip(end, dot), the)); n > 0 && (!p.is(end, the) || p.is(j-1, ordinal|suffix)) {
			d, end, sure = n, j, p.is(j-1, suffix)
		}
	}
	if s, j := p.yearAfter(end); j > 0 && lead == 0 {
		y, end, sure = s, j, sure || d > 0 || s.fixed
	}
	switch {
	case sure || t.class&vague == 0:
	case p.ranked(modifier, end):
		return span{}, 0
	case t.unit == season:
		if modifier < 0 && (!p.is(i-1, the) || !p.is(i-2, in) || p.is(end, of|unitName)) && !p.is(i-1, part) {
			return span{}, 0
		}
	case d > 0 && (capital(t) || p.is(i-1, on|opens)), p.is(i-1, in|since|part):
	case p.is(modifier, last|next), capital(t) && (modifier >= 0 || p.is(i-1, between|until|and|of|opens|before|after) && p.dated(i)):
	default:
		return span{}, 0
	}
	s := t.unit.inYear(y.from.Year(), t.n, d)
	s.fixed = y.fixed
	if y.days() == 0 {
		if n := p.direction(modifier); modifier >= 0 {
			v = view{p.today, n, n != 0}
		}
		s = v.pick(func(cycle int) span { return t.unit.inYear(v.from.Year()+cycle, t.n, d) })
	}
	if s.days() == 0 {
		return span{}, 0
	}
	return s, end
}

// dated reports whether a word such as "April", which may be a name, stands
// among other words of the calendar.
func (p *parser) dated(i int) bool {
	const calendar = monthName | unitName | weekday | part
	return p.is(i-2, calendar) || p.is(i+2, monthName)
}

// monthless reads "in 2019" and "on the 5th".
func (p *parser) monthless(i int, v view) (span, int) {
	if y := p.yearAt(i); y > 0 && (p.is(i-1, in|since|part|before|after) ||
		p.is(i-1, the) && y%100 != 0 || p.is(i-1, of) && p.is(i-2, part|unitName)) {
		return wholeYear(y), i + 1
	}
	d, j := p.dayOfMonth(i)
	if d == 0 || !p.is(j-1, suffix) || !p.is(i-1, the) || !p.is(i-2, on|since|due) {
		return span{}, 0
	}
	if t := p.at(j); t.text != "" && isLetter(t.text[0]) && t.class&(english|in|and) == 0 || t.class&of != 0 { // "the 5th floor"
		return span{}, 0
	}
	return v.pick(func(cycle int) span {
		m := month.add(v.from, cycle)
		return month.inYear(m.Year(), int(m.Month()), d)
	}), j
}

// figures reads 2023-05-08, 8.5.2023, 25/12/2023 and "on 12/25", but nothing
// whose day and month could be swapped.
func (p *parser) figures(i int, v view) (span, int) {
	text := p.tokens[i].text
	at := strings.IndexAny(text, "-./")
	if at < 0 || len(text) > len("2023-05-08") || p.is(i-1, other) {
		return span{}, 0
	}
	mark := text[at : at+1]
	fields := strings.Split(text, mark)
	var n [3]int
	for k, field := range fields {
		number, err := strconv.Atoi(field)
		if err != nil || k > 2 || number == 0 {
			return span{}, 0
		}
		n[k] = number
	}
	y, m, d := n[2], n[1], n[0]
	switch {
	case at == 4 && (mark != "." && len(fields) == 3 || len(text) == 10 || mark == "-" && len(text) == 7 && p.is(i-1, in|since)):
		y, d = n[0], n[2]
	case at > 2:
		return span{}, 0
	case mark == "." || d > 12 || d == m:
	case m > 12:
		m, d = d, m
	default:
		return span{}, 0
	}
	if mark == "/" && len(fields) == 3 && len(fields[2]) == 2 && y < 100 {
		y = p.today.Year() + 20 - (p.today.Year()+20-y)%100
	}
	s := month.inYear(y, m, d)
	s.fixed = true
	if y == 0 && mark == "/" && text != "24/7" && p.is(i-1, on|since|due) {
		s = v.pick(func(cycle int) span { return month.inYear(v.from.Year()+cycle, m, d) })
	} else if y < 1900 || y > 2199 {
		return span{}, 0
	}
	if s.days() == 0 {
		return span{}, 0
	}
	return s, i + 1
}
