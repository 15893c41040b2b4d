package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"

	. "hamr/test/harness"
)

// backupHome returns a home on SQLite, the only store that has backups.
func backupHome(t *testing.T) *Home { return NewHome(t).OnSQLite() }

// backedUp returns a home that remembers a cello, a folder, and its backup there.
func backedUp(t *testing.T, args ...string) (home *Home, folder, file string) {
	t.Helper()
	home = backupHome(t)
	folder = filepath.Join(home.Dir, "backups", "hamr")
	home.Run("remember", "I play the cello.")
	home.Run(append([]string{"backup", folder}, args...)...)
	return home, folder, backupsIn(t, folder)[0]
}

// backupsIn returns the paths of a folder's backups, oldest first.
func backupsIn(t *testing.T, folder string) []string {
	files, err := filepath.Glob(filepath.Join(folder, "hamr-*Z-*"))
	Must(t, err)
	return files
}

// redated renames a backup as if it had been made some days from now.
func redated(t *testing.T, file string, days int) string {
	_, store, _ := strings.Cut(filepath.Base(file), "Z-")
	name := filepath.Join(filepath.Dir(file), "hamr-"+time.Now().UTC().AddDate(0, 0, days).Format("20060102T150405.000Z-")+store)
	Must(t, os.Rename(file, name))
	return name
}

func bytesOf(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

func TestBackupUnderWrites(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), backupHome(t)
	s := home.Serve(up.URL)
	s.At("/u/bob/s/work").Chat("I repair violins.")
	var finished atomic.Int64
	var done atomic.Bool
	var chatting sync.WaitGroup
	chatting.Go(func() {
		for !done.Load() {
			s.At("/u/ann").Chat(fmt.Sprint("Remark number ", finished.Load()))
			finished.Add(1)
		}
	})
	Eventually(t, "some turns", func() bool { return finished.Load() > 5 })
	before := finished.Load()
	folder := filepath.Join(home.Dir, "new", "backups")
	Contains(t, home.Run("backup", folder), "Backed up to "+folder, "not encrypted")
	done.Store(true)
	chatting.Wait()
	for _, path := range append(backupsIn(t, folder), folder) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is not private: %v", path, err)
		}
	}

	other := backupHome(t)
	Lacks(t, other.Run("restore", folder, "--yes"), "replaced")
	restored := other.Serve(up.URL)
	Equal(t, restored.At("/u/bob/s/work").Transcript(), "I repair violins.; Noted.")
	turns := strings.Split(restored.At("/u/ann").Transcript(), " | ")
	Equal(t, int64(len(turns)) >= before, true)
	for i, turn := range turns {
		Equal(t, turn, fmt.Sprint("Remark number ", i, "; Noted."))
	}
}

func TestBackupRetention(t *testing.T) {
	t.Parallel()
	home, folder, first := backedUp(t)
	old := redated(t, first, -40)
	_, _, foreign := backedUp(t)
	foreign = redated(t, foreign, -90)
	stay := []string{filepath.Join(folder, filepath.Base(foreign)), old + ".copy", filepath.Join(folder, "letter.txt")}
	for _, path := range append(stay, old+".partial") {
		Must(t, os.WriteFile(path, bytesOf(t, foreign), 0o600))
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }

	out, _ := home.Answer("", "backup", folder)
	Contains(t, out, "backups of another store (1)")
	Lacks(t, out, "Removed")
	Equal(t, exists(old+".partial"), false)

	// A backup that fails removes none.
	database := filepath.Join(home.DataDir, "hamr.db")
	sound := bytesOf(t, database)
	Must(t, os.WriteFile(database, sound[:len(sound)/2], 0o600))
	Contains(t, home.Fail("backup", folder, "--backup-keep", "1"), "damaged")
	Equal(t, exists(old), true)
	Must(t, os.WriteFile(database, sound, 0o600))

	out = home.Run("backup", folder, "--backup-max-age", "30d")
	Contains(t, out, "Removed "+filepath.Base(old))
	Equal(t, strings.Count(out, "Removed"), 1)
	Equal(t, strings.Count(home.Run("backup", folder, "--backup-keep", "2"), "Removed"), 1)

	// Forgotten text leaves with the last backup that had it, even one that a wrong clock has dated.
	all := backupsIn(t, folder)
	redated(t, all[len(all)-1], 400)
	home.Run("forget", "--query", "cello", "--yes")
	Equal(t, strings.Count(home.Run("backup", folder, "--backup-keep", "1"), "Removed"), 2)
	for _, path := range stay {
		Equal(t, exists(path), true)
	}
	other := backupHome(t)
	out, _ = other.Answer("y\n", "restore", folder)
	Contains(t, out, "another store", "Restored")
	other.Erased("cello")
}

func TestBackupEncryption(t *testing.T) {
	t.Parallel()
	mine, _ := age.GenerateX25519Identity() //nolint:staticcheck // most people's keys are of this kind
	spare, _ := age.GenerateHybridIdentity()
	other := backupHome(t)
	key := other.Write("key.txt", "\ufeff# public key: "+mine.Recipient().String()+"\r\n"+mine.String()+" \r\n")

	home, folder, file := backedUp(t, "--backup-recipient", mine.Recipient().String())
	Equal(t, strings.HasPrefix(string(bytesOf(t, file)), "age-encryption.org/v1"), true)
	Contains(t, other.Fail("restore", folder, "--yes"), "encrypted to a key", "--backup-identity")
	Contains(t, other.Fail("restore", folder, "--yes", "--backup-identity", spare.String()), "another key")
	other.Run("restore", folder, "--yes", "--backup-identity", key)
	Contains(t, other.Run("facts"), "cello")

	Contains(t, home.Run("backup", folder, "--backup-identity", spare.String()), ", encrypted")
	other.Run("restore", folder, "--yes", "--backup-identity", spare.String())

	home.Run("backup", folder, "--backup-passphrase", "right horse")
	Contains(t, other.Fail("restore", folder, "--yes"), "HAMR_BACKUP_PASSPHRASE")
	Contains(t, other.Fail("restore", folder, "--yes", "--backup-passphrase", "wrong horse"), "passphrase is wrong")

	for want, args := range map[string][]string{
		"not both":                     {"--backup-passphrase", "right horse", "--backup-identity", key},
		"it is empty":                  {"--backup-passphrase", ""},
		"belongs in --backup-identity": {"--backup-recipient", mine.String()},
		"line 2 is not a public key":   {"--backup-recipient", key},
		"line 1 is not a secret key":   {"--backup-identity", mine.String()[:60]},
	} {
		out := home.Fail(append([]string{"backup", folder}, args...)...)
		Contains(t, out, want)
		Lacks(t, out, "horse", mine.String()[20:50])
	}
	Equal(t, len(backupsIn(t, folder)), 3)
	other.With("HAMR_BACKUP_PASSPHRASE=right horse").Run("restore", folder, "--yes")
}

func TestBackupSchedule(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	home, folder, first := backedUp(t)
	home.With("HAMR_BACKUP_TO=" + folder)
	backupsAfterStart := func() int {
		s := home.Serve(up.URL)
		defer s.Stop()
		Eventually(t, "the schedule", func() bool { return s.Status("backup.newest").Exists() })
		return len(backupsIn(t, folder))
	}
	Equal(t, backupsAfterStart(), 1)
	redated(t, first, -2)
	Equal(t, backupsAfterStart(), 2)
	Equal(t, backupsAfterStart(), 2)
	redated(t, backupsIn(t, folder)[1], 400)
	Equal(t, backupsAfterStart(), 3)

	blocker := home.Write("blocked", "a file where the folder should be")
	s := home.Serve(up.URL, "--backup-to", filepath.Join(blocker, "b"), "--backup-every", "1s", "--backup-keep", "1")
	Eventually(t, "a failure", func() bool { return s.Status("backup.failures").Int() > 0 })
	Contains(t, s.Status("backup.error").Str, blocker)
	Contains(t, s.Log(), "the backup failed")
	Contains(t, home.Run("status", "--server", s.URL), "The last backup failed")
	Contains(t, s.Get("/hamr/metrics").Body, "\nhamr_backup_failures_total ", "hamr_backup_newest_timestamp_seconds 0\n")
	Lacks(t, s.Get("/hamr/metrics").Body, "hamr_backup_failures_total 0\n")
	Must(t, os.Remove(blocker))
	Eventually(t, "two backups", func() bool { return strings.Contains(s.Log(), "removed=1") })
	Equal(t, s.Status("backup.error").Exists(), false)
	Lacks(t, s.Get("/hamr/metrics").Body, "hamr_backup_newest_timestamp_seconds 0\n")
}

func TestBackupRefusals(t *testing.T) {
	t.Parallel()
	home := backupHome(t)
	Contains(t, home.Fail("backup", "b"), "no memory in")
	home.Run("remember", "I play the cello.")
	Contains(t, home.Fail("backup"), "--backup-to")
	Contains(t, home.Fail("backup", "http://127.0.0.1:1/b"), "s3://BUCKET")
	Contains(t, home.Fail("backup", home.Write("file", "")), "not a directory")
	Contains(t, home.Fail("serve", "--listen", "127.0.0.1:0", "--restore-on-start"), "needs --backup-to")
	home.With("HAMR_S3_ENDPOINT=http://127.0.0.1:1")
	Contains(t, home.Fail("backup", "s3://family"), "AWS_ACCESS_KEY_ID")
	Lacks(t, home.Fail("backup", "s3://me:hunter2@127.0.0.1/family"), "hunter2")
	home.With("HAMR_DATABASE=postgres://127.0.0.1:1/hamr")
	for _, args := range [][]string{{"backup", "b"}, {"restore", "b"}, {"serve", "--listen", "127.0.0.1:0", "--backup-to", "b"}} {
		Contains(t, home.Fail(args...), "pg_dump")
	}
}

func TestAServerThatHasLostItsDataPointsToItsBackups(t *testing.T) {
	t.Parallel()
	up, home := NewUpstream(t), backupHome(t)
	folder := filepath.Join(home.Dir, "backups")
	s := home.Serve(up.URL)
	s.Chat("I play the cello.")
	s.Stop()
	home.Run("backup", folder)
	Must(t, os.RemoveAll(home.DataDir))
	Contains(t, home.Fail("facts"), "hamr restore")

	s = home.Serve(up.URL, "--backup-to", folder)
	Eventually(t, "the warning", func() bool { return s.Status("backup.error").Exists() })
	Contains(t, s.Status("backup.error").Str, "hamr restore "+backupsIn(t, folder)[0])
	Equal(t, len(backupsIn(t, folder)), 1)
	s.Stop()
	out, _ := home.Answer("y\n", "restore", folder)
	Contains(t, out, "is sound, and has 2 messages", "Restored")
}
