package memory

import "time"

// Misdated reports whether a wrong clock must have given a message this time: it is
// from a clock that was never set, or further ahead than any time zone is.
func Misdated(said, now time.Time) bool {
	return said.Year() < 1990 || said.Sub(now) > 24*time.Hour
}
