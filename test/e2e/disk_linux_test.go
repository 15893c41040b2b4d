package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	. "hamr/test/harness"
)

func TestFullDisk(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnSQLite()
	s := home.Serve(up.URL)
	s.Chat("I play the cello.")
	limitFiles := func(size uint64) {
		Must(t, unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	limitFiles(1)

	Contains(t, s.Chat("Which cello do I play?").Body, `"done":true`)
	Contains(t, up.Last().Body, "user: I play the cello.")
	Equal(t, s.Status("[messages,failures.late_turns]").Raw, "[2,1]")
	refused := s.Do("POST", "/hamr/v1/conversations", JSON(M{"conversations": []M{{"id": "c", "messages": Messages("x")}}}))
	Equal(t, refused.Status, http.StatusInternalServerError)
	Equal(t, refused.Get("stored").Raw, "0")
	Contains(t, refused.Body, home.DataDir, "disk is full")
	Contains(t, s.Status("advice").Raw, "lost if hamr stops", "disk is full")

	limitFiles(unix.RLIM_INFINITY)
	Eventually(t, "the retry", func() bool { return s.Status("messages").Int() == 4 })
	s.Kill()
	Equal(t, home.Serve(up.URL).Transcript(), "I play the cello.; Noted. | Which cello do I play?; Noted.")
}

// withoutRoom lets no file grow.
func withoutRoom(cmd *exec.Cmd) {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -S -f 0 && exec "$@"`, "sh"}, cmd.Args...)
}

// stillReads checks the commands that only read, on a store that remembers a cello.
func stillReads(t *testing.T, home *Home) {
	t.Helper()
	Contains(t, home.Run("search", "cello"), "I play the cello.")
	Contains(t, home.Run("export"), "I play the cello.")
	Contains(t, home.Run("status"), "1 fact")
}

func TestStartingOnAFullDisk(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	home, folder, _ := backedUp(t)
	home.Run("backup", folder)
	letter := home.Write("letter.txt", "The boat leaves at nine.")
	home.Prepare = withoutRoom
	stillReads(t, home)
	for _, args := range [][]string{
		{"remember", "I own a boat."}, {"import", letter}, {"forget", "--all", "--yes"}, {"backup", folder}, {"restore", folder, "--yes"},
		{"serve", "--listen", "127.0.0.1:0", "--data-dir", "new"},
	} {
		out := home.Fail(args...)
		Contains(t, out, "disk", "is full")
		Lacks(t, out, "I/O error", "The backup before it")
	}

	s := home.Serve(up.URL)
	Contains(t, s.Given("Which cello do I play?"), "I play the cello.")
	Must(t, unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil))
	Eventually(t, "the retry", func() bool { return s.Status("messages").Int() == 2 })
	home.Prepare = nil
	home.Run("remember", "--data-dir", "new", "The start that failed is not in the way.")
}

func TestAnErasureWithoutRoomGivesBackWhatItTook(t *testing.T) {
	t.Parallel()
	home := NewHome(t).OnSQLite()
	Must(t, os.MkdirAll(home.DataDir, 0o700))
	if err := unix.Mount("tmpfs", home.DataDir, "tmpfs", 0, "size=8m"); err != nil {
		t.Skip("it needs a small disk of its own: ", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(home.DataDir, unix.MNT_DETACH) })
	var book strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&book, "%s\n\n", strings.Repeat(fmt.Sprintf("This is paragraph %d. ", i), 40))
	}
	home.Run("import", home.Write("book.txt", book.String()))
	id := strings.TrimSpace(home.Run("remember", "I play the cello."))
	free := func() int64 {
		var disk unix.Statfs_t
		Must(t, unix.Statfs(home.DataDir, &disk))
		return int64(disk.Bavail) * 4096
	}
	const left = 500 << 10
	ballast := home.Write("data/hamr/ballast", strings.Repeat("x", int(free()-left)))

	s := home.Serve(NewUpstream(t).URL)
	Contains(t, s.Do(http.MethodDelete, "/hamr/v1/memories/"+id, "").Get("pending").Str, "is full", "room for a copy")
	Eventually(t, "the room to come back", func() bool { return free() > left/2 })
	Must(t, os.Remove(ballast))
	s.Forget(M{"query": "nothing has this word"})
	home.Erased("cello")
}

const nobody = 65534

// unprivileged has hamr run under an account that permissions hold for, and gives it the home.
func unprivileged(t *testing.T, home *Home) {
	if os.Geteuid() != 0 {
		return
	}
	Must(t, os.Chmod(filepath.Dir(home.Dir), 0o755))
	Must(t, exec.Command("chown", "-R", fmt.Sprint(nobody), home.Dir).Run())
	home.Prepare = func(cmd *exec.Cmd) {
		cmd.Path = "/proc/self/exe" // the folder of the test's binary is private
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

func TestAReadOnlyStoreCanBeRead(t *testing.T) {
	for name, mode := range map[string]os.FileMode{".": 0o500, "hamr.db": 0o400} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := NewHome(t).OnSQLite()
			home.Run("remember", "I play the cello.")
			unprivileged(t, home)
			path := filepath.Join(home.DataDir, name)
			Must(t, os.Chmod(path, mode))
			t.Cleanup(func() { _ = os.Chmod(path, 0o700) })

			stillReads(t, home)
			Contains(t, home.Run("backup", "backups"), "Backed up")
			Contains(t, home.Fail("remember", "I own a boat."), "the permissions of "+path)
			Contains(t, home.Fail("serve", "--listen", "127.0.0.1:0", "--upstream", NewUpstream(t).URL), "the permissions of "+path)
		})
	}
}

func TestOneSudoLocksNobodyOut(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnSQLite()
	Must(t, os.MkdirAll(home.DataDir, 0o700))
	unprivileged(t, home)
	sudo := *home
	sudo.Prepare = nil
	sudo.Run("remember", "I play the cello.")
	sudo.Serve(up.URL).Stop()
	sudo.Run("backup", "root's")
	sudo.Run("restore", "root's", "--yes")

	stillReads(t, home)
	home.Run("backup", "mine")
	s := home.Serve(up.URL)
	s.Chat("I own a boat.")
	Lacks(t, s.Log(), "WARN")

	// A folder that root has made is root's.
	sudo.Run("remember", "--data-dir", "made", "I play the cello.")
	Contains(t, home.Fail("search", "--data-dir", "made", "cello"), "belongs to root", "sudo chown -R")
	Lacks(t, home.Fail("remember", "--data-dir", filepath.Join(filepath.Dir(home.Dir), "other"), "I own a boat."), "chown")
}

func TestDataIsPrivate(t *testing.T) {
	t.Parallel()
	home := NewHome(t).OnSQLite()
	Must(t, os.MkdirAll(home.DataDir, 0o755))
	home.Serve(NewUpstream(t).URL).Chat("I play the cello.")
	files, _ := filepath.Glob(filepath.Join(home.DataDir, "*"))
	Contains(t, JSON(files), "hamr.db-wal")
	for _, path := range append(files, home.DataDir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}
