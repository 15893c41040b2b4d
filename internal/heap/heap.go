// Package heap keeps a server's resident memory near what it has in use.
//
// By default Go lets a heap double between collections, though most of hamr's is
// indexes that stay. And it collects every two minutes, which for a large index
// is all the work that an idle server does.
package heap

import (
	"context"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// leastRoom is the garbage, in bytes, that may always gather.
	leastRoom = 24 << 20
	// pace is the time from one collection to the next that a busy server aims for.
	pace = 2 * time.Second
	// look is how often it checks whether it is still busy.
	look = 300 * time.Millisecond
)

// room returns how far a heap may grow, given what was allocated in the time since the collection before.
func room(live, allocated int64, since time.Duration) int64 {
	needed := int64(float64(allocated) * pace.Seconds() / max(since, time.Millisecond).Seconds())
	return max(leastRoom, live/10, min(needed, live))
}

// Trim paces the collector until ctx ends, unless GOGC or GOMEMLIMIT does.
func Trim(ctx context.Context) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	defer debug.SetGCPercent(100)
	for before, then := read(), time.Now(); ; {
		collected := make(chan struct{})
		runtime.AddCleanup(new([32]byte), func(c chan struct{}) { close(c) }, collected)
		now := read()
		allowed := room(now.live, now.allocated-before.allocated, time.Since(then))
		before, then = now, time.Now()

		var looks <-chan time.Time
		if allowed > 2*room(now.live, 0, 0) { // a limit would have a heap that grows fast collected without a pause
			debug.SetMemoryLimit(math.MaxInt64)
			debug.SetGCPercent(int(100 * allowed / max(now.live, 1<<20)))
			looks = time.Tick(look)
		} else {
			debug.SetMemoryLimit(now.overhead + now.live + room(now.live, 0, 0))
			debug.SetGCPercent(-1)
		}
		for waiting := true; waiting; {
			select {
			case <-ctx.Done():
				return
			case <-collected:
				waiting = false
			case <-looks:
				last := now
				if now = read(); room(now.live, now.allocated-last.allocated, look) <= max(allowed/3, room(now.live, 0, 0)) {
					debug.FreeOSMemory() // the burst is over
					before, waiting = read(), false
				}
			}
		}
	}
}

// usage is in bytes.
type usage struct {
	live      int64 // as the last collection found
	allocated int64 // ever
	overhead  int64 // what counts against the memory limit, and is neither objects nor room for them
}

func read() usage {
	value := func(name string) int64 {
		sample := []metrics.Sample{{Name: name + ":bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	u := usage{value("/gc/heap/live"), value("/gc/heap/allocs"), value("/memory/classes/total")}
	for _, class := range []string{"objects", "free", "released"} {
		u.overhead -= value("/memory/classes/heap/" + class)
	}
	return u
}
