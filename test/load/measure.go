package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	regulars = 12 // the users who stay cached
	clients  = 8  // that chat without a pause
)

func measure(ctx context.Context, users int) {
	c := start(ctx, schemaOf(users))
	defer c.stop()
	fmt.Printf("\n%d users: %s\n", users, query(ctx, c.schema, `SELECT format('%s messages of %s bytes on average, %s other memories, %s on disk',
		count(*) FILTER (WHERE kind = 'message'), round(avg(octet_length(text)) FILTER (WHERE kind = 'message')), count(*) FILTER (WHERE kind != 'message'),
		(SELECT pg_size_pretty(sum(pg_total_relation_size(oid))) FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace)) FROM memories`)[0])
	warm := func() {
		for n := range 2 * min(regulars, users) {
			get(c.chat(ctx, c.addresses[n%2], n/2))
		}
		c.settle(ctx)
	}
	// In a fixed round, each user has left the cache by their next turn. The report has the loads that were counted.
	order := rand.New(rand.NewPCG(3, 0)).Perm(users)
	regular, next := func(n int) int { return n % min(regulars, users) }, func(n int) int { return order[n%users] }

	warm()
	c.report(ctx, "cached", func() string { return c.latency(ctx, regular) })
	c.report(ctx, "cached, at full load", func() string { return c.throughput(ctx, regular) })
	for n := range 60 { // pushes the regulars out
		c.call(ctx, c.addresses[n%2], userName(order[users-1-n/2%users]), "/hamr/v1/recall", object{"query": "garden"})
	}
	c.report(ctx, "uncached", func() string { return c.latency(ctx, next) })
	c.report(ctx, "uncached, at full load", func() string { return c.throughput(ctx, func(n int) int { return next(*samples + n) }) })
	for n := range c.replicas {
		m := c.metrics(ctx, n)
		fmt.Printf("  replica %d: %.0f MB resident; %.0f indexes in %.0f MB\n", n+1, m["process_resident_memory_bytes"]/1e6, m["hamr_cache_scopes"], m["hamr_cache_bytes"]/1e6)
	}
}

// report prints a phase's result, and what the replicas counted in it.
func (c *cluster) report(ctx context.Context, name string, phase func() string) {
	before, result := c.metrics(ctx, 0, 1), phase()
	c.settle(ctx)
	after := c.metrics(ctx, 0, 1)
	rise := func(series string) float64 { return after[series] - before[series] }
	turns := rise("hamr_turns_total")
	fmt.Printf("  %s: %s\n    %.0f turns: %.0f loaded an index, %.0f got a block, %.0f no recall, %.0f by keyword only, %.0f late; %.0f ms of the replicas' CPU each\n    mean ms:",
		name, result, turns, rise("hamr_cache_misses_total"), rise("hamr_injections_total"), rise("hamr_recalls_skipped_total"),
		rise(`hamr_failures_total{part="query"}`), rise("hamr_turns_late_total"), 1000*rise("process_cpu_seconds_total")/turns)
	for _, stage := range []string{"index", "rules", "query", "rank", "recall", "commit", "embed", "consolidate"} {
		label := fmt.Sprintf("{stage=%q}", stage)
		fmt.Printf(" %s %.1f", stage, 1000*rise("hamr_stage_seconds_sum"+label)/max(1, rise("hamr_stage_seconds_count"+label)))
	}
	fmt.Println()
}

// latency starts turns at a steady rate, whether or not the earlier ones have ended, and times each from when it was due.
func (c *cluster) latency(ctx context.Context, user func(int) int) string {
	var turns errgroup.Group
	taken, start := make([]time.Duration, *samples), time.Now()
	for n := 0; n < len(taken) && ctx.Err() == nil; n++ {
		due := start.Add(time.Duration(float64(n) / *rate * float64(time.Second)))
		time.Sleep(time.Until(due))
		turns.Go(func() error {
			_, err := c.chat(ctx, c.front, user(n))
			taken[n] = time.Since(due)
			return err
		})
	}
	must(turns.Wait())
	slices.Sort(taken)
	at := func(share float64) float64 {
		return 1000 * taken[int(math.Ceil(share*float64(len(taken))))-1].Seconds()
	}
	return fmt.Sprintf("p50 %.1f ms, p99 %.1f ms, slowest %.1f ms", at(0.5), at(0.99), at(1))
}

// throughput also counts the time in which the background work catches up.
func (c *cluster) throughput(ctx context.Context, user func(int) int) string {
	var chatting errgroup.Group
	var turns atomic.Int64
	start := time.Now()
	for range clients {
		chatting.Go(func() (err error) {
			for err == nil && time.Since(start) < *busy {
				_, err = c.chat(ctx, c.front, user(int(turns.Add(1))))
			}
			return err
		})
	}
	must(chatting.Wait())
	answered := float64(turns.Load()) / time.Since(start).Seconds()
	c.settle(ctx)
	return fmt.Sprintf("%.1f turns a second, and %.1f until all were embedded and consolidated", answered, float64(turns.Load())/time.Since(start).Seconds())
}
