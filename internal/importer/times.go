package importer

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var (
	// SillyTavern has written 2024-6-5 @14h 56m 50s 682ms, with and without the spaces and the milliseconds.
	tavernTime  = regexp.MustCompile(`^(\d+-\d+-\d+) ?@(\d+)h ?(\d+)m ?(\d+)s.*`)
	timeLayouts = []string{
		"2006-01-02T15:04:05Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-1-2 15:4:5",
		time.DateOnly, "January 2, 2006 3:04PM", "January 2, 2006 3:04 PM",
	}
)

// time reads a date, in the owner's zone if it names none, or a count of seconds, milliseconds
// or less since 1970. It returns the zero time for anything else.
func (r *reading) time(v gjson.Result) time.Time {
	written := strings.TrimSpace(text(v))
	if n, err := strconv.ParseFloat(written, 64); err == nil || written == "" {
		return sinceEpoch(n)
	}
	written = strings.ToUpper(tavernTime.ReplaceAllString(written, "$1 $2:$3:$4"))
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, written, r.engine.Now().Location()); err == nil && t.Unix() > 0 && t.Year() <= 9998 {
			return t
		}
	}
	r.note("Some times in %s could not be read. A neighbour's or the file's stands in for each.", r.file.name)
	return time.Time{}
}

func sinceEpoch(n float64) time.Time {
	const year5138 = 1e11
	for _, micros := range []float64{1e6, 1e3, 1, 1e-3} {
		if n >= 1 && n*micros < year5138*1e6 {
			return time.UnixMicro(int64(math.Round(n * micros)))
		}
	}
	return time.Time{}
}

// undated is the time of what has none: that of its file, if that is credible.
func (r *reading) undated() time.Time {
	if now := r.engine.Now(); r.file.modified.Year() < 2000 || r.file.modified.After(now) {
		return now
	}
	return r.file.modified
}
