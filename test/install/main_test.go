//go:build install && linux

// Package install tests what scripts/release has put in dist/, and a build from source:
// each is installed outside the checkout as docs/install.md says, and does hamr's main job.
package install

import (
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"hamr/internal/hub"
	"hamr/internal/hub/hubtest"
	. "hamr/test/harness"
)

// programVariable has the command that runs an installed hamr, an argument a line.
const programVariable = "INSTALLED_HAMR"

// The harness starts the test binary as hamr, which here gives way to the installed one.
func TestMain(m *testing.M) {
	if lines := os.Getenv(programVariable); lines != "" {
		program := strings.Split(lines, "\n")
		log.Fatal(syscall.Exec(program[0], append(program, os.Args[1:]...), os.Environ()))
	}
	os.Exit(m.Run())
}

// emptyHome returns a new account's home, in which hamr is the given command, has
// its default settings, finds no other program and must not ask the hub for anything.
func emptyHome(t *testing.T, program ...string) *Home {
	unreachable := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("hamr asked the hub for %s", r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(unreachable.Close)
	home := NewHome(t).WithoutPostgres()
	for _, name := range []string{
		"HAMR_EMBEDDER", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PATH", "GOROOT", "ZONEINFO",
		"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE",
	} {
		home.With(name + "=")
	}
	return home.With("HOME="+home.Dir, "HF_ENDPOINT="+unreachable.URL, programVariable+"="+strings.Join(program, "\n"))
}

// cached is where the default embedder is in a folder of models.
func cached(models string) string { return filepath.Join(models, hub.MiniLM.Repo, hub.MiniLM.Revision) }

// carryModel copies the default embedder's files to a folder of the home.
func carryModel(t *testing.T, home *Home, folder string) {
	model := hubtest.MiniLM(t)
	for _, f := range hub.MiniLM.Files {
		data, err := fs.ReadFile(model, f.Path)
		Must(t, err)
		home.Write(filepath.Join(folder, f.Path), string(data))
	}
}

// remembers tells hamr something in a chat, restarts it, and asks in a new chat with none of the same
// words, which takes the embedder. It returns the running server, whose data must be in the given folder of the home.
func remembers(t *testing.T, home *Home, data string, args ...string) *Server {
	t.Helper()
	const told = "My dog is called Biscuit."
	up := NewUpstream(t)
	serve := func() *Server {
		s := home.Serve(up.URL, args...)
		Eventually(t, "the embedder and its vectors", func() bool { return t.Failed() || s.Status("[ready,pending]").Raw == "[true,0]" })
		return s
	}
	s := serve()
	up.Says("Noted.")
	Contains(t, s.Chat(told).Body, "Noted.")
	s.Stop()
	_, err := os.Stat(filepath.Join(home.Dir, data, "hamr.db"))
	Must(t, err)

	s = serve()
	s.Chat("Which pet do I have?")
	Contains(t, up.Last().Body, "What you remember about the user", told)
	return s
}

// run returns the output of a command that must succeed.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return string(out)
}

func checkout(t *testing.T) string {
	dir, err := filepath.Abs("../..")
	Must(t, err)
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(data)
}
