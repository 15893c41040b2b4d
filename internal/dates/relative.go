package dates

// direction returns -1 for "last", 1 for "next" and otherwise 0.
func (p *parser) direction(i int) int {
	switch {
	case p.is(i, last|rolling):
		return -1
	case p.is(i, next):
		return 1
	}
	return 0
}

// modified finds a word of class c with an optional "last", "this" or "next"
// before it, or after it as in "lundi dernier". It returns the indexes of the
// word, of the modifier (or -1), and of what follows (or 0).
func (p *parser) modified(i int, c class) (word, modifier, end int) {
	const modifiers = last | rolling | this | next
	switch {
	case p.is(i, modifiers) && p.is(i+1, c):
		return i + 1, i, i + 2
	case !p.is(i, c):
		return 0, -1, 0
	case p.is(i+1, modifiers) && !p.is(i+1, english):
		return i, i + 1, i + 2
	}
	return i, -1, i + 1
}

// nearby reads "yesterday" and "next month".
func (p *parser) nearby(i int) (span, int) {
	if t := p.at(i); t.class&named != 0 {
		return t.unit.around(t.unit.add(p.today, t.n)), i + 1
	}
	word, modifier, end := p.modified(i, unitName)
	u, n := p.at(word).unit, p.direction(modifier)
	if modifier < 0 || u == day || u == weekend || p.ranked(modifier, end) {
		return span{}, 0
	}
	return u.around(u.add(p.today, n)), end
}

// ranked reports whether "last" or "next" gives a place in some other sequence
// than the calendar: "my last week", "the next year", "last Friday of term".
func (p *parser) ranked(modifier, end int) bool {
	return p.is(modifier, last|next) && p.is(modifier, english) &&
		(p.is(modifier-1, owner|the) || p.is(end, of) && p.is(end, english))
}

// weekday reads "Friday", "last weekend", "Friday next week" and the like.
func (p *parser) weekday(i int, v view) (span, int) {
	if w, j := p.nearby(i); j > 0 && w.days() == 7 {
		j = p.skip(j, on|of)
		if p.is(j, weekday|tally) && !p.is(j, vague) {
			return p.at(j).inWeek(w.from), j + 1
		}
	}
	word, modifier, end := p.modified(i, weekday)
	t := p.at(word)
	if end == 0 || p.ranked(modifier, end) {
		return span{}, 0
	}
	if w, j := p.nearby(p.skip(word+1, of)); j > 0 && w.days() == 7 {
		return t.inWeek(w.from), j
	}
	if s, j := p.written(p.skip(p.skip(end, comma), the), v); j > 0 && s.days() == 1 && t.unit == day {
		return s, j
	}
	cued := modifier >= 0 || p.is(i-1, on|since|until|due) || p.is(i-1, the) && p.is(i-2, on|in|due)
	if t.class&vague != 0 && (!cued || t.unit == day && (!capital(t) || p.is(i-1, the))) ||
		p.is(i-1, ordinal|suffix) && !p.is(i-1, unitName) || p.at(i-1).text == "a" && t.class&english != 0 { // "2nd Friday", "a Friday"
		return span{}, 0
	}
	if n := p.direction(modifier); n != 0 {
		return view{p.today, n, true}.weekly(t), end
	}
	if v.lean == 0 { // the present tense speaks of plans
		v.lean = 1
	}
	v.strict = modifier < 0 && t.unit == day && v.lean < 0 && v.from.Equal(p.today)
	return v.weekly(t), end
}

// amount reads "3", "twenty-one" or "a few" as the least and most that it may
// mean. Where there is none it returns 1, 1 and i.
func (p *parser) amount(i int) (least, most, end int) {
	t := p.at(i)
	switch {
	case t.class&several != 0:
		return 2, t.n, i + 1
	case t.class&count == 0 || t.n == 0:
		return 1, 1, i
	case p.is(i+1, until) && p.is(i+2, count) && p.at(i+2).n > t.n:
		return t.n, p.at(i + 2).n, i + 3
	}
	if j := p.skip(i+1, until); t.class&digits == 0 && t.n >= 20 && p.is(j, count) && p.at(j).n < 10 {
		return t.n + p.at(j).n, t.n + p.at(j).n, j + 1
	}
	return t.n, t.n, i + 1
}

// counted reads "3 days ago", "in two weeks" and "the past six months".
func (p *parser) counted(i int, v view) (span, int) {
	first := p.skip(i, agoFirst|henceFirst|last|rolling|next)
	least, most, j := p.amount(first)
	if !p.is(j, unitName) {
		return span{}, 0
	}
	u, counts, led := p.at(j).unit, j > first, first > i
	if p.is(j+1, half) {
		most, j = most+1, j+1
	}
	from := func(sign int) span { return u.roughly(p.today, sign*least).union(u.roughly(p.today, sign*most)) }
	switch {
	case u == year && most > 200: // "2020年前" names a year
	case !led && p.is(j+1, ago) && (counts || !p.is(j+1, english)):
		return from(-1), j + 2
	case !led && p.is(j+1, hence) && counts:
		return from(1), j + 2
	case !led:
	case p.is(i, agoFirst) && counts:
		return from(-1), j + 1
	case p.is(i, henceFirst):
		// "Did it in 3 days" is a duration.
		if !p.is(i, in) || counts && v.lean >= 0 && !p.is(j+1, ago) {
			return from(1), j + 1
		}
	case p.is(i-1, owner) || p.is(j+1, of) && p.is(j+1, english) || p.is(i, agoFirst):
	case p.is(i, next):
		if counts || p.is(i-1, the) && p.is(i-2, in|due) && u != day {
			return span{from: p.today, to: day.add(u.add(p.today, most), 1)}, j + 1
		}
	case counts || u != weekend && (p.is(i, rolling) || u != day && p.is(i-1, the) && p.is(i, english)):
		return span{from: u.add(p.today, -most), to: day.add(p.today, 1)}, j + 1
	}
	return span{}, 0
}
