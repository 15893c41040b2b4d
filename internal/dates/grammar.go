package dates

import "time"

// A parser reads one sentence. Each rule takes the index of a token, and returns
// a span and the index after it, or 0 if it does not apply. No rule recurses, so
// each looks at a bounded number of tokens.
type parser struct {
	tokens []token
	today  time.Time
}

func (p *parser) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

func (p *parser) is(i int, c class) bool {
	return i >= 0 && i < len(p.tokens) && p.tokens[i].class&c != 0
}

// skip passes over one optional token.
func (p *parser) skip(i int, c class) int {
	if p.is(i, c) {
		return i + 1
	}
	return i
}

// phrase reads a date, or a range with one end or two.
func (p *parser) phrase(i int) (span, int) {
	v := view{from: p.today, lean: p.tokens[i].lean}
	if p.is(i-1, due) && v.lean < 0 { // "booked for 5 May" looks ahead from the past
		v.lean = 0
	}
	if s, j := p.interval(i, v); j > 0 {
		return s, j
	}
	if p.is(i, since) {
		s, j := p.single(p.skip(i+1, the), view{from: p.today, lean: -1})
		return span{from: s.from, to: day.add(p.today, 1)}, j
	}
	if !p.is(i, before|after) {
		return p.single(i, v)
	}
	s, j := p.single(p.skip(i+1, the), v)
	if j == 0 || p.is(j, owner) { // "after Monday's exam" is about Monday
		return s, 0
	}
	// The open end is a month away or as far as s is long, but not across today.
	reach := max(s.days(), 30)
	if p.is(i, before) {
		s.from, s.to = day.add(s.from, -reach), s.from
		if s.to.After(p.today) {
			s.from = later(s.from, p.today)
		}
		return s, j
	}
	s.from, s.to = s.to, day.add(s.to, reach)
	if !s.from.After(p.today) {
		s.to = earlier(s.to, day.add(p.today, 1))
	}
	return s, j
}

// interval reads "between A and B", "from A to B" and "A through B". Either end
// may be a bare day that borrows the other's month, or lack the other's year.
func (p *parser) interval(i int, v view) (span, int) {
	link := until
	if p.is(i, between) {
		link |= and
	}
	first := p.skip(p.skip(i, between|opens), the)
	a, j := p.single(first, v)
	bareDay := 0
	if j == 0 {
		bareDay, j = p.dayOfMonth(first)
		if y := p.yearAt(first); y > 0 && (first > i || p.is(i-1, in)) {
			a, j = wholeYear(y), first+1
		}
	}
	if j == 0 || !p.is(j, link) {
		return span{}, 0
	}
	j = p.skip(j+1, the)
	if bareDay > 0 {
		b, k := p.written(j, v)
		if k == 0 || b.days() != 1 || bareDay >= b.from.Day() {
			return span{}, 0
		}
		b.from = day.add(b.from, bareDay-b.from.Day())
		return b, k
	}
	b, k := p.single(j, view{from: a.from, lean: 1})
	if y := p.yearAt(j); k == 0 && y > 0 {
		b, k = wholeYear(y), j+1
	} else if d, end := p.dayOfMonth(j); k == 0 && d > a.from.Day() && a.days() == 1 && p.is(first, monthName) {
		b, k = month.inYear(a.from.Year(), int(a.from.Month()), d), end
		if y, end := p.yearAfter(k); end > 0 {
			b, k = month.inYear(y.from.Year(), int(a.from.Month()), d), end
			b.fixed = y.fixed
		}
	}
	if k > 0 && !a.fixed {
		a, _ = p.single(first, view{from: day.add(b.to, -1), lean: -1})
		a.fixed = b.fixed && !p.is(first, named|last|this|next)
	}
	if k == 0 || a.days() == 0 || !a.from.Before(b.to) {
		return span{}, 0
	}
	return span{a.from, b.to, a.fixed}, k
}

// single reads a date, perhaps given by its place in or distance from another.
func (p *parser) single(i int, v view) (span, int) {
	if s, j := p.portion(i, v); j > 0 {
		return s, j
	}
	if s, j := p.shifted(i, v); j > 0 {
		return s, j
	}
	return p.plain(i, v)
}

// portion reads "mid June", "the end of last year" and "first week of May".
func (p *parser) portion(i int, v view) (span, int) {
	t, u := p.at(i), p.at(i+1)
	if t.class&part != 0 {
		s, j := p.plain(p.skip(p.skip(i+1, of|in|until), the), v)
		if n := s.days(); n >= 7 {
			return span{day.add(s.from, n*(t.n-1)/3), day.add(s.from, n*t.n/3), s.fixed}, j
		}
		return span{}, 0
	}
	if t.class&(ordinal|last) == 0 || u.class&(unitName|weekday) == 0 || !p.is(i+2, of|in) {
		return span{}, 0
	}
	whole, j := p.plain(i+3, v)
	from := u.unit.add(whole.from, t.n-1)
	cycle := u.unit
	if u.class&weekday != 0 {
		cycle, from = week, week.add(whole.from, t.n-1)
	}
	if t.class&last != 0 {
		from = cycle.add(whole.to, -1)
	}
	s := span{from: from, to: cycle.add(from, 1)}
	if u.class&weekday != 0 || u.unit == weekend {
		s = view{from: from, lean: 1}.weekly(u)
	}
	if j == 0 || s.from.Before(day.add(whole.from, -1)) || !s.from.Before(whole.to) {
		return span{}, 0
	}
	s.fixed = whole.fixed
	return s, j
}

// shifted reads "the Friday before 9 June", "two days after tomorrow", "a week
// from Monday" and "the week before last".
func (p *parser) shifted(i int, v view) (span, int) {
	n, _, j := p.amount(i)
	if p.is(i, last) && p.is(i+1, weekday) { // "last weekend before"
		j++
	}
	u, sign := p.at(j), 1
	if u.class&(unitName|weekday) == 0 || !p.is(j+1, before|after|opens) || p.is(j+1, opens) && (j == i || u.unit != week) {
		return span{}, 0
	}
	if p.is(j+1, before) {
		sign = -1
	}
	base, k := p.plain(j+2, v)
	var s span
	switch {
	case k == 0 && u.class&unitName != 0 && p.is(j+2, last|next):
		return u.unit.around(u.unit.add(p.today, 2*sign)), j + 3
	case k == 0 || base.days() > 1:
		return span{}, 0
	case u.class&weekday != 0 || u.unit == weekend:
		s = view{base.from, sign, true}.weekly(u)
	case j == i && u.unit != day: // "the week before" is all seven days
		s = span{from: u.unit.add(base.from, -1), to: base.from}
		if sign > 0 {
			s = span{from: base.to, to: u.unit.add(base.to, 1)}
		}
	case u.unit == day || p.is(j+1, opens):
		s = day.around(u.unit.add(base.from, sign*n))
	default:
		s = u.unit.roughly(base.from, sign*n)
	}
	s.fixed = base.fixed
	return s, k
}

// plain reads a date that stands on its own.
func (p *parser) plain(i int, v view) (span, int) {
	if p.is(i, numeric) {
		return p.figures(i, v)
	}
	if s, j := p.written(i, v); j > 0 {
		return s, j
	}
	if s, j := p.counted(i, v); j > 0 {
		return s, j
	}
	if s, j := p.weekday(i, v); j > 0 {
		return s, j
	}
	return p.nearby(i)
}
