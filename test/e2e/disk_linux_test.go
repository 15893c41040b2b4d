package e2e

import (
	"net/http"
	"os"
	"path/filepath"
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

	limitFiles(unix.RLIM_INFINITY)
	Eventually(t, "the retry", func() bool { return s.Status("messages").Int() == 4 })
	s.Kill()
	Equal(t, home.Serve(up.URL).Transcript(), "I play the cello.; Noted. | Which cello do I play?; Noted.")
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
