package backup

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheScheduleFollowsAClockThatJumps(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct{ jump, wait time.Duration }{
		"set back": {-3650 * day, day},
		"asleep":   {2 * day, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) { // whose clock is not the real one
			start := time.Now()
			await(t.Context(), func() time.Time {
				if time.Since(start) < time.Hour {
					return time.Now()
				}
				return time.Now().Add(c.jump)
			}, start.Add(day))
			if waited := time.Since(start); waited != c.wait {
				t.Errorf("%s: waited %v, want %v", name, waited, c.wait)
			}
		})
	}
}
