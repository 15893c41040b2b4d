// Package harness runs hamr as a real process for tests, and scripts an
// upstream for it.
package harness

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hamr/internal/cli"
	"hamr/internal/hub/hubtest"
)

const asHamr = "RUN_AS_HAMR"

// Main is the TestMain of a package that uses the harness. The test binary
// doubles as hamr, so the race detector and the test cache cover it too.
func Main(m *testing.M) {
	if os.Getenv(asHamr) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// Home is a place to run hamr in, with settings and data of its own.
type Home struct {
	t        testing.TB
	Dir      string // the working directory, and the parent of the two below
	DataDir  string
	Database string // PostgreSQL's URL; empty for SQLite
	Config   string
	Env      []string
	Prepare  func(*exec.Cmd) // if not nil, changes how each command is run
}

// NewHome returns a home in which hamr recalls by keyword.
func NewHome(t testing.TB) *Home {
	dir := t.TempDir()
	h := &Home{t: t, Dir: dir, DataDir: filepath.Join(dir, "data", "hamr"), Config: filepath.Join(dir, "config")}
	h.Env = []string{"HAMR_EMBEDDER=none", "XDG_DATA_HOME=" + filepath.Dir(h.DataDir), "XDG_CONFIG_HOME=" + h.Config, "TZ=UTC"}
	if os.Getenv(storeVariable) == "postgres" {
		return h.OnPostgres()
	}
	return h
}

var download sync.Mutex

// WithEmbedder makes hamr use its default embedder, downloading it if need be.
func (h *Home) WithEmbedder() *Home { return h.WithModel(hubtest.MiniLM, "HAMR_EMBEDDER=") }

// WithModel downloads one of hubtest's models if need be, and sets variables.
func (h *Home) WithModel(fetch func(testing.TB) fs.FS, env ...string) *Home {
	download.Lock()
	defer download.Unlock()
	fetch(h.t)
	return h.With(env...)
}

// With sets variables.
func (h *Home) With(env ...string) *Home {
	h.Env = append(h.Env, env...)
	return h
}

// Write creates a file, and returns its path.
func (h *Home) Write(name, content string) string {
	path := filepath.Join(h.Dir, name)
	Must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(h.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// The developer's own settings must not reach a test.
var inherited = regexp.MustCompile(`^(HAMR_|AWS_|PROXY_|OLLAMA_BASE_URL|MEMORY_STORAGE_PATH|EMBEDDING_MODEL|SEARCH_TOP_K|SIMILARITY_THRESHOLD)`)

func (h *Home) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	Must(h.t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir = h.Dir
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), inherited.MatchString), h.Env, []string{asHamr + "=1", "GORACE=atexit_sleep_ms=0"})
	if h.Prepare != nil {
		h.Prepare(cmd)
	}
	return cmd
}

// Run runs a command that must succeed, and returns its standard output.
func (h *Home) Run(args ...string) string {
	h.t.Helper()
	cmd := h.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("hamr %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// Fail runs a command that must fail, and returns all that it printed.
func (h *Home) Fail(args ...string) string {
	h.t.Helper()
	p := h.spawn(args...)
	Eventually(h.t, "hamr to stop", p.exited)
	if code := p.cmd.ProcessState.ExitCode(); code != 1 {
		h.t.Fatalf("hamr %q: exit code %d\n%s", args, code, p.Log())
	}
	return p.Log()
}

// Server is a running "hamr serve".
type Server struct {
	Client
	cmd  *exec.Cmd
	done chan struct{}
	mu   sync.Mutex
	log  bytes.Buffer
}

// Serve starts a server on a free port, in front of the upstream.
func (h *Home) Serve(upstream string, args ...string) *Server {
	h.t.Helper()
	return h.Start(append([]string{"--listen", "127.0.0.1:0", "--upstream", upstream}, args...)...)
}

var banner = regexp.MustCompile(`(?s)(?:Ollama clients +|"ollama_clients":")([^\s"]+).*embedder[ "].*\n`)

// Start runs "hamr serve" with just these arguments, and waits for its banner.
func (h *Home) Start(args ...string) *Server {
	h.t.Helper()
	s := h.spawn(append([]string{"serve"}, args...)...)
	Eventually(h.t, "the banner", func() bool { return banner.MatchString(s.Log()) || s.exited() })
	if s.exited() {
		h.t.Fatalf("hamr did not start:\n%s", s.Log())
	}
	s.URL = banner.FindStringSubmatch(s.Log())[1]
	return s
}

func (h *Home) spawn(args ...string) *Server { return h.watch(h.command(args...)) }

// watch starts a process, keeps what it prints, and kills it when the test ends.
func (h *Home) watch(cmd *exec.Cmd) *Server {
	s := &Server{Client: Client{T: h.t}, cmd: cmd, done: make(chan struct{})}
	s.cmd.Stdout, s.cmd.Stderr = s, s
	Must(h.t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.done)
	}()
	h.t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			h.t.Errorf("hamr crashed or raced:\n%s", log)
		} else if h.t.Failed() {
			h.t.Logf("hamr's log:\n%s", log)
		}
	})
	return s
}

func (s *Server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

// Log returns what the server has printed.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *Server) exited() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Pid is the server's process id.
func (s *Server) Pid() int { return s.cmd.Process.Pid }

// Kill is kill -9.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill()
	<-s.done
}

// Signal sends one, and does not wait.
func (s *Server) Signal(signal os.Signal) { Must(s.T, s.cmd.Process.Signal(signal)) }

// Exit waits for the server to end, and returns its exit code, or -1 if a signal ended it.
func (s *Server) Exit() int {
	s.T.Helper()
	Eventually(s.T, "hamr to stop", s.exited)
	return s.cmd.ProcessState.ExitCode()
}

// Stop is Ctrl-C, which must end the server cleanly.
func (s *Server) Stop() {
	s.T.Helper()
	if s.Signal(os.Interrupt); s.Exit() != 0 {
		s.T.Fatalf("hamr stopped with %v", s.cmd.ProcessState)
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition. Its limit catches a hang, and says nothing about speed.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Contains fails unless text has every one of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %.2000q", part, text)
		}
	}
}

// Lacks fails if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in %.2000q", part, text)
		}
	}
}

// Equal fails unless got is want.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.2000s\nwant %.2000s", JSON(got), JSON(want))
	}
}
