package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hamr/internal/postgres/pgtest"
	. "hamr/test/harness"
)

// replicas starts servers at the same moment on an empty schema.
func replicas(t *testing.T, home *Home, up *Upstream, n int) []*Server {
	servers := make([]*Server, n)
	var starts sync.WaitGroup
	for i := range servers {
		starts.Go(func() { servers[i] = home.Serve(up.URL) })
	}
	if starts.Wait(); t.Failed() {
		t.FailNow()
	}
	return servers
}

func TestReplicasShareOneMemory(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnPostgres()
	servers := replicas(t, home, up, 4)
	for i := range 12 {
		word := fmt.Sprintf("Zor%cvik", 'a'+i)
		servers[i%4].Chat("My boat is moored at " + word + ".")
		Contains(t, servers[(i+1)%4].Block("Who is at "+word+"?"), "moored at "+word)
	}
	servers[0].Forget(M{"query": "Zorbvik"})
	for _, s := range servers {
		Lacks(t, s.Block("Who is at Zorbvik?")+everything(s.Client), "Zorbvik")
		Contains(t, s.Block("Who is at Zorcvik?"), "Zorcvik")
	}
	home.Erased("Zorbvik")
	Contains(t, home.Run("search", "Zorcvik"), "moored")
	Equal(t, len(home.Holds("Zorcvik")), 1)
	if _, err := os.Stat(home.DataDir); err == nil {
		t.Error("a data directory was made")
	}
}

func TestReplicasDoEachJobOnce(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnPostgres().WithEmbedder()
	servers := replicas(t, home, up, 2)
	var writers sync.WaitGroup
	for i, s := range servers {
		writers.Go(func() {
			for user := range 4 {
				s.As(t, fmt.Sprint("user", user)).Chat([]string{"I live in Tartu.", "My dog is called Biscuit."}[i])
			}
		})
	}
	writers.Wait()
	count := func(query string) string { return pgtest.Exec(t, home.Database, "SELECT count(*) FROM "+query)[0] }
	Eventually(t, "the jobs", func() bool { return count(`jobs WHERE kind IN ('embed', 'consolidate')`) == "0" })
	Equal(t, count(`changes WHERE kind = 'embedded'`), "16")
	Equal(t, count(`vectors`), "16")
	Equal(t, count(`memories WHERE kind = 'fact'`), "8")
	Equal(t, count(`memories WHERE kind = 'episode'`), "8")
}

// cutOff returns the URL of a relay to a database. It drops a connection when asked to, given what the server is saying.
func cutOff(t *testing.T, database string, drop func(answer []byte) bool) string {
	u, err := url.Parse(database)
	Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	address := u.Host
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client)
			server.Close()
		}()
		for buffer := make([]byte, 1<<16); err == nil; {
			var n int
			if n, err = server.Read(buffer); drop(buffer[:n]) {
				return
			}
			_, _ = client.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	u.Host = listener.Addr().String()
	return u.String()
}

func TestPostgresGoesAwayAndReturns(t *testing.T) {
	for name, fault := range map[string]string{"no answers": "", "no answer to a commit": "COMMIT\x00"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := NewHome(t).OnPostgres()
			var broken atomic.Bool
			s := home.Serve(NewUpstream(t).URL, "--database", cutOff(t, home.Database, func(answer []byte) bool {
				return broken.Load() && bytes.Contains(answer, []byte(fault))
			}))
			s.Tell("I play the cello.")
			broken.Store(true)
			Contains(t, s.Chat("I keep bees.").Body, `"done":true`)
			Eventually(t, "the warning", func() bool { return strings.Contains(s.Log(), "not stored yet") })
			Equal(t, len(home.Holds("bees")) > 0, fault != "")
			broken.Store(false)
			s.Stop() // gives the turn its last try
			Lacks(t, s.Log(), "lost")
			Equal(t, home.Serve(NewUpstream(t).URL).Transcript(), "I play the cello. | I keep bees.; Noted.")
		})
	}
}

func TestPostgresFaultsAreNamed(t *testing.T) {
	t.Parallel()
	server, role := pgtest.Server(t), pgtest.Name()
	const password = "hunter2"
	pgtest.Exec(t, server.String(), "CREATE ROLE "+role+" LOGIN PASSWORD '"+password+"'")
	t.Cleanup(func() { pgtest.Exec(t, server.String(), "DROP OWNED BY "+role+"; DROP ROLE "+role) })
	home := NewHome(t).OnPostgres()
	schema := pgtest.Exec(t, home.Database, "SELECT current_schema()")[0]
	as := func(password, host, database string) string {
		return fmt.Sprintf("postgres://%s:%s@%s/%s?search_path=%s", role, password, host, database, schema)
	}
	good := as(password, server.Host, "postgres")
	fails := func(database string, parts ...string) string {
		t.Helper()
		out := home.Fail("search", "cello", "--database", database)
		Contains(t, out, parts...)
		Lacks(t, out, password)
		return out
	}
	fails(as(password, "127.0.0.1:"+freePort(t), "postgres"), "cannot be reached", "refused", "start it")
	fails(as(password+"x", server.Host, "postgres"), "password authentication failed", "PGPASSWORD")
	fails(as(password, server.Host, "absent"), `CREATE DATABASE "absent"`)
	fails(as("12/"+password, server.Host, "postgres"), "%2F")
	fails(as(password+"%", server.Host, "postgres"), "%25")
	fails(good+"&sslmode=maybe&password="+password, "sslmode")
	fails("host=localhost password="+password, "postgres://")
	fails(good, "GRANT USAGE ON SCHEMA")
	pgtest.Exec(t, home.Database, "GRANT USAGE ON SCHEMA "+schema+" TO "+role)
	fails(good, "permission denied", "GRANT CREATE ON SCHEMA")
	pgtest.Exec(t, home.Database, "CREATE TABLE users ()")
	Contains(t, home.Fail("status"), "another program uses this schema")
	pgtest.Exec(t, home.Database, "DROP TABLE users")

	home.Run("remember", "I play the cello.")
	fails(good, "permission denied")
	pgtest.Exec(t, home.Database, "GRANT SELECT ON ALL TABLES IN SCHEMA "+schema+" TO "+role)
	_, fix, _ := strings.Cut(fails(good, "a privilege is missing"), "run: ")
	pgtest.Exec(t, home.Database, fix)
	s := home.Serve(NewUpstream(t).URL, "--database", good)
	Contains(t, s.Receipt(s.Chat("Which cello do I play?").Header).Get("block").Str, "I play the cello.")
	s.As(t, "ann").Tell("A new scope needs no further privilege.")
	Contains(t, s.Log(), "postgres://"+role+"@"+server.Host+"/postgres\n")
	Lacks(t, s.Log()+s.Get("/hamr/v1/status").Body, password)
}

func TestEvalIsTheSameOnPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t).String()
	sample, err := filepath.Abs("../../cases/sample.jsonl")
	Must(t, err)
	home := NewHome(t).WithEmbedder()
	args := []string{"eval", sample, "--json", "--histories", "1", "--cache", "vectors"}
	figures := func(more ...string) string {
		return regexp.MustCompile(`_ms": [\d.]+`).ReplaceAllString(home.Run(append(args, more...)...), `_ms": 0`)
	}
	want := figures()
	Equal(t, Reply{Body: want}.Get("hamr.all.in_block").Num > 50, true)
	Equal(t, figures("--database", server), want)
	Equal(t, len(pgtest.Exec(t, server, `SELECT FROM pg_namespace WHERE nspname LIKE 'hamr\_scratch%'`)), 0)
	Contains(t, home.Fail(append(args, "--database", "postgres://ann@127.0.0.1:"+freePort(t)+"/hamr")...), "cannot be reached")
}

func TestCopyThereAndBack(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	first, second, third := NewHome(t).WithoutPostgres(), NewHome(t).OnPostgres(), NewHome(t).WithoutPostgres()
	s := first.WithEmbedder().Serve(up.URL)
	s.Tell(life...)
	s.Chat("Which cello do I play?")
	s.Chat("My gate code is quillon.")
	s.Forget(M{"query": "quillon"})
	s.As(t, "ann").Tell("A nul \x00 and a one \x01 are kept.")
	first.Run("notes", "set", "game", "hp", "")
	first.Run("rules", "add", "ban", "as an AI")
	first.Run("keys", "create", "ann")
	Eventually(t, "the vectors", func() bool { return s.Status("pending").Int()+s.As(t, "ann").Status("pending").Int() == 0 })
	view := func(s *Server) string {
		return s.Settled() + s.As(t, "ann").Settled() + s.Get("/hamr/v1/receipts").Body + s.Get("/hamr/v1/rules").Body
	}
	want := view(s)
	Contains(t, want, `nul \u0000 and a one \u0001`)

	busy := second.Serve(up.URL)
	Contains(t, first.Fail("copy", first.DataDir, second.Database), "a server is using the target")
	busy.Stop()
	s.Stop()

	// A target that changes what it is sent is found out, and keeps nothing.
	key := pgtest.Exec(t, second.Database, `SELECT key FROM secret; CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.text = upper(NEW.text); RETURN NEW; END';
		CREATE TRIGGER spoil BEFORE INSERT ON rules FOR EACH ROW EXECUTE FUNCTION spoil()`)
	Contains(t, first.Fail("copy", first.DataDir, second.Database), "table rules", "checksum")
	Equal(t, JSON(pgtest.Exec(t, second.Database, `DROP TRIGGER spoil ON rules; SELECT key FROM secret; SELECT id FROM memories`)), JSON(key))

	there := first.Run("copy", first.DataDir, second.Database)
	Contains(t, there, "checksums match")
	Equal(t, first.Run("copy", second.Database, third.DataDir), there)
	Contains(t, first.Fail("copy", first.DataDir, second.Database), "has data already")
	Contains(t, first.Fail("copy", second.Database, first.DataDir), "has data already")
	Contains(t, first.Fail("copy", "absent", second.Database), "no memory here")
	Contains(t, first.Fail("copy", first.DataDir, third.DataDir), "postgres://")
	for _, home := range []*Home{second, third} {
		s := home.WithEmbedder().Serve(up.URL)
		Equal(t, view(s), want)
		Contains(t, s.Block("Which musical instrument is mine?"), "cello")
		// Only the same hash key knows a forgotten message again.
		s.Chat("My gate code is quillon.", "Noted.", "Thanks.")
		home.Erased("quillon")
		s.As(t, "bob").Tell("A new user gets a scope of his own.")
		Equal(t, s.As(t, "bob").Transcript(), "A new user gets a scope of his own.")
	}
}
