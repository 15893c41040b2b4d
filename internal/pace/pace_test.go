package pace

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock is not the real one
		var g gate
		waits := func(what string, want time.Duration) {
			t.Helper()
			start := time.Now()
			if g.wait(time.Minute); time.Since(start) != want {
				t.Errorf("%s: waited %v, want %v", what, time.Since(start), want)
			}
		}
		waits("before any recall", 0)

		first, second := g.close(), g.close()
		first()
		time.AfterFunc(time.Second, second)
		waits("for the last of two", time.Second)
		waits("after them", 0)

		defer g.close()()
		waits("for one that does not end", time.Minute)
		defer g.close()()
		waits("for one that overlaps it", 0)
	})
}
