package heap

import (
	"context"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

const mb = 1 << 20

func TestRoom(t *testing.T) {
	for _, c := range []struct {
		what             string
		live, rate, want int64
	}{
		{"small and quiet", 30, 1, 24},
		{"large and quiet", 3000, 1, 300},
		{"busy", 300, 100, 50},
		{"very busy", 300, 5000, 300},
	} {
		if got := room(c.live*mb, float64(c.rate*mb), 0.2) / mb; got != c.want {
			t.Errorf("%s: got %d MB, want %d", c.what, got, c.want)
		}
	}
}

func TestAHeapThatHasGrownGetsLittleRoom(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	goal := func() int64 {
		sample := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64()) / mb
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan struct{})
	go func() { Trim(ctx); close(ended) }()

	var kept [][]byte
	for i := range 900 {
		if block := make([]byte, mb); i%3 == 0 {
			kept = append(kept, block)
		}
	}
	for deadline := time.Now().Add(time.Minute); goal() > 350 || goal() < 300; time.Sleep(20 * time.Millisecond) {
		kept[0] = make([]byte, mb) // the last collection took for live what was allocated while it ran
		if time.Now().After(deadline) {
			t.Fatalf("300 MB may grow to %d", goal())
		}
	}
	stop()
	<-ended
	if runtime.GC(); goal() < 590 {
		t.Errorf("afterwards the goal is %d MB, which is not Go's own", goal())
	}
	runtime.KeepAlive(kept)
}
