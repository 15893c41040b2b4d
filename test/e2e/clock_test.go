package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "hamr/test/harness"
)

// A test cannot set the clock, so these leave what an earlier run under another clock would have.

func inDays(days int) string { return time.Now().AddDate(0, 0, days).Format(time.RFC3339) }

func TestAClockFarAheadErasesNothingAtOnce(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t).OnSQLite()
	s := home.Serve(up.URL)
	s.TellAt(inDays(-4000), "I live in Tartu.")
	s.TellAt(inDays(-3651), "I play the cello.")
	s.Stop()
	lastRun := time.Now().AddDate(0, 0, -3650)
	Must(t, os.Chtimes(filepath.Join(home.DataDir, "hamr.db"), lastRun, lastRun))

	s = home.Serve(up.URL, "--retention", "90d")
	Eventually(t, "what was too old by the last run's clock to go", func() bool { return !strings.Contains(s.Transcript(), "Tartu") })
	Equal(t, s.Transcript(), "I play the cello.")
	Contains(t, s.Status("advice").Raw, "the clock has gone from "+lastRun.UTC().Format("2006"))
}

func TestMisdatedMessagesAgeWithThoseAfterThem(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), NewHome(t)
	s := home.Serve(up.URL)
	s.TellAt(inDays(3650), "Long ago, under a clock that was ahead.")
	s.TellAt("1970-01-01T00:00:30Z", "Long ago, under a clock that was not set.")
	s.TellAt(inDays(-100), "Long ago.")
	s.TellAt("1970-01-01T00:00:30Z", "Just after the last boot.")
	s.TellAt(inDays(-500), "Long ago, and imported.")
	s.Tell("Today.")
	s.Stop()

	s = home.Serve(up.URL, "--retention", "90d")
	Eventually(t, "the erasure", func() bool { return !strings.Contains(s.Transcript(), "imported") })
	Equal(t, s.Transcript(), "Just after the last boot. | Today.")
}

func TestMisdatedFactsAreRetiredInTheOrderOfTheirTelling(t *testing.T) {
	s, _ := tiered(t)
	for user, times := range map[string][2]string{"ahead": {inDays(3650), inDays(0)}, "unset": {inDays(-1), "1970-01-01T00:00:30Z"}} {
		c := s.As(t, user)
		c.TellAt(times[0], "I live in Tartu.", "Noted.")
		c.TellAt(times[1], "I moved to Porto.", "Noted.")
		Equal(t, having(c, "fact", "Tartu").Get("status").Str, "outdated")
		Contains(t, c.Block("Where do I live?"), "Porto")
		Lacks(t, c.Block("Where do I live?"), "Tartu")
	}
}

func TestABackupFromTheFutureIsNotTheNewest(t *testing.T) {
	t.Parallel()
	home, folder, first := backedUp(t)
	future := redated(t, first, 3650)
	home.Run("remember", "I own a boat.")
	out, _ := home.Answer("", "backup", folder)
	Contains(t, out, "dated after this one (1)")
	newest := backupsIn(t, folder)[0]
	Contains(t, home.Fail("restore", folder, "--yes"), future, newest, "clock")

	Contains(t, home.Run("backup", folder, "--backup-keep", "2"), "Removed "+filepath.Base(future))
	home.Run("restore", folder, "--yes")
	Contains(t, home.Run("search", "boat"), "I own a boat.")
}
