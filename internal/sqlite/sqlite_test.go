package sqlite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/storetest"
)

var ann = memory.Scope{User: "ann", Space: "main"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func tell(t *testing.T, s *Store, texts ...string) {
	t.Helper()
	_, err := s.Append(t.Context(), ann, storetest.Thread(texts...))
	must(t, err)
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) memory.Store { return openIn(t, filepath.Join(t.TempDir(), "odd #1 100% é")) })
}

func TestConcurrentFirstOpens(t *testing.T) {
	dir := t.TempDir()
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			s, err := Open(t.Context(), dir)
			if err != nil {
				return err
			}
			_, err = s.Append(t.Context(), ann, storetest.Thread("hello"))
			return errors.Join(err, s.Close())
		})
	}
	must(t, group.Wait())
	if counts, err := openIn(t, dir).Count(t.Context(), ann); err != nil || counts.Kinds[memory.Message] != 6 {
		t.Errorf("got %v, %v", counts, err)
	}
}

func TestAReaderBehindThePrunedLogStartsAgain(t *testing.T) {
	s := openIn(t, t.TempDir())
	s.LogSize = 2
	cache := index.NewCache(s, time.UTC, 0)
	defer cache.Close()
	tell(t, s, "apple")
	_, err := cache.Get(t.Context(), ann, "", time.Minute)
	must(t, err)
	tell(t, s, "pear", "plum", "fig")
	if _, err := s.Follow(t.Context(), ann, 1, "", nil); !errors.Is(err, memory.ErrPruned) {
		t.Fatalf("got %v", err)
	}
	ix, err := cache.Get(t.Context(), ann, "", time.Minute)
	must(t, err)
	if found := ix.Unembedded(10); len(found) != 4 {
		t.Errorf("found %v", found)
	}
}

func TestMigration(t *testing.T) {
	dir := t.TempDir()
	old := openIn(t, dir)
	tell(t, old, "kept")
	must(t, old.Close())
	upgrade := func(scripts ...string) error {
		s := &Store{path: old.path}
		defer s.Close()
		return s.open(t.Context(), append(migrations(), scripts...))
	}
	holdsKept := func(dir string) {
		t.Helper()
		s := openIn(t, dir)
		defer s.Close()
		if found, err := s.List(t.Context(), ann, memory.Filter{Limit: 9}); err != nil || len(found) != 1 || found[0].Text != "kept" {
			t.Errorf("found %v, %v", found, err)
		}
	}

	const spoil = `UPDATE memories SET text = 'changed'`
	if err := upgrade(spoil, `nonsense`); err == nil || !strings.Contains(err.Error(), "migrate to format") {
		t.Fatalf("got %v", err)
	}
	holdsKept(dir)

	must(t, upgrade(spoil))
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
	backups, _ := filepath.Glob(old.path + ".v*.backup")
	if len(backups) != 1 {
		t.Fatalf("backups: %v", backups)
	}
	restored := t.TempDir()
	must(t, os.Rename(backups[0], filepath.Join(restored, FileName)))
	holdsKept(restored)
}

func TestALogWithoutItsDatabaseIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, FileName+"-wal"), []byte("turns"), 0o600))
	if _, err := Open(t.Context(), dir); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}

// Rows that grow move between pages, and leave copies that secure_delete misses.
func TestScrubReachesEveryPage(t *testing.T) {
	s, random := openIn(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	texts := make([]string, 3000)
	for i := range texts {
		texts[i] = strings.Repeat(fmt.Sprint("secret", random.IntN(5)), 1+random.IntN(60))
	}
	tell(t, s, texts...)
	revise := func(change func(m *memory.Memory)) {
		r := memory.Revision{Queued: []memory.Job{{Work: memory.Scrubbing}}}
		var err error
		r.Position, err = s.Follow(t.Context(), ann, 0, "", func(m memory.Memory, _ memory.Vectors) {
			change(&m)
			r.Put = append(r.Put, m)
		})
		must(t, errors.Join(err, s.Revise(t.Context(), ann, &r)))
	}
	revise(func(m *memory.Memory) { m.Title = strings.Repeat("x", random.IntN(60)) })
	revise(func(m *memory.Memory) { m.Text = strings.ReplaceAll(m.Text, "secret0", "") })
	must(t, s.Scrub(t.Context()))
	for _, path := range []string{s.path, s.path + "-wal"} {
		if data, err := os.ReadFile(path); err != nil || strings.Contains(string(data), "secret0") {
			t.Errorf("%s has the words: %v", path, err)
		}
	}
}
