package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "hamr/test/harness"
)

func metric(s *Server, series string) string {
	_, rest, _ := strings.Cut(s.Get("/hamr/metrics").Body, "\nhamr_"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func TestMetricsCountTurnsAndNameNobody(t *testing.T) {
	t.Parallel()
	s := NewHome(t).Serve(NewUpstream(t).URL)
	odile := s.At("/u/odile/s/orchestra")
	odile.Tell("I play the cello.")
	Contains(t, odile.Given("Which cello do I play?"), "cello")
	odile.With("X-Hamr-Memory", "off").Chat("Hello")
	odile.With("X-Hamr-Task", "title").Chat("Name this chat")
	for series, want := range map[string]string{
		`injections_total`: "1", `turns_total{outcome="complete"}`: "1", `stage_seconds_count{stage="commit"}`: "3", `stage_seconds_count{stage="rank"}`: "1",
		`recalls_skipped_total{reason="withheld"}`: "1", `recalls_skipped_total{reason="side_task_or_command"}`: "1", `recalls_skipped_total{reason="failed"}`: "0",
		`turns_late_total`: "0", `turns_queued`: "0", `jobs_queued{work="embed"}`: "0", `cache_scopes`: "1", `database_up`: "1",
	} {
		Eventually(t, series, func() bool { return metric(s, series) == want })
	}
	Lacks(t, s.Get("/hamr/metrics").Body, "odile", "orchestra", "cello")

	stranger := s.With("X-Forwarded-For", "192.0.2.1")
	Equal(t, stranger.Do("GET", "/hamr/metrics", "").Status, http.StatusUnauthorized)
	Equal(t, stranger.Get("/hamr/health").Body+stranger.Get("/hamr/ready").Body, "ok\nok\n")
}

func TestScopesLargerThanTheCacheStillWork(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	s := home.Serve(NewUpstream(t).URL, "--cache-size", "1kB")
	for n := range 5 {
		s.As(t, fmt.Sprint("user", n)).Chat(fmt.Sprintf("My cello is number %d.", 7000+n))
	}
	for n := range 5 {
		user := s.As(t, fmt.Sprint("user", n))
		Contains(t, user.Given("Which number is my cello?"), fmt.Sprint(7000+n))
	}
	Eventually(t, "the cache to shrink", func() bool { return metric(s, "cache_scopes") == "1" })
	Contains(t, home.Fail("serve", "--cache-size", "512"), "--cache-size", "512MB")
}

func TestEveryLineOfAJSONLogIsARecord(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).With("SEARCH_TOP_K=3", "HAMR_LOG_FORMAT=json")
	s := home.Serve(up.URL)
	s.With("Origin", "https://example.org").Do("GET", "/hamr/v1/status", "")
	failure := home.Fail("serve", "--listen", strings.TrimPrefix(s.URL, "http://"), "--upstream", up.URL)
	s.Stop()
	var messages string
	for line := range strings.Lines(s.Log() + failure) {
		Equal(t, gjson.Valid(line), true)
		messages += gjson.Get(line, "[level,msg,embedder]").Raw
	}
	Contains(t, messages, `["INFO","using SEARCH_TOP_K`, `"none: recall is by keyword only"]`, `["WARN","refused a request`, `["ERROR","hamr has stopped"]`)
}

// stalledChat opens a chat whose reply ends once the result is called, which returns its rest.
func stalledChat(t *testing.T, up *Upstream, s *Server) (finish func() string) {
	release := make(chan struct{})
	up.Does(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, `{"message":{"role":"assistant","content":"Begun"},"done":false}`)
		w.(http.Flusher).Flush()
		select {
		case <-release:
			fmt.Fprintln(w, `{"message":{"role":"assistant","content":" and ended."},"done":true}`)
		case <-r.Context().Done():
		}
	})
	reply, err := s.Open("POST", "/api/chat", strings.NewReader(JSON(M{"model": "m", "messages": Messages("Tell me about the cello.")})))
	Must(t, err)
	t.Cleanup(func() { reply.Body.Close() })
	_, err = reply.Body.Read(make([]byte, 1))
	Must(t, err)
	return func() string {
		close(release)
		rest, _ := io.ReadAll(reply.Body)
		return string(rest)
	}
}

func TestShutdown(t *testing.T) {
	begin := func(t *testing.T, args ...string) (s *Server, finish, transcript func() string) {
		t.Parallel()
		up, home := NewUpstream(t), NewHome(t)
		s = home.Serve(up.URL, args...)
		return s, stalledChat(t, up, s), func() string { return home.Serve(up.URL).Transcript() }
	}
	t.Run("lets a stream finish", func(t *testing.T) {
		s, finish, transcript := begin(t, "--shutdown-patience", "1h")
		s.Signal(os.Interrupt)
		Eventually(t, "the notice", func() bool { return strings.Contains(s.Log(), "a second signal") })
		Contains(t, finish(), `"done":true`)
		Equal(t, s.Exit(), 0)
		Equal(t, transcript(), "Tell me about the cello.; Begun and ended.")
	})
	t.Run("stores what it has when its patience ends", func(t *testing.T) {
		s, _, transcript := begin(t, "--shutdown-patience", "10ms")
		s.Stop()
		Equal(t, transcript(), "Tell me about the cello.; Begun")
	})
	t.Run("fails readiness first, and obeys a second signal", func(t *testing.T) {
		s, _, _ := begin(t, "--shutdown-delay", "1h")
		s.Signal(os.Interrupt)
		Eventually(t, "readiness to fail", func() bool { return s.Do("GET", "/hamr/ready", "").Status == http.StatusServiceUnavailable })
		s.Get("/hamr/health")
		s.Get("/hamr/v1/status")
		s.Signal(os.Interrupt)
		Equal(t, s.Exit(), -1)
	})
}

func TestTurnsWaitInOrderWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	s.At("/u/ann").Post("/hamr/v1/identities", `{"name":"annie"}`)
	db := home.DB()
	execute(t, db, "ALTER TABLE users RENAME TO gone")
	Eventually(t, "the outage", func() bool { return metric(s, "database_up") == "0" })
	s.Get("/hamr/ready")

	var chat []string
	for n := range 8 {
		chat = append(chat, fmt.Sprint("Turn ", n))
		Contains(t, s.At("/u/annie").Chat(chat...).Body, `"done":true`)
		chat = append(chat, "Noted.")
	}
	for _, series := range []string{"turns_late_total", "turns_queued", `recalls_skipped_total{reason="database_down"}`} {
		Equal(t, metric(s, series), "8")
	}
	s.Signal(os.Interrupt)
	Eventually(t, "the wait for the turns", func() bool { return strings.Contains(s.Log(), "a second signal") })
	execute(t, db, "ALTER TABLE gone RENAME TO users")
	Equal(t, s.Exit(), 0)
	Equal(t, home.Serve(up.URL).At("/u/ann").Transcript(), strings.Join(chat, "; "))
}

func TestAForgetOnOneReplicaReachesAnOpenReceiptOnAnother(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	a, b := home.Serve(up.URL), home.Serve(up.URL)
	b.Tell("I play the cello.")
	stalledChat(t, up, a)
	receipt := "/hamr/v1/receipts/" + a.Get("/hamr/v1/receipts").Get("receipts.0.id").Str
	Contains(t, a.Get(receipt).Body, "I play the cello.")
	b.Do("DELETE", "/hamr/v1/memories/"+b.Stored()[0].Get("id").Str, "")
	Lacks(t, a.Get(receipt).Body, "I play the cello.")
}

func TestTwoReplicasAskTheMemoryModelOnce(t *testing.T) {
	m, home := newScribe(t), NewHome(t)
	first := home.Serve(m.URL)
	for n := range 6 {
		first.Tell(fmt.Sprintf("The boiler at Quayside leaks, and my ticket is TK-%d.", 48210+n))
	}
	first.Settled()
	first.Stop()
	m.scripts["TK-4821"] = func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond) // for the other to come to the same episode
		answering(JSON(M{"summary": "The boiler at Quayside leaks."}))(w, r)
	}
	args := []string{"--memory-model", "m", "--idle", "1s"}
	s, _ := home.Serve(m.URL, args...), home.Serve(m.URL, args...)
	Eventually(t, "the refinements", func() bool { return s.Status("memory_model.pending").Int() == 0 })
	m.mu.Lock()
	defer m.mu.Unlock()
	asked := map[string]int{}
	for _, call := range m.calls {
		if strings.Contains(call.Body, "TK-4821") {
			asked[call.Body]++
			Equal(t, asked[call.Body], 1)
		}
	}
	Equal(t, len(asked) >= 6, true)
}
