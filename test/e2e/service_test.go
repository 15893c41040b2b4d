package e2e

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "hamr/test/harness"
)

// systemctl stands in for the user's systemd. It runs the unit's ExecStart from another
// folder, and with variables of its own, which must not reach the server.
const systemctl = `#!/bin/sh
[ "$1" = --user ] || exit 9
[ -z "$NO_BUS" ] || { echo "Failed to connect to bus: No medium found" >&2; exit 1; }
link=$HOME/enabled
case $2 in
enable) ln -sf "$3" "$link" ;;
disable) rm "$link" ;;
is-enabled) [ -e "$link" ] ;;
restart)
	eval "set -- $(sed -n 's/^ExecStart=//p' "$link")"
	cd /
	env -i RUN_AS_HAMR=1 GORACE=atexit_sleep_ms=0 HOME="$HOME" XDG_DATA_HOME="$HOME/decoy" HAMR_BUDGET=many SEARCH_TOP_K=few "$@" >/dev/null 2>&1 &
	echo $! >"$HOME/supervisor" ;;
esac
`

// login is a user's session, with a service that is not installed yet.
type login struct {
	*Home
	Client   Client
	t        *testing.T
	up       *Upstream
	program  string
	cwd      string
	listen   string
	services string // the service's folder
}

func newLogin(t *testing.T) *login {
	if runtime.GOOS != "linux" {
		t.Skip("it would install a real service")
	}
	t.Parallel()
	l := &login{Home: NewHome(t).OnSQLite(), t: t, up: NewUpstream(t), listen: fixedAddress()}
	l.cwd, l.program, l.services = l.Dir, filepath.Join(l.Dir, "bin", "hamr"), filepath.Join(l.Dir, ".local/state/hamr-service")
	l.Client = Client{T: t, URL: "http://" + l.listen}
	// A script that this process wrote could be open for writing in another test's fork, and so not run.
	Must(t, exec.Command("install", "-D", l.Write("systemctl.sh", systemctl), filepath.Join(l.Dir, "bin", "systemctl")).Run())
	self, err := os.Executable()
	Must(t, err)
	Must(t, os.Symlink(self, l.program))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(l.read("hamr.log"))
		}
		l.With("NO_BUS=", "SUDO_USER=")
		l.program, l.cwd = self, l.Dir
		l.service(0, "uninstall")
	})
	return l
}

var portsGiven, firstPort = atomic.Int32{}, rand.N[int32](10000)

// fixedAddress returns a free port below those that the system hands out to other tests.
func fixedAddress() string {
	for {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 20000+firstPort+portsGiven.Add(1))); err == nil {
			defer l.Close()
			return l.Addr().String()
		}
	}
}

func (l *login) command(args ...string) *exec.Cmd {
	cmd := exec.Command(l.program, append([]string{"service"}, args...)...)
	cmd.Dir = l.cwd
	cmd.Env = slices.Concat([]string{"RUN_AS_HAMR=1", "GORACE=atexit_sleep_ms=0", "HOME=" + l.Dir, "PATH=" + l.Dir + "/bin:" + os.Getenv("PATH")}, l.Env)
	return cmd
}

// service runs a subcommand, which must end with that code, and returns all that it printed.
func (l *login) service(code int, args ...string) string {
	l.t.Helper()
	cmd := l.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		l.t.Fatalf("hamr service %q: %v, want code %d\n%s", args, err, code, out)
	}
	return string(out)
}

func (l *login) install(code int, args ...string) string {
	l.t.Helper()
	return l.service(code, append([]string{"install", "--listen", l.listen, "--upstream", l.up.URL}, args...)...)
}

func (l *login) awaitStatus(part string) (status string) {
	l.t.Helper()
	Eventually(l.t, part, func() bool {
		out, _ := l.command("status").CombinedOutput()
		status = string(out)
		return strings.Contains(status, part)
	})
	return status
}

func (l *login) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(l.services, name))
	return string(data)
}

func (l *login) signal(pid string, signal os.Signal) {
	n, err := strconv.Atoi(strings.TrimSpace(pid))
	Must(l.t, err)
	process, err := os.FindProcess(n)
	Must(l.t, err)
	Must(l.t, process.Signal(signal))
}

func (l *login) closed() bool {
	c, err := net.Dial("tcp", l.listen)
	if err == nil {
		c.Close()
	}
	return err != nil
}

func (l *login) leftNothing() {
	l.t.Helper()
	for _, path := range []string{l.services, filepath.Join(l.Dir, "enabled")} {
		if _, err := os.Lstat(path); err == nil {
			l.t.Errorf("%s is left", path)
		}
	}
}

func serverPID(status string) string {
	return regexp.MustCompile(`as process (\d+)`).FindStringSubmatch(status)[1]
}

func TestServiceFromInstallToUninstall(t *testing.T) {
	l := newLogin(t)
	Contains(t, l.service(1, "status"), "not installed")
	l.Run("remember", "My bicycle is a green Brompton.")

	Contains(t, l.install(0), "installed and running", l.Client.URL, l.DataDir, l.services+"/hamr.log", "at login  starts", "enable-linger")
	Contains(t, l.Client.Block("Which bicycle is mine, the Brompton?"), "green Brompton")
	l.Client.Chat("My name is Alice.")
	Contains(t, l.read("hamr.log"), "Ollama clients")
	Contains(t, l.read("hamr.service"), `ExecStart="`+l.program+`"`) // the link, not its target

	first := serverPID(l.service(0, "status"))
	l.signal(first, os.Kill)
	Eventually(t, "the record of the crash", func() bool { return strings.Contains(l.read("hamr.log"), "signal: killed") })
	Lacks(t, l.awaitStatus("and running"), "process "+first+".")
	Contains(t, l.Client.Transcript(), "My name is Alice.")

	Contains(t, l.service(0, "uninstall"), "Memory stays in "+l.DataDir)
	Equal(t, l.closed(), true)
	l.leftNothing()
	Contains(t, l.service(0, "uninstall"), "not installed")
	Contains(t, l.service(1, "restart"), "not installed")
	Contains(t, l.Run("search", "Alice"), "My name is Alice.")
}

func TestServiceKeepsWhatTheShellGave(t *testing.T) {
	l := newLogin(t)
	const key, odd = `k%s$HOME"'\n`, `mé m%h $HOME "q" 'r' \ 記憶`
	l.Write(".env", "MEMORY_STORAGE_PATH=elsewhere\nOLLAMA_BASE_URL="+l.up.URL+"\nSTRANGER=foreign-secret\n")
	l.Write("config/hamr.env", "HAMR_LISTEN=${MY_ADDRESS}\nHAMR_UPSTREAM_KEY=outranked\n")
	l.With("HAMR_UPSTREAM_KEY="+key, "MY_ADDRESS="+l.listen, "UNRELATED=foreign-secret")
	status := l.service(0, "install", "--data-dir", odd, "--backup-passphrase", "open sesame")
	Contains(t, status, "OLLAMA_BASE_URL="+l.up.URL+" from .env", filepath.Join(l.Dir, odd))

	commandLine, err := os.ReadFile("/proc/" + serverPID(status) + "/cmdline")
	Must(t, err)
	Lacks(t, status+l.read("hamr.service")+l.read("hamr.log")+l.read("state.json")+string(commandLine), "k%s", "sesame")
	Lacks(t, l.read("settings.json"), "foreign-secret")
	for _, name := range []string{"", "settings.json", "hamr.log"} {
		info, err := os.Stat(filepath.Join(l.services, name))
		Must(t, err)
		Equal(t, info.Mode().Perm()&0o077, 0)
	}

	// .env and the shell are as they were on installing, and hamr.env as it is now.
	l.Write(".env", "HAMR_BUDGET=many\n")
	l.Write("config/hamr.env", "HAMR_LISTEN=${MY_ADDRESS}\nHAMR_UPSTREAM_KEY=outranked\nHAMR_LOG_FORMAT=json\n")
	l.Env, l.cwd = nil, "/"
	Contains(t, l.service(0, "restart"), filepath.Join(l.Dir, odd))
	Contains(t, l.read("hamr.log"), `"msg":`)
	l.Client.Chat("Hello.")
	Equal(t, l.up.Last().Header.Get("Authorization"), "Bearer "+key)
}

func TestServiceNeedsItsFolderOnlyForRelativePaths(t *testing.T) {
	l := newLogin(t)
	l.cwd = filepath.Dir(l.Write("downloads/patterns.txt", ""))
	l.install(0, "--patterns", "patterns.txt")
	Must(t, os.Rename(l.cwd, l.Dir+"/moved"))
	l.cwd = l.Dir + "/moved"
	Contains(t, l.service(1, "restart"), "relative to a folder that is gone", "downloads")

	l.install(0)
	Must(t, os.RemoveAll(l.cwd))
	l.cwd = l.Dir
	l.service(0, "restart")
}

func TestServiceInstallsAgain(t *testing.T) {
	l := newLogin(t)
	l.install(0, "--upstream-key", "first")
	l.install(0, "--upstream-key", "second")
	Contains(t, l.install(1, "--upstream-key", "third", "--tls-cert", "/no/such.pem", "--tls-key", "/no/such.key"), "/no/such.pem", "runs with its earlier settings")
	l.Client.Chat("Hello.")
	Equal(t, l.up.Last().Header.Get("Authorization"), "Bearer second")

	l.Write(".local/state/hamr-service/settings.json", `{"program":`)
	Contains(t, l.service(1, "status"), "is damaged")
	Contains(t, l.install(0, "--listen", fixedAddress()), "and running")
	Equal(t, l.closed(), true)
}

func TestServiceRefuses(t *testing.T) {
	l := newLogin(t)
	refuses := func(out string, parts ...string) {
		t.Helper()
		Contains(t, out, parts...)
		l.leftNothing()
	}
	refuses(l.install(1, "--budget", "many"), `--budget "many": want a whole number`)
	refuses(l.install(1, "--listen", "127.0.0.1:0"), "name a port")
	refuses(l.install(1, "--listen", l.Serve(l.up.URL).URL[len("http://"):]), "address already in use", "--listen")
	refuses(l.install(1, "--data-dir", "caf\xe9"), "not in UTF-8")
	refuses(l.install(1, "--data-dir", filepath.Dir(l.Write("damaged/hamr.db", "This is no database."))), "did not start", "damaged/hamr.db", "nothing was installed")
	if l.With("SUDO_USER=ann"); os.Getuid() == 0 {
		refuses(l.install(1), "as ann, without sudo")
	}
	l.With("SUDO_USER=", "NO_BUS=1")
	refuses(l.install(1), "Failed to connect to bus", "wsl.conf", "in a container")

	temporary := filepath.Join(l.Dir, "go-build123/b001/exe/hamr")
	Must(t, exec.Command("install", "-D", l.program, temporary).Run())
	l.program = temporary
	refuses(l.install(1), "go run", "go install")
}

func TestServiceOutlastsAFault(t *testing.T) {
	l := newLogin(t)
	pid := serverPID(l.install(0))
	l.Write("config/hamr.env", "HAMR_BUDGET=many\n")
	l.signal(pid, os.Kill)
	Contains(t, l.awaitStatus("HAMR_BUDGET=many"), "installed and failing")
	Eventually(t, "a longer pause", func() bool { return strings.Contains(l.read("hamr.log"), "restart_in=4s") })
	l.Write("config/hamr.env", "")
	l.awaitStatus("and running")

	// A server does not outlive its supervisor.
	l.signal(l.read("../../../supervisor"), os.Kill)
	Eventually(t, "the server to stop", l.closed)
	Must(t, os.Remove(filepath.Join(l.Dir, "enabled")))
	Contains(t, l.service(1, "status"), "installed and stopped", "at login  does not start")

	byHand := l.Start("--listen", l.listen, "--upstream", l.up.URL)
	Contains(t, l.service(1, "restart"), "address already in use")
	byHand.Stop()
	Contains(t, l.awaitStatus("and running"), "at login  starts")

	// Without its program, it is left running.
	Must(t, os.Rename(l.program, l.program+"2"))
	l.program += "2"
	Contains(t, l.service(1, "restart"), "if hamr has moved")
	l.service(0, "status")
}

func TestServiceLetsAReplyFinish(t *testing.T) {
	for _, how := range []string{"logout", "uninstall"} {
		t.Run(how, func(t *testing.T) {
			l, finish := newLogin(t), make(chan struct{})
			l.up.Does(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprintln(w, `{"message":{"role":"assistant","content":"Begun"},"done":false}`)
				w.(http.Flusher).Flush()
				select {
				case <-finish:
				case <-r.Context().Done():
				}
				fmt.Fprintln(w, `{"message":{"role":"assistant","content":" and ended."},"done":true}`)
			})
			l.install(0, "--shutdown-patience", "1h")
			Contains(t, l.read("hamr.service"), "TimeoutStopSec=3615")
			reply, err := l.Client.Open("POST", "/api/chat", strings.NewReader(JSON(M{"model": "m", "messages": Messages("Tell me about the cello.")})))
			Must(t, err)
			defer reply.Body.Close()
			body := bufio.NewReader(reply.Body)
			_, err = body.ReadString('\n')
			Must(t, err)

			uninstall := l.command("uninstall")
			if how == "logout" {
				l.signal(l.read("../../../supervisor"), syscall.SIGTERM)
			} else {
				Must(t, uninstall.Start())
			}
			Eventually(t, "the port to close", l.closed)
			close(finish)
			rest, err := io.ReadAll(body)
			Must(t, err)
			Contains(t, string(rest), `"done":true`)
			if how == "logout" {
				l.awaitStatus("and stopped")
			} else {
				Must(t, uninstall.Wait())
			}
			Contains(t, l.Run("export"), "Begun and ended.")
		})
	}
}
