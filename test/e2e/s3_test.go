package e2e

import (
	"crypto/rand"
	"database/sql"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"

	. "hamr/test/harness"
)

func TestBackupToS3(t *testing.T) {
	t.Parallel()
	const target, letter = "s3://family/my backups", "Dear Ann, this is not hamr's to remove."
	s3, up := NewS3(t), NewUpstream(t)
	objects := func() (keys []string) {
		for o := range s3.ListObjectsIter(t.Context(), "family", minio.ListObjectsOptions{Recursive: true}) {
			Must(t, o.Err)
			keys = append(keys, o.Key)
		}
		return keys
	}
	uploads := func() (n int) {
		for u := range s3.ListIncompleteUploads(t.Context(), "family", "", true) {
			Must(t, u.Err)
			n++
		}
		return n
	}
	_, err := s3.PutObject(t.Context(), "family", "my backups/letter.txt", strings.NewReader(letter), int64(len(letter)), minio.PutObjectOptions{})
	Must(t, err)
	starting := []string{"--backup-to", target, "--restore-on-start"}

	home := backupHome(t).WithS3(s3.URL)
	s := home.Serve(up.URL, starting...)
	Eventually(t, "the first backup", func() bool { return s.Status("backup.newest").Exists() })
	s.Chat("I play the cello.")
	s.Stop()
	Contains(t, s.Log(), "starting with an empty memory")
	Contains(t, home.Run("backup", target+"/", "--backup-keep", "1", "--s3-path-style", "--s3-region", "us-east-1"), "Backed up to "+target+"/hamr-", "Removed")
	before := objects()
	Equal(t, len(before), 2)
	Equal(t, backupHome(t).WithS3(s3.URL).Serve(up.URL, starting...).Transcript(), "I play the cello.; Noted.")
	Contains(t, backupHome(t).WithS3(s3.URL).Run("restore", "s3://family/"+before[0], "--yes"), "Restored")

	for want, args := range map[string][]string{
		"refuses the credentials": {"backup", target, "--s3-secret-key", "hunter2"},
		`no bucket "other"`:       {"restore", "s3://other"},
		"no backup":               {"restore", "s3://family/my"},
		"not a backup":            {"restore", target + "/letter.txt"},
	} {
		out := home.Fail(args...)
		Contains(t, out, want)
		Lacks(t, out, "hunter2", S3AccessKey, S3SecretKey)
	}

	// Ballast that does not compress makes an upload of two parts, of which the second stalls.
	db, err := sql.Open("sqlite", filepath.Join(home.DataDir, "hamr.db"))
	Must(t, err)
	ballast := make([]byte, 17<<20)
	_, _ = rand.Read(ballast)
	_, err = db.Exec(`CREATE TABLE ballast AS SELECT ?`, ballast)
	Must(t, err)
	Must(t, db.Close())
	direct, _ := url.Parse(s3.URL)
	var stalled atomic.Bool
	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("partNumber") == "2" {
			stalled.Store(true)
			<-release
			return
		}
		httputil.NewSingleHostReverseProxy(direct).ServeHTTP(w, r)
	}))
	defer slow.Close()
	killed := home.Spawn("backup", target, "--backup-keep", "1", "--s3-endpoint", slow.URL)
	Eventually(t, "the second part", func() bool { return stalled.Load() || killed.Log() != "" })
	Contains(t, home.Fail("restore", target, "--yes"), "in use")
	killed.Kill()
	close(release)
	Equal(t, JSON(objects()), JSON(before))
	Equal(t, uploads(), 1)
	home.Run("backup", target)
	Equal(t, uploads(), 0)
	Contains(t, home.Run("restore", target, "--yes"), "Restored")

	slow.Close()
	unreachable := backupHome(t).WithS3(slow.URL)
	Contains(t, unreachable.Fail(append([]string{"serve", "--listen", "127.0.0.1:0", "--upstream", up.URL}, starting...)...), "not starting", "reach 127.0.0.1")
}
