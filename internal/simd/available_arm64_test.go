package simd

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"testing"
)

// The other tests pass with whatever sets there are. TEST_KERNELS names the
// one that this processor should get.
func TestTheBestSetIsChosen(t *testing.T) {
	best := os.Getenv("TEST_KERNELS")
	if best == "" && runtime.GOOS == "darwin" {
		best = "neon-dotprod" // every M-series chip has it
	}
	if best == "" {
		t.Skip("TEST_KERNELS is not set")
	}
	var got []string
	for _, set := range available() {
		got = append(got, set.name)
	}
	all := []string{"neon-dotprod", "neon", "go"}
	if from := slices.Index(all, best); Name() != best || !slices.Equal(got, all[from:]) {
		t.Errorf("%s is chosen from %v, want %s and every lesser set", Name(), got, best)
	}
}

// A lesser kernel in a set would give the right results, only slowly.
func TestEachSetHasItsOwnKernels(t *testing.T) {
	withSDOT := []string{"dots", "linear"}
	sets := available()
	for _, set := range sets[:len(sets)-1] {
		for field, kernel := range reflect.ValueOf(set).Fields() {
			if kernel.Kind() != reflect.Func {
				continue
			}
			want := field.Name + "NEON"
			if set.name == "neon-dotprod" && slices.Contains(withSDOT, field.Name) {
				want = field.Name + "DotProd"
			}
			if got := runtime.FuncForPC(kernel.Pointer()).Name(); got != "hamr/internal/simd."+want {
				t.Errorf("%s has %q, want %s", set.name, got, want)
			}
		}
	}
}
