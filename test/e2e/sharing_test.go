package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "hamr/test/harness"
)

func TestTwoServersOnOneDirectory(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnSQLite()
	folder := filepath.Join(home.Dir, "backups")
	args := []string{"--backup-to", folder, "--retention", "90d"}
	first, second := home.Serve(up.URL, args...), home.Serve(up.URL, args...)
	for _, s := range []*Server{first, second} {
		Eventually(t, "a backup", func() bool { return s.Status("backup.newest").Exists() })
	}
	Equal(t, len(backupsIn(t, folder)), 1)
	Contains(t, home.Fail("serve", "--listen", strings.TrimPrefix(first.URL, "http://")), "--listen")

	first.Chat("I play the cello.")
	Contains(t, second.Block("cello"), "I play the cello.")
	first.Forget(M{"query": "cello"})
	Equal(t, second.Block("cello"), "")
	first.Chat("I own a boat.")
	first.Kill()
	Contains(t, home.Fail("restore", folder, "--yes"), "in use")
	second.Chat("I keep bees.")
	Equal(t, second.Transcript(), "I own a boat.; Noted. | I keep bees.; Noted.")
	home.Erased("cello")
}

func TestServersOnOneDirectoryShareAnEmbedder(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnSQLite().WithEmbedder()
	embedding(t, up)
	first := home.Serve(up.URL)
	first.Tell(life...)
	home.Serve(up.URL).Stop()
	second := home.Serve(up.URL, "--embedder", "upstream:short")
	Eventually(t, "the refusal", func() bool { return strings.Contains(second.Log(), "has another embedder") })
	Eventually(t, "the vectors", func() bool { return first.Status("pending").Int() == 0 })
	Contains(t, first.Block("Which musical instrument is mine?"), "cello")

	first.Kill()
	Eventually(t, "the other embedder", func() bool { return second.Status("ready").Bool() })
	third := home.Serve(up.URL)
	Eventually(t, "the refusal", func() bool { return strings.Contains(third.Status("notice").Str, "has another embedder") })
	Contains(t, third.Block("cello"), "cello")
	second.Stop()
	Eventually(t, "its own embedder", func() bool { return third.Status("ready").Bool() })
}

func TestADataDirectoryThatLeavesARunningServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("open files stay where they are")
	}
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnSQLite()
	s := home.Serve(up.URL)
	s.Chat("I play the cello.")
	logs := func(words string) {
		Eventually(t, words, func() bool { return strings.Contains(s.Log(), words) })
	}

	moved := home.DataDir + ".moved"
	Must(t, os.Rename(home.DataDir, moved))
	s.Chat("I own a boat.")
	logs("the data directory was moved")
	Eventually(t, "the turn", func() bool { return strings.Contains(home.Run("export", "--data-dir", moved), "boat") })

	// Another store in its place is neither read nor written, and turns wait for the first.
	home.Run("remember", "I am somebody else.")
	logs("the database is down")
	Contains(t, s.Chat("I keep bees.").Body, `"done":true`)
	Must(t, os.RemoveAll(home.DataDir))
	Must(t, os.Rename(moved, home.DataDir))
	Eventually(t, "the turn that waited", func() bool { return strings.Contains(s.Transcript(), "bees") })

	Must(t, os.RemoveAll(home.DataDir))
	refused := s.Do(http.MethodPost, "/hamr/v1/memories", `{"text":"I grow figs."}`)
	Equal(t, refused.Status, http.StatusInternalServerError)
	Contains(t, refused.Body, "was deleted", "start hamr again")
}
