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
	// share is the most of one core that the collector should take.
	share = 0.4
	// look is how often a server that needs more room checks whether it still does.
	look = 300 * time.Millisecond
)

// room returns how far a heap may grow, at a rate in bytes a second, if a collection takes so many seconds of a core.
func room(live int64, rate, cost float64) int64 {
	return max(leastRoom, live/10, min(int64(rate*cost/share), live))
}

// Trim paces the collector until ctx ends, unless GOGC or GOMEMLIMIT does.
func Trim(ctx context.Context) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	defer debug.SetGCPercent(100)
	for before := read(); ctx.Err() == nil; {
		collected := make(chan struct{})
		runtime.AddCleanup(new([32]byte), func(c chan struct{}) { close(c) }, collected)
		now := read()
		cost := now.collecting - before.collecting
		allowed, calm := room(now.live, now.rate(before), cost), room(now.live, 0, 0)
		before = now

		var looks <-chan time.Time
		if allowed > calm*5/4 { // a limit would have a heap that grows fast collected without a pause
			debug.SetMemoryLimit(math.MaxInt64)
			debug.SetGCPercent(int(100 * allowed / max(now.live, 1<<20)))
			looks = time.Tick(look)
		} else {
			debug.SetMemoryLimit(now.overhead + now.live + calm)
			debug.SetGCPercent(-1)
		}
		busy := func(last, now usage) bool { return room(now.live, now.rate(last), cost) > max(allowed/3, calm) }
		if calmed := await(ctx, collected, looks, now, busy); calmed {
			debug.FreeOSMemory()
			before = read()
		}
	}
}

// await returns at the next collection, when ctx ends, or when a burst is over, and reports whether it was that.
func await(ctx context.Context, collected <-chan struct{}, looks <-chan time.Time, last usage, busy func(last, now usage) bool) (calmed bool) {
	for quiet := 0; quiet < 3; { // with fewer, the burst may just be held up
		select {
		case <-ctx.Done():
			return false
		case <-collected:
			return false
		case <-looks:
		}
		now := read()
		quiet++
		if busy(last, now) {
			quiet = 0
		}
		last = now
	}
	return true
}

type usage struct {
	at         time.Time
	live       int64   // bytes, as the last collection found
	allocated  int64   // bytes, ever
	overhead   int64   // bytes that count against the memory limit, and are neither objects nor room for them
	collecting float64 // seconds of a core, ever
}

func (u usage) rate(before usage) float64 {
	return float64(u.allocated-before.allocated) / max(u.at.Sub(before.at), time.Millisecond).Seconds()
}

func read() usage {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}, {Name: "/cpu/classes/gc/total:cpu-seconds"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples) // at once, or the classes would not add up
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return usage{
		at: time.Now(), live: bytes(0), allocated: bytes(1), collecting: samples[2].Value.Float64(),
		overhead: bytes(3) - bytes(4) - bytes(5) - bytes(6),
	}
}
