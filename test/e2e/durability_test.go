package e2e

import (
	"bufio"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "hamr/test/harness"
)

func execute(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	_, err := db.Exec(statement)
	Must(t, err)
}

func TestKillLosesNoFinishedTurn(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	var finished sync.Map
	var count atomic.Int32
	var clients sync.WaitGroup
	for client := range 32 {
		clients.Go(func() {
			d := Dialects[client%len(Dialects)]
			for turn := range 1000 {
				text := fmt.Sprintf("client%d turn%d", client, turn)
				reply, err := s.Open("POST", d.Path, strings.NewReader(d.Request("m", client%3 > 0, text)))
				if err != nil {
					return
				}
				for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
					if line := lines.Text(); strings.HasSuffix(line, "}") && (strings.Contains(line, `"done":true`) || strings.Contains(line, `"stop"`)) {
						finished.Store(text, true)
						count.Add(1)
					}
				}
				reply.Body.Close()
			}
		})
	}
	Eventually(t, "many turns", func() bool { return count.Load() >= 200 })
	s.Kill()
	clients.Wait()
	// A turn that was released late is not promised to be on disk, but it is logged.
	late := strings.Count(s.Log(), "not stored yet")

	transcript, lost := " | "+home.Serve(up.URL).Transcript(), 0
	for text := range finished.Range {
		if !strings.Contains(transcript, " | "+text.(string)+"; Noted.") {
			lost++
		}
	}
	if lost > late {
		t.Errorf("lost %d of %d finished turns", lost, count.Load())
	}
}

func TestQueuedEmbeddingSurvivesAKill(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	s.Tell(life...)
	s.Kill()
	s = home.WithEmbedder().Serve(up.URL)
	Eventually(t, "the vectors", func() bool { return s.Status("pending").Int() == 0 })
	Contains(t, s.Block("Which musical instrument is mine?"), "cello")
}

func TestThreeProcessesShareAFile(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	servers := []*Server{home.Serve(up.URL), home.Serve(up.URL), home.Serve(up.URL)}
	var writers sync.WaitGroup
	for i, s := range servers {
		writers.Go(func() {
			for turn := range 20 {
				s.Chat(fmt.Sprintf("chat%dx%d", i, turn))
				s.Tell(fmt.Sprintf("told%dx%d", i, turn))
			}
		})
	}
	writers.Wait()
	for i, s := range servers {
		Eventually(t, "every write", func() bool { return s.Status("messages").Int() == 3*20*3 })
		Contains(t, s.Block(fmt.Sprintf("The chat%dx19", (i+1)%3)), "x19")
	}
}

func TestLockedDatabaseDelaysTheTurnNotTheChat(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	s.Tell("I play the cello.")
	db := home.DB()
	execute(t, db, "BEGIN; UPDATE scopes SET last_id = last_id")

	reply := s.Chat("Which cello do I play?")
	Contains(t, reply.Body, `"done":true`)
	Contains(t, s.Receipt(reply.Header).Get("block").Str, "I play the cello.")
	Equal(t, s.Status("[messages,failures.late_turns]").Raw, "[1,1]")
	Contains(t, s.Log(), "not stored yet")

	execute(t, db, "ROLLBACK")
	Eventually(t, "the retry", func() bool { return s.Transcript() == "I play the cello. | Which cello do I play?; Noted." })
}

func TestBrokenMemoryNeverFailsAChat(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	db := home.DB()
	execute(t, db, "ALTER TABLE scopes RENAME TO gone")

	request := JSON(M{"messages": Messages("I play the cello.")})
	reply := s.Post("/api/chat", request)
	Equal(t, up.Last().Body, request)
	Contains(t, reply.Body, `"done":true`)
	Contains(t, s.Receipt(reply.Header).Get("skipped").Str, "recall failed")
	Contains(t, s.Log(), "without memory")
	Lacks(t, s.Log(), "cello")
	Equal(t, s.Do("POST", "/hamr/v1/recall", `{"query":"cello"}`).Status, http.StatusInternalServerError)

	execute(t, db, "ALTER TABLE gone RENAME TO scopes")
	Equal(t, s.Status("failures.recalls").Int(), 1)
	s.Stop() // gives the queued turn its last try
	Equal(t, home.Serve(up.URL).Transcript(), "I play the cello.; Noted.")
}

func TestUnusableDatabaseStopsStartUp(t *testing.T) {
	overwrite := func(change func(data []byte) []byte) func(*testing.T, *Home, string) {
		return func(t *testing.T, _ *Home, path string) {
			data, err := os.ReadFile(path)
			Must(t, err)
			Must(t, os.WriteFile(path, change(data), 0o600))
		}
	}
	pragma := func(statement string) func(*testing.T, *Home, string) {
		return func(t *testing.T, home *Home, _ string) {
			db := home.DB()
			execute(t, db, statement)
			Must(t, db.Close())
		}
	}
	for name, c := range map[string]struct {
		spoil func(t *testing.T, home *Home, path string)
		cause string
	}{
		"header":  {overwrite(func(data []byte) []byte { clear(data[:100]); return data }), "damaged"},
		"pages":   {overwrite(func(data []byte) []byte { clear(data[len(data)/2:]); return data }), "damaged"},
		"cut off": {overwrite(func(data []byte) []byte { return data[:len(data)/2] }), "damaged"},
		"emptied": {overwrite(func([]byte) []byte { return nil }), "damaged"},
		"newer":   {pragma("PRAGMA user_version = 9999"), "newer hamr"},
		"foreign": {pragma("PRAGMA application_id = 0"), "another program"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			up, home := NewUpstream(t), NewHome(t).OnSQLite()
			s := home.Serve(up.URL)
			s.Tell(life...)
			s.Stop()
			path := filepath.Join(home.DataDir, "hamr.db")
			c.spoil(t, home, path)
			before, err := os.ReadFile(path)
			Must(t, err)
			Contains(t, home.Fail("serve", "--listen", "127.0.0.1:0", "--upstream", up.URL), path, c.cause)
			Contains(t, home.Fail("search", "cello"), c.cause)
			after, err := os.ReadFile(path)
			Must(t, err)
			Equal(t, string(after) == string(before), true)
		})
	}
}
