// Load measures two replicas behind nginx, and tries them with faults. See docs/scale.md.
//
//	FSYNC=on scripts/postgres go run ./test/load
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"time"

	"hamr/internal/cli"
	"hamr/internal/embed"
)

var (
	flags    = flag.NewFlagSet("load", flag.ExitOnError)
	steps    = flags.String("steps", "measure,faults", "what to do once the users are loaded; a server that has them already is used as it is")
	sizes    = flags.String("users", "1000,100", "the numbers of users to measure with; faults take the last")
	messages = flags.Int("messages", 1000, "of each user")
	distinct = flags.Int("distinct", 5, "users whose memory is made by hamr; the others are copies of those")
	embedder = flags.String("embedder", embed.Default, "for the replicas")
	cache    = flags.String("cache-size", "64MB", "of each replica; it must hold 12 users, and not a third of all")
	samples  = flags.Int("turns", 400, "for each latency; a fifth of them between one fault and the next")
	rate     = flags.Float64("rate", 6, "turns a second while latency is measured")
	busy     = flags.Duration("busy", 15*time.Second, "for which each throughput is measured")
	settle   = flags.Bool("settle", true, "after the faults, wait for the killed replica's jobs to be taken up")
	port     = flags.Int("port", 25100, "the first of four on loopback")
	profiles = flags.String("profiles", "", "a folder for the replicas' CPU profiles")
)

// This program is also the replicas, so that they are of the same checkout.
const asHamr, profileIn = "RUN_AS_HAMR", "LOAD_PROFILES"

func main() { os.Exit(run()) }

func run() int {
	if os.Getenv(asHamr) != "" {
		if dir := os.Getenv(profileIn); dir != "" {
			must(pprof.StartCPUProfile(get(os.CreateTemp(dir, "*.pprof"))))
			defer pprof.StopCPUProfile()
		}
		return cli.Main()
	}
	_ = flags.Parse(os.Args[1:]) // it exits on an error
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := perform(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		return 1
	}
	return 0
}

func perform(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			f, ours := p.(failure)
			if !ours {
				panic(p)
			}
			err = f
		}
	}()
	if os.Getenv("TEST_POSTGRES_CTL") == "" {
		return errors.New("run it from the top of the repository, as in: FSYNC=on scripts/postgres go run ./test/load")
	}
	var counts []int
	for size := range strings.SplitSeq(*sizes, ",") {
		counts = append(counts, get(strconv.Atoi(size)))
		fill(ctx, counts[len(counts)-1])
	}
	for step := range strings.SplitSeq(*steps, ",") {
		switch step {
		case "measure":
			for _, users := range counts {
				measure(ctx, users)
			}
		case "faults":
			faults(ctx, counts[len(counts)-1])
		case "none":
		default:
			return fmt.Errorf("-steps has %q; want measure, faults or none", step)
		}
	}
	return nil
}

// A failure ends the run. It is a panic, so that every server is stopped on the way out.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func get[T any](v T, err error) T {
	must(err)
	return v
}

func require(holds bool, format string, args ...any) {
	if !holds {
		must(fmt.Errorf(format, args...))
	}
}

// await polls for a condition.
func await(ctx context.Context, what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		must(ctx.Err())
		require(time.Since(start) < 10*time.Minute, "gave up waiting for %s", what)
	}
}
