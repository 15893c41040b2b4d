package e2e

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	. "hamr/test/harness"
)

func TestRestoreVerifiesFirst(t *testing.T) {
	t.Parallel()
	home, folder, file := backedUp(t)
	sound := bytesOf(t, file)
	home.Run("remember", "I sold the violin.")
	export := home.Run("export") // first, since any command may fold a log into the file
	before := bytesOf(t, filepath.Join(home.DataDir, "hamr.db"))
	compressor, _ := zstd.NewWriter(nil)
	altered := func(change string) []byte {
		path := backupHome(t).Write("altered.db", string(before))
		db, err := sql.Open("sqlite", path)
		Must(t, err)
		_, err = db.Exec(change)
		Must(t, err)
		Must(t, db.Close())
		return compressor.EncodeAll(bytesOf(t, path), nil)
	}
	wrongSum := bytes.Clone(sound)
	wrongSum[len(wrongSum)-1] ^= 1
	redated(t, file, -1)
	for _, c := range []struct {
		want    string
		content []byte
	}{
		{"cut off", nil},
		{"cut off", sound[:len(sound)/2]},
		{"checksum", wrongSum},
		{"damaged", slices.Concat(sound, []byte("a tail"))},
		{"damaged", before[:len(before)-100]},
		{"hamr import", []byte(export)},
		{"upgrade hamr", altered(`PRAGMA user_version = 9999`)},
		{"another program's", altered(`PRAGMA application_id = 7`)},
		{"missing from index", altered(`CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 2); CREATE INDEX i ON t (a); PRAGMA writable_schema = ON;
			UPDATE sqlite_schema SET sql = 'CREATE INDEX i ON t (b)' WHERE name = 'i'`)},
	} {
		Must(t, os.WriteFile(file, c.content, 0o600))
		Contains(t, home.Fail("restore", folder, "--yes"), c.want, file, "nothing was changed", "The backup before it is")
	}
	Contains(t, home.Fail("restore", home.Dir, "--yes"), "no backup")
	Contains(t, home.Fail("restore", "nowhere", "--yes"), "nowhere")
	out, restored := home.Answer("n\n", "restore", backupsIn(t, folder)[0])
	Contains(t, out, "[y/N]", "nothing was restored")
	Equal(t, restored, false)

	databases, _ := filepath.Glob(filepath.Join(home.DataDir, "hamr.db*"))
	Equal(t, len(databases), 1)
	Equal(t, bytes.Equal(bytesOf(t, databases[0]), before), true)
}

func keptBy(out string) string {
	return regexp.MustCompile(`kept as (.*), until`).FindStringSubmatch(out)[1]
}

func TestRestoreKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	home, folder, _ := backedUp(t)
	s := home.Serve(NewUpstream(t).URL)
	s.Chat("I sold the violin.")
	Contains(t, home.Fail("restore", folder, "--yes"), "in use")
	s.Kill() // the turn is in the log alone

	kept := keptBy(home.Run("restore", folder, "--yes"))
	Equal(t, home.Run("search", "violin"), "")
	Contains(t, string(bytesOf(t, kept+"-wal")), "violin")
	home.Run("restore", kept, "--yes")
	Contains(t, home.Run("search", "violin"), "I sold the violin.")

	db, err := sql.Open("sqlite", filepath.Join(home.DataDir, "hamr.db"))
	Must(t, err)
	_, err = db.Exec(`SELECT 1 FROM secret`)
	Must(t, err)
	Contains(t, home.Fail("restore", folder, "--yes"), "in use by another program")
	Must(t, db.Close())

	home.Run("forget", "--query", "cello", "--yes")
	home.Erased("cello")

	home.Write("data/hamr/hamr.db", "no database at all")
	Contains(t, home.Fail("facts"), "hamr restore")
	Equal(t, string(bytesOf(t, keptBy(home.Run("restore", folder, "--yes")))), "no database at all")
	Contains(t, home.Run("facts"), "cello")
}

// Each case lays the files out as a kill between two steps leaves them.
func TestRestoreSurvivesAKill(t *testing.T) {
	t.Parallel()
	source, _, _ := backedUp(t)
	const stem = "hamr.db.20260301T120000.000Z"
	steps := [][2]string{{"hamr.db.draft", stem + ".restored"}, {"hamr.db", stem + ".replaced"}, {"hamr.db-wal", stem + ".replaced-wal"}}
	for done := range len(steps) + 1 {
		home := backupHome(t)
		s := home.Serve(NewUpstream(t).URL)
		s.Chat("I sold the violin.")
		s.Kill()
		home.Write("data/hamr/hamr.db.draft", string(bytesOf(t, filepath.Join(source.DataDir, "hamr.db"))))
		for _, step := range steps[:done] {
			Must(t, os.Rename(filepath.Join(home.DataDir, step[0]), filepath.Join(home.DataDir, step[1])))
		}
		if done > 0 {
			Contains(t, home.Run("facts"), "cello")
			home.Run("restore", filepath.Join(home.DataDir, stem+".replaced"), "--yes")
		}
		Contains(t, home.Run("search", "violin"), "I sold the violin.")
		if done == 0 {
			home.Erased("cello")
		}
	}
}

func TestRestoreOnStart(t *testing.T) {
	t.Parallel()
	up := NewUpstream(t)
	_, folder, file := backedUp(t)
	fresh := func(target string) *Home {
		return backupHome(t).With("HAMR_BACKUP_TO="+target, "HAMR_RESTORE_ON_START=true", "HAMR_LISTEN=127.0.0.1:0", "HAMR_UPSTREAM="+up.URL)
	}
	home := fresh(folder)
	s := home.Start()
	Contains(t, s.Block("Which cello do I play?"), "I play the cello.")
	s.Chat("I sold the violin.")
	s.Stop()
	Equal(t, home.Start().Transcript(), "I sold the violin.; Noted.")

	Contains(t, fresh(t.TempDir()).Start().Log(), "starting with an empty memory")
	Contains(t, fresh(filepath.Join(folder, "unmounted")).Fail("serve"), "mount that folder")
	Contains(t, fresh(file).Fail("serve"), "not starting")
	Must(t, os.Truncate(file, 100))
	home = fresh(folder)
	for range 2 { // the first attempt must leave no empty store for the second
		Contains(t, home.Fail("serve"), "not starting", "cut off")
	}
	Equal(t, len(backupsIn(t, folder)), 1)
}
