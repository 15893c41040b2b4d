package recall

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"hamr/internal/dates"
	"hamr/internal/index"
)

func TestMayBeOnDatesPassesAllThatIsNear(t *testing.T) {
	start := time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)
	days := func(from, n int) dates.Mention {
		return dates.Mention{From: start.AddDate(0, 0, from), To: start.AddDate(0, 0, from+n)}
	}
	said := func(hour int, told ...dates.Mention) *index.Entry {
		e := &index.Entry{Dates: told}
		e.Time = start.Add(time.Duration(hour) * time.Hour)
		return e
	}
	if mayBeOnDates(said(0, days(1, 1)), []dates.Mention{days(30, 1)}) {
		t.Error("it passes everything")
	}
	mention := rapid.Custom(func(t *rapid.T) dates.Mention {
		return days(rapid.IntRange(0, 20).Draw(t, "from"), rapid.IntRange(1, 7).Draw(t, "days"))
	})
	rapid.Check(t, func(t *rapid.T) {
		wanted, told := rapid.SliceOfN(mention, 1, 2).Draw(t, "wanted"), rapid.SliceOfN(mention, 0, 2).Draw(t, "told")
		for hour := -10 * 24; hour < 40*24; hour++ {
			e := said(hour, told...)
			if nearness := max(saidOn(e, wanted), toldOf(e, wanted)); nearness > 0.5 && !mayBeOnDates(e, wanted) {
				t.Fatalf("it stops what was said at %v, with the nearness %v", e.Time, nearness)
			}
		}
	})
}
