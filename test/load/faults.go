package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// tally is what the clients have seen.
type tally struct {
	mu       sync.Mutex
	finished []string // receipts
	failed   int      // in this stretch
	slowest  time.Duration
}

func (t *tally) add(receipt string, took time.Duration, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.slowest = max(t.slowest, took); err != nil {
		t.failed++
	} else {
		t.finished = append(t.finished, receipt)
	}
}

// stretch waits for further turns, and allows so many to have failed since the last stretch.
func (t *tally) stretch(ctx context.Context, name string, mayFail int) {
	t.mu.Lock()
	want := len(t.finished) + *samples/5
	t.mu.Unlock()
	await(ctx, "turns "+name, func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		require(t.failed <= mayFail, "%d chats failed %s", t.failed, name)
		if len(t.finished) < want {
			return false
		}
		fmt.Printf("  %s: %d chats failed, and the slowest took %d ms\n", name, t.failed, t.slowest.Milliseconds())
		t.failed, t.slowest = 0, 0
		return true
	})
}

// faults kills a replica and crashes PostgreSQL while clients chat, and then looks for every turn that they saw finish.
func faults(ctx context.Context, users int) {
	const clients, pause = 4, 100 * time.Millisecond
	c := start(ctx, schemaOf(users))
	defer c.stop()
	fmt.Printf("\nfaults, with %d users:\n", users)
	var t tally
	var chatting sync.WaitGroup
	going, stop := context.WithCancel(ctx)
	defer chatting.Wait()
	defer stop()
	for client := range clients {
		chatting.Go(func() {
			for n := client; going.Err() == nil; n += clients {
				start := time.Now()
				receipt, err := c.chat(ctx, c.front, n%users)
				t.add(receipt, time.Since(start), err)
				time.Sleep(pause)
			}
		})
	}
	postgres := func(verb string) { must(exec.Command(os.Getenv("TEST_POSTGRES_CTL"), verb).Run()) }

	t.stretch(ctx, "with all well", 0)
	must(c.replicas[1].Process.Kill())
	_ = c.replicas[1].Wait()
	lastWords := string(get(os.ReadFile(c.logOf(1))))
	t.stretch(ctx, "with a replica killed", clients) // those that it was serving
	c.startReplica(ctx, 1)
	t.stretch(ctx, "with it back", 0)
	func() {
		postgres("stop")
		defer postgres("start")
		t.stretch(ctx, "with PostgreSQL down", 0)
	}()
	t.stretch(ctx, "with PostgreSQL back", 0)
	stop()
	chatting.Wait()
	require(t.failed == 0, "%d chats failed at the end", t.failed)

	await(ctx, "the queued turns", func() bool {
		m := c.metrics(ctx, 0, 1)
		return m["hamr_database_up"] == 2 && m["hamr_turns_queued"] == 0
	})
	replies := map[string]int{}
	for _, receipt := range query(ctx, c.schema, `SELECT r.id FROM receipts r JOIN memories said ON (said.scope, said.id) = (r.scope, r.message)
		JOIN memories reply ON (reply.scope, reply.conversation, reply.parent) = (r.scope, said.conversation, said.id) WHERE said.text != '' AND reply.text != ''`) {
		replies[receipt]++
	}
	uncommitted := 0
	for _, receipt := range t.finished {
		if replies[receipt] == 0 && strings.Contains(lastWords, receipt) { // it was late, and in the killed replica's queue
			uncommitted++
			continue
		}
		require(replies[receipt] == 1, "the turn %s finished, and is stored %d times", receipt, replies[receipt])
	}
	m := c.metrics(ctx, 0, 1)
	late, lost := int(m["hamr_turns_late_total"]), int(m["hamr_turns_lost_total"])
	fmt.Printf("  %d turns finished, and %d are stored; %d were counted as late, and %d as lost\n", len(t.finished), len(t.finished)-uncommitted, late, lost)
	require(late >= *samples/5-clients && lost == 0, "the turns of the outage were not all counted and retried")
	if *settle {
		c.settle(ctx)
		fmt.Println("  all are embedded and consolidated")
	}
}
