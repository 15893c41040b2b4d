package recall

import (
	"math"
	"time"

	"hamr/internal/dates"
	"hamr/internal/index"
)

// People misremember dates, so nearness to one fades over some days.
const saidFade, toldFade = 7, 3

// saidOn says, from 0 to 1, how near to the wanted dates e was said.
func saidOn(e *index.Entry, wanted []dates.Mention) (nearness float32) {
	for _, w := range wanted {
		nearness = max(nearness, near(w, e.Time, e.Time.Add(1), saidFade))
	}
	return nearness
}

// toldOf says the same of the dates that e mentions.
func toldOf(e *index.Entry, wanted []dates.Mention) (nearness float32) {
	const week = 7 * 24 * time.Hour
	for _, w := range wanted {
		for _, d := range e.Dates {
			// "Last year" holds any day of it, and says little about that day.
			fit := math.Sqrt(min(1, float64(w.To.Sub(w.From)+week)/float64(d.To.Sub(d.From))))
			nearness = max(nearness, near(w, d.From, d.To, toldFade)*float32(fit))
		}
	}
	return nearness
}

// near is 1 for a span that overlaps the wanted one. For others it starts at
// 0.7 and fades over so many days.
func near(wanted dates.Mention, from, to time.Time, days float64) float32 {
	if from.Before(wanted.To) && wanted.From.Before(to) {
		return 1
	}
	gap := max(wanted.From.Sub(to), from.Sub(wanted.To))
	return float32(0.7 * math.Exp(-gap.Hours()/24/days))
}

// isOnDates reports whether e is near enough to the wanted dates to be a candidate for that alone.
func isOnDates(e *index.Entry, wanted []dates.Mention) bool {
	return mayBeOnDates(e, wanted) && max(saidOn(e, wanted), toldOf(e, wanted)) > 0.5
}

// mayBeOnDates spares most of an index the arithmetic of near, which is under a half from three days off.
func mayBeOnDates(e *index.Entry, wanted []dates.Mention) bool {
	const slack = 3 * 24 * 60 * 60
	for i := range wanted {
		from, to := wanted[i].From.Unix()-slack, wanted[i].To.Unix()+slack
		if said := e.Time.Unix(); from <= said && said <= to {
			return true
		}
		for j := range e.Dates {
			if from <= e.Dates[j].To.Unix() && e.Dates[j].From.Unix() <= to {
				return true
			}
		}
	}
	return false
}
