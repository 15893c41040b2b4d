package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hamr/internal/disk"
	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

// patient is a home that the doctor sees, with an upstream that answers as Ollama.
type patient struct {
	*Home
	t      *testing.T
	up     *Upstream
	listen string
}

func newPatient(t *testing.T) *patient {
	t.Parallel()
	p := &patient{NewHome(t).With("OLLAMA_HOST=", "GODEBUG="), t, NewUpstream(t), "127.0.0.1:0"}
	p.loads(4096)
	return p
}

func (p *patient) loads(window int) {
	p.up.Tells("/api/ps", JSON(M{"models": []M{
		{"name": "m", "context_length": window},
		{"name": "all-minilm", "context_length": 256, "details": M{"family": "bert"}},
	}}))
}

func (p *patient) serve(args ...string) *Server {
	s := p.Serve(p.up.URL, args...)
	p.listen = strings.TrimPrefix(s.URL, "http://")
	return s
}

// stop ends a server, whose port another test may then get.
func (p *patient) stop(s *Server) {
	s.Stop()
	p.listen = "127.0.0.1:0"
}

func (p *patient) doctor(args ...string) []string {
	return append([]string{"doctor", "--listen", p.listen, "--upstream", p.up.URL, "--timeout", "2m"}, args...)
}

// well and ill run the doctor, who must find no problem or some, and return the findings with single spaces.
func (p *patient) well(args ...string) string {
	p.t.Helper()
	return strings.Join(strings.Fields(p.Run(p.doctor(args...)...)), " ")
}

func (p *patient) ill(args ...string) string {
	p.t.Helper()
	return strings.Join(strings.Fields(p.Fail(p.doctor(args...)...)), " ")
}

// files describes everything in the home, to show that nothing has changed.
func (p *patient) files() (all string) {
	Must(p.t, filepath.WalkDir(p.Dir, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil {
			content, _ := os.ReadFile(path) // a folder has none
			all += fmt.Sprintf("%s %s %s %x\n", path[len(p.Dir):], info.Mode(), info.ModTime(), sha256.Sum256(content))
		}
		return err
	}))
	return all
}

func (p *patient) exec(statement string) {
	db := p.DB()
	_, err := db.Exec(statement)
	Must(p.t, err)
	Must(p.t, db.Close())
}

func standIn(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s
}

func TestDoctorOnAFreshInstall(t *testing.T) {
	p := newPatient(t)
	p.With("HAMR_EMBEDDER=", "XDG_CACHE_HOME="+filepath.Join(p.Dir, "cache"), "HF_HUB_CACHE="+filepath.Join(p.Dir, "hub"), "HF_HUB_OFFLINE=", "TRANSFORMERS_OFFLINE=")
	before := p.files()
	Contains(t, p.well(), "is free: hamr is not running fix: hamr serve", "ok upstream Ollama answers at "+p.up.URL, "ok window m is loaded with 4096 tokens",
		"note embedder all-MiniLM-L6-v2 is not downloaded yet (91 MB)", "ok database none yet", "free for the models",
		"note clients no chat has come through yet fix: point your client at", "No problem found.")
	out := gjson.Parse(p.Run(p.doctor("--json")...))
	Equal(t, out.Get("problems").Raw, "0")
	Equal(t, out.Get(`findings.#(check=="clients").level`).Str, "note")
	for _, f := range out.Get("findings").Array() {
		Equal(t, f.Get("fix").Exists(), f.Get("level").Str != "ok")
	}
	Equal(t, p.files(), before)
	Contains(t, p.well(), "none yet") // nor has it made tables in PostgreSQL
	p.With("HF_HUB_OFFLINE=1")
	Contains(t, p.ill(), "problem embedder there is no intact copy", "fix: unset HF_HUB_OFFLINE", "1 problem found.")
}

func TestDoctorAtThePort(t *testing.T) {
	p := newPatient(t)
	ollama := NewUpstream(t)
	ollama.Tells("/api/ps", `{"models": []}`)
	other := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "")
		http.NotFound(w, r)
	})
	p.With("HAMR_KEY=hamr_for_no_other_program")
	Contains(t, p.ill("--listen", ollama.Listener.Addr().String()), "problem port Ollama has hamr's address", "OLLAMA_HOST", "ok upstream")
	Contains(t, p.ill("--listen", other.Listener.Addr().String()), "problem port another program has", "hamr serve --listen")

	p.With("HAMR_KEY=")
	s := p.serve("--lock")
	Contains(t, p.well(), "note port hamr answers at "+s.URL+", but tells only an administrator", "HAMR_KEY", "ok database")
	p.With("HAMR_KEY=" + p.Key("ann"))
	Contains(t, p.well(), "tells only an administrator")
	Lacks(t, s.Keyed(p.Key("bob")).Get("/hamr/v1/status?survey=true").Body, "survey", "kernels")
	p.With("HAMR_KEY=" + p.Key("--admin"))
	Contains(t, p.well(), "ok port hamr v", "answers at "+s.URL+", on this data")
	Contains(t, p.ill("--listen", "127.0.0.1:0", "--upstream", s.URL), "is a hamr, not a model server")
	if p.Database == "" {
		Contains(t, p.well("--listen", "127.0.0.1:0"), "a hamr serves this data at another address")
	}
}

func TestDoctorChecksWhatTheServerUses(t *testing.T) {
	p := newPatient(t)
	p.OnSQLite()
	theirs, data := NewUpstream(t), filepath.Join(p.Dir, "other data")
	theirs.Tells("/props", `{"model_alias": "tiny", "default_generation_settings": {"n_ctx": 4096}}`)
	p.serve("--upstream", theirs.URL, "--data-dir", data, "--budget", "2000").Chat("I play the cello.")
	out := p.well("--embedder", "upstream:absent")
	Contains(t, out, "HAMR_DATA_DIR='"+data+"'", "HAMR_UPSTREAM="+theirs.URL, "HAMR_EMBEDDER=none", "llama.cpp answers at "+theirs.URL,
		"tiny is loaded with 4096 tokens, so memory gets at most 1024 of its 2000 fix: restart llama-server with --ctx-size 8192",
		filepath.Join(data, "hamr.db")+" is intact", "a Go program: 1 chat through memory")
	Lacks(t, out, "on this data", "none yet")
	Equal(t, p.up.Probes.Load(), 0)
}

func TestDoctorAtTheUpstream(t *testing.T) {
	p := newPatient(t)
	Lacks(t, p.well(), "all-minilm", "note window")
	Contains(t, p.well("--context", "8192"), "note window m is loaded with 4096 tokens, but --context says 8192")
	Contains(t, p.well("--context", "2048"), "note window --context says 2048 tokens, so memory gets at most 512")
	p.loads(2048)
	Contains(t, p.well(), "so memory gets at most 512 of its 1000 fix: restart Ollama with OLLAMA_CONTEXT_LENGTH=8192")
	p.up.Tells("/api/ps", `{"models": [{"name": "a\u001b[2J\nb", "context_length": 8192}]}`)
	Contains(t, p.Run(p.doctor()...), "a [2J b is loaded")
	p.up.Tells("/api/tags", `{"models": []}`)
	Contains(t, p.well(), "has no model fix: ollama pull")

	const key = "the-right-key"
	locked := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+key:
			http.Error(w, JSON(M{"error": "wrong: " + r.Header.Get("Authorization")}), http.StatusUnauthorized)
		case r.URL.Path == "/openai/v1/models":
			fmt.Fprint(w, `{"data": [{"id": "m"}]}`)
		default:
			http.NotFound(w, r)
		}
	}).URL + "/openai"
	Contains(t, p.well("--upstream", locked), "needs a key", "HAMR_UPSTREAM_KEY")
	Contains(t, p.well("--upstream", locked, "--upstream-key", key), "an OpenAI-compatible server answers", "does not tell its window", "--context 8192")
	out := p.ill("--upstream", locked, "--upstream-key", "the-wrong-key", "--embedder", "upstream:e")
	Contains(t, out, "refuses hamr's key", "problem embedder")
	Lacks(t, out, "the-wrong-key")

	gone := standIn(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	out = p.ill("--upstream", strings.Replace(gone.URL, "://", "://ann:hunter2@", 1))
	Contains(t, out, "problem upstream cannot reach the upstream", `fix: start it, for example with "ollama serve"`, "ok database", "1 problem found.")
	Lacks(t, out, "hunter2")
}

func TestDoctorGivesUpOnASilentCheck(t *testing.T) {
	p := newPatient(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer silent.Close()
	Contains(t, p.well("--upstream", "http://"+silent.Addr().String(), "--timeout", "1s"), "note upstream the check did not finish within 1s fix: hamr doctor --timeout 10s", "kernels")
}

func TestDoctorReadsOllamaHost(t *testing.T) {
	p := newPatient(t)
	p.serve()
	_, port, _ := net.SplitHostPort(p.listen)
	for _, value := range []string{p.listen, ":" + port, `"http://localhost:` + port + `/"`, "0.0.0.0:" + port} {
		p.With("OLLAMA_HOST=" + value)
		Contains(t, p.ill(), "problem OLLAMA_HOST it names hamr's address", "1 problem found.")
	}
	p.With("OLLAMA_HOST=" + p.up.URL)
	Contains(t, p.well(), "ok OLLAMA_HOST it names the upstream")
	moved := NewUpstream(t)
	p.With("OLLAMA_HOST=" + strings.Replace(moved.URL, "http://127.0.0.1", "0.0.0.0", 1))
	Contains(t, p.well(), "note OLLAMA_HOST it puts Ollama at", "hamr serve --upstream "+moved.URL)
}

func TestDoctorReportsBadSettingsAndGoesOn(t *testing.T) {
	p := newPatient(t)
	p.Write("config/hamr.env", "HAMR_BUDGET=lots\nHAMR_BUGDET=500\n")
	out := p.ill("--upstream", "ftp://ann:hunter2@127.0.0.1:port?key=sesame")
	Contains(t, out, "HAMR_BUDGET=lots from", "fix: want a whole number", "ignoring HAMR_BUGDET", `--upstream "ftp://`, "note port", "ok database", "2 problems found.")
	Lacks(t, out, "hunter2", "sesame")
	p.Write("config/hamr.env", "")
	Contains(t, p.ill("--context", "wide"), `--context "wide"`, "ok upstream", "ok database", "1 problem found.")
	Contains(t, p.ill("--tls-cert", "absent.pem"), "TLS needs both")
	Contains(t, p.WithoutPostgres().Fail(p.doctor("--data-dir", p.Write("a file", ""))...), "is not a folder")
}

func TestDoctorTriesTheModels(t *testing.T) {
	p := newPatient(t)
	p.WithEmbedder().WithModel(hubtest.Reranker)
	Contains(t, p.well("--reranker", hub.Reranker.Repo), "ok embedder all-MiniLM-L6-v2 matches its checksums, loads and embeds", "matches its checksums, loads and scores")
	Contains(t, p.ill("--embedder", filepath.Dir(p.Write("empty/config.json", "{}"))), "problem embedder", "choose another --embedder")
	s := p.serve()
	Contains(t, p.well(), "ok embedder all-MiniLM-L6-v2 is loaded in the server, and embeds")
	p.stop(s)

	p.up.Does(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": [{"index": 0, "embedding": [1, 0]}]}`)
	})
	Contains(t, p.well("--embedder", "upstream:e"), "ok embedder upstream:e embeds")
	p.up.Does(http.NotFound)
	Contains(t, p.ill("--embedder", "upstream:e"), "ollama pull e")

	damaged := p.Write(filepath.Join("cache/hamr/models", hub.MiniLM.Repo, hub.MiniLM.Revision, "config.json"), strings.Repeat(" ", 612))
	p.With("XDG_CACHE_HOME="+filepath.Join(p.Dir, "cache"), "HF_HUB_CACHE="+p.Dir, "HF_HUB_OFFLINE=", "TRANSFORMERS_OFFLINE=")
	Contains(t, p.ill(), "problem embedder "+damaged+" fails its checksum")
}

func TestDoctorNamesForcedKernels(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the names are those of amd64")
	}
	p := newPatient(t)
	p.With("GODEBUG=cpu.avx2=off")
	Contains(t, p.well(), "note kernels go: the portable kernels", "fix: take cpu.avx2=off out of GODEBUG")
}

func TestDoctorLeavesTheDatabaseAsItIs(t *testing.T) {
	p := newPatient(t)
	p.OnSQLite()
	unchanged := func(want ...string) {
		t.Helper()
		before := p.files()
		Contains(t, p.well(), want...)
		Equal(t, p.files(), before)
	}
	s := p.serve()
	s.Chat("I play the cello.")
	p.stop(s)
	unchanged("hamr.db is intact", "1 chat through memory")

	s = p.Serve(p.up.URL)
	s.Chat("I live in Tartu.")
	s.Kill()
	unchanged("hamr.db is intact", "2 chats through memory") // the second is only in the log
	Must(t, os.Remove(filepath.Join(p.DataDir, "hamr.db-shm")))
	unchanged("was not checked", "hamr status --data-dir")
	p.Run("status")

	p.exec(`INSERT INTO jobs (scope, kind, subject, queued) SELECT scope, value, 1, 0 FROM scopes, json_each('["scrub", "consolidate"]'); PRAGMA user_version = 9`)
	Must(t, os.Chmod(p.DataDir, 0o755))
	Must(t, os.Chmod(filepath.Join(p.DataDir, "hamr.db"), 0o644))
	unchanged("format 9, which this hamr migrates", "not yet erased from the files", "waiting for a server", "other accounts have access", "chmod go=")
}

func TestDoctorFindsDamage(t *testing.T) {
	p := newPatient(t)
	p.OnSQLite()
	p.Run("remember", "I play the cello.")
	path, backups := filepath.Join(p.DataDir, "hamr.db"), filepath.Join(p.Dir, "backups")
	p.Run("backup", backups)
	whole, err := os.ReadFile(path)
	Must(t, err)
	const restore = "hamr restore --data-dir"
	for _, c := range []struct {
		harm func()
		want []string
	}{
		{func() { p.exec(`PRAGMA user_version = 1000`) }, []string{"a newer hamr wrote it", "fix: upgrade hamr"}},
		{func() { p.exec(`PRAGMA application_id = 7`) }, []string{"another program's database", "fix: choose another --data-dir"}},
		{func() { p.exec(`INSERT INTO conversations (scope, id) VALUES (999, 1)`) }, []string{"refer to others that are missing", restore}},
		{func() { // only the thorough check compares an index with its table
			p.exec(`PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE INDEX memories_expiring ON memories (expires)' WHERE name = 'memories_expiring'`)
		}, []string{"memories_expiring", restore}},
		{func() { Must(t, os.Truncate(path, 0)) }, []string{"the file is empty", restore}},
		{func() { Must(t, os.Truncate(path, int64(len(whole)/2))) }, []string{"the database is damaged", restore}},
	} {
		Must(t, os.WriteFile(path, whole, 0o600))
		c.harm()
		before := p.files()
		out := p.ill()
		Contains(t, out, append(c.want, "problem database", "ok upstream")...)
		Lacks(t, out, "cello", "no chat has come")
		Equal(t, p.files(), before)
	}
	p.Run("restore", "--yes", "--data-dir", p.DataDir, backups)
	Contains(t, p.well(), "hamr.db is intact")
}

func TestDoctorWantsRoomForCopies(t *testing.T) {
	p := newPatient(t)
	p.OnSQLite()
	p.Run("remember", "I play the cello.")
	free, err := disk.Free(p.DataDir)
	Must(t, err)
	if runtime.GOOS != "linux" || os.Truncate(filepath.Join(p.DataDir, "hamr.db"), free&^4095) != nil {
		t.Skip("it takes a sparse file as large as the free space")
	}
	Contains(t, p.ill(), "problem disk", "forgetting, migrating, backups and restores need up to", "of room there")
}

func TestDoctorOnPostgres(t *testing.T) {
	p := newPatient(t)
	p.OnPostgres()
	s := p.serve()
	s.Chat("I play the cello.")
	Contains(t, p.well(), "on this data", "ok database postgres://", "answers, format", "1 chat through memory")
	p.stop(s)
	p.exec(`UPDATE hamr_format SET version = 1000`)
	Contains(t, p.ill(), "a newer hamr wrote it", "fix: upgrade hamr")
}

func TestDoctorWithoutPostgres(t *testing.T) {
	p := newPatient(t)
	notOne := standIn(t, http.NotFound)
	out := p.ill("--database", "postgres://ann:hunter2@"+notOne.Listener.Addr().String()+"/memory?sslmode=disable&connect_timeout=1")
	Contains(t, out, "problem database postgres://ann@", "PostgreSQL cannot be reached", "fix: start it")
	Lacks(t, out, "hunter2")
}

func TestDoctorNamesClients(t *testing.T) {
	p := newPatient(t)
	s := p.serve()
	as := func(user, agent string) Client { return s.As(t, user).With("User-Agent", agent) }
	chat := func(c Client, fields M) {
		fields["stream"] = false
		c.Post("/api/chat", JSON(fields))
	}
	ollama := "ollama/0.24.0 (amd64 linux) Go/go1.26"
	reply := as("ann", ollama).Chat("I play the cello.")
	Equal(t, s.As(t, "ann").Receipt(reply.Header).Get("client").Str, "the ollama command")
	as("bob", ollama).Chat("I live in Tartu.")
	as("bob", ollama).Chat("hamr: help")
	chat(as("bob", ollama), M{"model": "big:cloud", "messages": Messages("Where do I live?")})
	chat(as("cy", "OpenAI/Python 2.0"), M{"model": "m", "messages": Messages("Hello"), "options": M{"num_ctx": 2048}})
	as("cy", "curl/8.0").Post("/api/chat", "cello")
	chat(as("cy", "curl/8.0"), M{"model": "m", "messages": []M{Said("system", "[hamr read: cello] [hamr space: a/b]"), Said("user", "Hello")}})
	as("dee", "Whisperer/1.0 (of Dee Smith)").Chat("Hello")
	webUI := s.With("User-Agent", "Python/3.11 aiohttp/3.11").With("X-OpenWebUI-Chat-Id", "1")
	webUI.Chat("I keep bees.")
	webUI.Chat("### Task:\nGenerate a title.\n<chat_history>bees</chat_history>")
	p.up.Does(func(http.ResponseWriter, *http.Request) {})
	as("eve", "node-fetch").Post("/v1/completions", `{"prompt": "cello"}`)

	fromReceipts := []string{
		"ok clients the ollama command: 2 chats through memory, 1 for chat commands (2 users, last on ",
		"the ollama command went without memory in 1 request for a cloud model", "--cloud",
		"OpenAI's SDK last chatted in a window of 2048 tokens", "curl went without memory in 1 request with a body that hamr could not read",
		"curl went without memory in 1 request with a bad [hamr space: NAME]", "an unknown client: 1 chat",
		"Open WebUI: 1 chat through memory, 1 for side tasks", "fix: start Open WebUI with ENABLE_FORWARD_USER_INFO_HEADERS=true",
	}
	out := p.well()
	Contains(t, out, append(fromReceipts, "a Node.js program went without memory in 1 request as raw completions", "[hamr read: @NAME] was passed over")...)
	Lacks(t, out, "cello", "Tartu", "bees", "no chat has come")
	Equal(t, strings.Count(out, "does not say who is chatting")+strings.Count(out, "raw completions"), 2)
	p.stop(s)
	Contains(t, p.well(), fromReceipts...)
	p.Erased("Whisperer", "Smith")
}
