//go:build live && unix

package live

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

const repository = "../.."

// reader follows README.md in an empty home, with a port and models of its own.
type reader struct {
	t       *testing.T
	home    *Home
	env     []string
	address string // in place of 127.0.0.1:11435
	hamr    Client
	ollama  string   // the real one's URL
	said    []string // to models, so far
	prompts sync.Map // what reached Ollama as a user's message
	answer  string   // the last model's
}

const (
	program   = `(?:go run \./cmd/hamr|(?:\./)?hamr)`
	arguments = `((?: +(?:"[^"$\x60]*"|[\w=.,:?@-]+))*)` // none is a path elsewhere, and the shell expands none
)

// steps say how each kind of line is run, and what it must bring about. The first that matches counts.
// A line that none matches fails the test: it might change the machine, as "hamr service install" would.
var steps = []struct {
	pattern string
	run     func(r *reader, line string, parts []string)
}{
	{`go test \./\.\.\.`, func(*reader, string, []string) {}}, // CI runs it, and it would take minutes here
	{`(?:CGO_ENABLED=0 )?go (?:install|build) \./cmd/hamr`, (*reader).succeed},
	{program + ` serve`, (*reader).serve},
	{`OLLAMA_HOST=127\.0\.0\.1:11435 ollama run (\S+) "([^"$\x60]+)"`, (*reader).chat},
	{program + ` search` + arguments, (*reader).search},
	{program + ` (?:doctor|version|status|health|facts|timeline|receipts|graph|remember|export|--help)` + arguments, (*reader).prints},
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func TestTheReadmeWorks(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(repository, "README.md"))
	Must(t, err)
	r := newReader(t)
	var shown []string
	for _, block := range fence.FindAllStringSubmatch(string(readme), -1) {
		switch language, body := block[1], block[2]; language {
		case "sh":
			for line := range strings.Lines(body) {
				r.follow(line)
			}
		case "text":
			shown = append(shown, strings.TrimSpace(body))
		default:
			t.Fatalf("README.md has a block of %q; this test runs sh, and takes text for a prompt", language)
		}
	}

	if len(shown) == 0 {
		t.Error("README.md shows no prompt")
	}
	for _, prompt := range shown {
		if _, sent := r.prompts.Load(undated(prompt)); !sent {
			t.Errorf("no model got the prompt that README.md shows:\n%s", prompt)
			for got := range r.prompts.Range {
				t.Logf("one got:\n%s", got)
			}
		}
	}
	Contains(t, r.answer, "Alice", "Google")
	for _, link := range regexp.MustCompile(`<http://127\.0\.0\.1:11435(\S*)>`).FindAllStringSubmatch(string(readme), -1) {
		r.hamr.Get(link[1])
	}
}

var date = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

func undated(prompt string) string { return date.ReplaceAllString(prompt, time.DateOnly) }

func newReader(t *testing.T) *reader {
	r := &reader{t: t, home: NewHome(t), ollama: need(t, "HAMR_LIVE_OLLAMA")}
	target, err := url.Parse(r.ollama)
	Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	watched := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		for _, prompt := range gjson.GetManyBytes(body, "prompt", "messages.@reverse.0.content") {
			if prompt.Str != "" {
				r.prompts.Store(undated(prompt.Str), true)
			}
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, request)
	}))
	t.Cleanup(watched.Close)

	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	r.address = free.Addr().String()
	r.hamr = Client{T: t, URL: "http://" + r.address}
	Must(t, free.Close())

	// In a copy of the checkout, a build leaves nothing in the real one, and no .env there is read.
	sources := exec.Command("sh", "-c", `mkdir "$1" && tar -c --exclude node_modules --exclude testdata -f - go.mod go.sum cmd internal | tar -x -f - -C "$1"`, "sh", filepath.Join(r.home.Dir, "hamr"))
	sources.Dir = repository
	Must(t, sources.Run())

	// Only downloads are shared with the real home: Go's, and the embedder.
	hubtest.MiniLM(t)
	cache, err := os.UserCacheDir()
	Must(t, err)
	settings, err := exec.Command("go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS").Output()
	Must(t, err)
	for name, value := range gjson.ParseBytes(settings).Map() {
		r.env = append(r.env, name+"="+value.Str)
	}
	path := []string{filepath.Join(r.home.Dir, "go", "bin"), filepath.Join(gjson.GetBytes(settings, "GOROOT").Str, "bin"), filepath.Dir(need(t, "HAMR_LIVE_OLLAMA_BIN")), "/usr/bin", "/bin"}
	r.env = append(r.env, "HOME="+r.home.Dir, "XDG_CACHE_HOME="+cache, "PATH="+strings.Join(path, ":"), "HAMR_LISTEN="+r.address, "HAMR_UPSTREAM="+watched.URL)
	r.output("go telemetry off") // or a child of go's writes to the home while that is removed
	return r
}

var comment = regexp.MustCompile(`(^|\s)#[^"]*$`)

func (r *reader) follow(line string) {
	if line = strings.TrimSpace(comment.ReplaceAllString(line, "")); line == "" {
		return
	}
	for _, step := range steps {
		if parts := regexp.MustCompile("^" + step.pattern + "$").FindStringSubmatch(line); parts != nil {
			r.t.Log("$", line)
			step.run(r, line, parts[1:])
			return
		}
	}
	r.t.Fatalf("README.md has %q, and this test does not know how to run it; add it to steps", line)
}

func (r *reader) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", strings.ReplaceAll(line, "127.0.0.1:11435", r.address))
	cmd.Dir, cmd.Env = filepath.Join(r.home.Dir, "hamr"), r.env
	return cmd
}

// output runs a line that must succeed.
func (r *reader) output(line string) string {
	var stderr bytes.Buffer
	cmd := r.command(line)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s%s", line, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (r *reader) succeed(line string, _ []string) { r.output(line) }

func (r *reader) prints(line string, _ []string) {
	if r.output(line) == "" {
		r.t.Errorf("%s printed nothing", line)
	}
}

// serve leaves it running, as in a terminal of its own.
func (r *reader) serve(line string, _ []string) {
	log, err := os.Create(filepath.Join(r.t.TempDir(), "log"))
	Must(r.t, err)
	defer log.Close()
	cmd := r.command(line)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	Must(r.t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	r.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // "go run" has a child
		<-ended
	})
	for { // with no limit but the test's, since "go run" may have to build everything
		printed, _ := os.ReadFile(log.Name())
		if bytes.Contains(printed, []byte(r.hamr.URL+"/hamr/")) {
			return
		}
		select {
		case <-ended:
			printed, _ = os.ReadFile(log.Name())
			r.t.Fatalf("%s ended:\n%s", line, printed)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// chat has a small model stand in for the named one, at temperature 0. Only a question gets a whole reply:
// what the model says to a statement differs between processors, and may be recalled beside that statement.
func (r *reader) chat(line string, parts []string) {
	model, text, direct := "hamr-readme-"+parts[0], parts[1], Client{T: r.t, URL: r.ollama}
	tokens := 1
	if strings.HasSuffix(text, "?") {
		tokens = 30
	}
	direct.Post("/api/create", JSON(M{"model": model, "from": large, "stream": false, "parameters": M{"temperature": 0, "num_predict": tokens}}))
	r.t.Cleanup(func() { direct.Do("DELETE", "/api/delete", JSON(M{"model": model})) })
	r.answer = r.output(strings.Replace(line, "run "+parts[0], "run "+model, 1))
	if !strings.HasPrefix(text, "hamr:") {
		r.said = append(r.said, text)
		Contains(r.t, r.hamr.Transcript(), text+"; ")
	}
}

func (r *reader) search(line string, _ []string) {
	if out := r.output(line); len(r.said) == 0 || !strings.Contains(out, r.said[0]) {
		r.t.Errorf("%s did not find what the first model was told:\n%s", line, out)
	}
}
