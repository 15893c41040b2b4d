package engine

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestALeapOfTheClockIsBelievedAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock is not the real one
		const year = 365 * 24 * time.Hour
		clock := waryClock{read: time.Now()}
		for i, step := range []struct {
			after, off, goesBy time.Duration // the last two from the true time
			leapt              bool
		}{
			{0, 0, 0, false},
			{time.Second, -20 * year, -20 * year, false},
			{time.Second, 0, 0, false},
			{time.Second, year, 0, true},
			{time.Hour, 0, 0, false}, // it was set right
			{time.Second, year, 0, true},
			{23 * time.Hour, year, 0, false},
			{time.Hour, year, year, false},
			{time.Second, year + leap/2, year + leap/2, false}, // asleep over a holiday
		} {
			time.Sleep(step.after)
			if now, leapt := clock.at(time.Now().Add(step.off)); time.Until(now) != step.goesBy || leapt != step.leapt {
				t.Errorf("step %d: goes by %v (leapt: %v), want %v (%v)", i, time.Until(now), leapt, step.goesBy, step.leapt)
			}
		}
	})
}
