package postgres

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hamr/internal/memory"
	"hamr/internal/postgres/pgtest"
	"hamr/internal/store"
	"hamr/internal/storetest"
)

var ann = memory.Scope{User: "ann", Space: "main"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) memory.Store { return openAt(t, pgtest.URL(t)) })
}

func TestMigration(t *testing.T) {
	url := pgtest.URL(t)
	old := openAt(t, url)
	_, err := old.Append(t.Context(), ann, storetest.Thread("kept"))
	must(t, err)
	upgrade := func(scripts ...string) error {
		config, _ := parse(url)
		s, err := open(t.Context(), config, append(migrations(), scripts...))
		if err != nil {
			return err
		}
		return s.Close()
	}
	const mark = `UPDATE memories SET text = text || '!'`
	if err := upgrade(mark, `nonsense`); err == nil || !strings.Contains(err.Error(), "migrate to format") {
		t.Fatalf("got %v", err)
	}
	var starts errgroup.Group
	for range 6 {
		starts.Go(func() error { return upgrade(mark) })
	}
	must(t, starts.Wait())
	if got := pgtest.Exec(t, url, `SELECT text FROM memories`); got[0] != "kept!" {
		t.Errorf("got %q", got)
	}
	if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "newer hamr") {
		t.Errorf("got %v", err)
	}
}

func TestDeadConnectionsAreReplaced(t *testing.T) {
	url := pgtest.URL(t)
	s := openAt(t, url)
	must(t, s.Serve(t.Context()))
	pgtest.Disconnect(t, url)
	_, err := s.Append(t.Context(), ann, storetest.Thread("once"))
	must(t, err)
	pgtest.Disconnect(t, url)
	if found, err := s.List(t.Context(), ann, memory.Filter{Limit: 9}); err != nil || len(found) != 1 {
		t.Errorf("found %v, %v", found, err)
	}
	for url, want := range map[string]bool{url: true, pgtest.URL(t): false} {
		if served, err := openAt(t, url).Served(t.Context()); served != want || err != nil {
			t.Errorf("served is %v, %v", served, err)
		}
	}
}

func TestAReadIsASnapshot(t *testing.T) {
	s := openAt(t, pgtest.URL(t))
	_, err := s.Append(t.Context(), ann, storetest.Thread("before"))
	must(t, err)
	var seen int
	must(t, s.Read(t.Context(), func(tx store.Tx) error {
		count := func() error {
			return tx.Each(func(row store.Row) error { return row.Scan(&seen) }, `SELECT count(*) FROM memories`)
		}
		must(t, count())
		_, err := s.Append(t.Context(), ann, storetest.Thread("meanwhile"))
		return errors.Join(err, count())
	}))
	if seen != 1 {
		t.Errorf("it saw %d messages", seen)
	}
}

func TestAWaitForOneScopeLeavesRoomForOthers(t *testing.T) {
	url := pgtest.URL(t)
	s := openAt(t, url+"&pool_max_conns=4")
	_, err := s.Append(t.Context(), ann, storetest.Thread("first"))
	must(t, err)
	var writers errgroup.Group
	must(t, openAt(t, url).Shelve(t.Context(), ann, func(memory.Shelf) {
		for range 8 {
			writers.Go(func() error {
				_, err := s.Append(t.Context(), ann, storetest.Thread("later"))
				return err
			})
		}
		for len(s.writers) < cap(s.writers) {
			time.Sleep(time.Millisecond)
		}
		if found, err := s.List(t.Context(), ann, memory.Filter{Limit: 9}); err != nil || len(found) != 1 {
			t.Errorf("found %v, %v", found, err)
		}
	}))
	must(t, writers.Wait())
	if n := s.pool.Stat().TotalConns(); n > 4 {
		t.Errorf("%d connections", n)
	}
}

// BenchmarkFollow measures the reading of a scope of 1,000 messages, each with three vectors.
func BenchmarkFollow(b *testing.B) {
	url := pgtest.URL(b)
	s := openAt(b, url)
	texts := make([]string, 1000)
	for i := range texts {
		texts[i] = strings.Repeat(fmt.Sprint("word", i, " "), 40)
	}
	_, err := s.Append(b.Context(), ann, storetest.Thread(texts...))
	must(b, err)
	pgtest.Exec(b, url, `INSERT INTO vectors SELECT scope, id, 'e', repeat('s', 3*4)::bytea, repeat('v', 3*384)::bytea FROM memories`)
	for b.Loop() {
		var values int
		_, err := s.Follow(b.Context(), ann, 0, "e", func(_ memory.Memory, v memory.Vectors) { values += len(v.Values) })
		if err != nil || values != 1000*3*384 {
			b.Fatal(values, err)
		}
	}
}
