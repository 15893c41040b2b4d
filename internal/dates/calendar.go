package dates

import "time"

// A span is a half-open range of calendar days. They are kept as midnights in
// UTC, where every day is as long as the next, until dawn gives them a zone.
type span struct {
	from, to time.Time
	fixed    bool // it means the same whenever it is said
}

const daySeconds = 24 * 60 * 60

type unit uint8

const (
	day unit = iota
	week
	weekend
	month
	season
	year
)

func date(y int, m time.Month, d int) time.Time { return time.Date(y, m, d, 0, 0, 0, 0, time.UTC) }

// dawn returns the first instant of a calendar day in loc.
func dawn(d time.Time, loc *time.Location) time.Time {
	t := time.Date(d.Year(), d.Month(), d.Day(), 0, 0, 0, 0, loc)
	if date(t.Date()).Before(d) { // the clocks skipped midnight
		_, t = t.ZoneBounds()
	}
	return t
}

// add moves t by n units, and stops at the end of a shorter month.
func (u unit) add(t time.Time, n int) time.Time {
	if u < month {
		return time.Unix(t.Unix()+int64(n*[...]int{day: 1, week: 7, weekend: 7}[u])*daySeconds, 0).UTC()
	}
	m := t.Month() + time.Month(n*[...]int{month: 1, season: 3, year: 12}[u])
	return earlier(date(t.Year(), m, t.Day()), date(t.Year(), m+1, 0))
}

// around returns the unit that holds t, or for a weekend that of t's week.
func (u unit) around(t time.Time) span {
	switch u {
	case week, weekend:
		t = day.add(t, -(int(t.Weekday())+6)%7)
		if u == weekend {
			return span{from: day.add(t, 5), to: day.add(t, 7)}
		}
	case month:
		t = date(t.Year(), t.Month(), 1)
	case season:
		t = date(t.Year(), t.Month()/3*3, 1)
	case year:
		t = date(t.Year(), 1, 1)
	}
	return span{from: t, to: u.add(t, 1)}
}

// roughly returns what people mean by n units from t: a day is exact, a week
// give or take three days, a month or a year the calendar's, with some slack
// where the count ends near its edge.
func (u unit) roughly(t time.Time, n int) span {
	t = u.add(t, n)
	s := u.around(t)
	switch {
	case u == week:
		return span{from: day.add(t, -3), to: day.add(t, 4)}
	case u == month:
		return s.union(span{from: day.add(t, -5), to: day.add(t, 6)})
	case u == year:
		return s.union(span{from: month.add(t, -2), to: month.add(t, 2)})
	case u == day && n < -7: // a long count may be of 24 hours each, not of midnights
		s.from = day.add(t, -1)
	}
	return s
}

func (s span) days() int { return int((s.to.Unix() - s.from.Unix()) / daySeconds) }

func (s span) union(o span) span {
	return span{earlier(s.from, o.from), later(s.to, o.to), s.fixed && o.fixed}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// A view chooses among the readings of something that recurs, such as "5 May".
type view struct {
	from   time.Time
	lean   int  // -1 looks back, 1 ahead, 0 both ways
	strict bool // a reading that holds from does not count
}

// pick returns the nearest reading in view, where reading(0) is close to v.from
// and the others are whole cycles away. An empty reading does not exist.
func (v view) pick(reading func(cycle int) span) (best span) {
	nearest := 0
	for cycle := -4; cycle <= 4; cycle++ { // far enough to meet a 29 February
		s := reading(cycle)
		ahead := max(span{from: v.from, to: s.from}.days(), 0)
		behind := max(span{from: s.to, to: v.from}.days()+1, 0)
		if s.days() == 0 || v.lean*(ahead-behind) < 0 || v.strict && ahead+behind == 0 {
			continue
		}
		if best.days() == 0 || ahead+behind < nearest {
			best, nearest = s, ahead+behind
		}
	}
	return best
}

// weekly picks a weekday (Monday is 1) or a weekend.
func (v view) weekly(t token) span {
	return v.pick(func(cycle int) span { return t.inWeek(week.add(v.from, cycle)) })
}

// inWeek returns the weekday or weekend that t names, in the week of d.
func (t token) inWeek(d time.Time) span {
	if t.unit == weekend {
		return weekend.around(d)
	}
	return day.around(day.add(week.around(d).from, t.n-1))
}

// inYear returns day d of a month, the whole month or season if d is 0, or an
// empty span if there is no such day.
func (u unit) inYear(y, m, d int) span {
	t := date(y, time.Month(m), max(d, 1))
	switch {
	case int(t.Month()) != m:
		return span{}
	case d > 0:
		return day.around(t)
	}
	return u.around(t)
}
