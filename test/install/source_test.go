//go:build install && linux

package install

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "hamr/test/harness"
)

// clone returns a clone of the checkout's last commit, with no tags.
func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--no-tags", "file://"+checkout(t), ".")
	return dir
}

func TestFromAGitURL(t *testing.T) {
	t.Parallel()
	source, account := clone(t), t.TempDir()
	// With the release's caches and flags, Go need not fetch and compile every library again.
	caches := strings.Split(run(t, source, "go", "env", "GOCACHE", "GOMODCACHE"), "\n")
	run(t, source, "env", "-u", "GOPATH", "-u", "GOBIN", "HOME="+account, "GOENV=off", "GOCACHE="+caches[0], "GOMODCACHE="+caches[1],
		"GOFLAGS=-trimpath", "CGO_ENABLED=0", "go", "install", "./cmd/hamr")
	commit := run(t, source, "git", "rev-parse", "HEAD")[:12]
	run(t, account, "rm", "-rf", source)

	home := emptyHome(t, filepath.Join(account, "go/bin/hamr"))
	Contains(t, home.Run("version"), "hamr v0.0.0-", commit)
	carryModel(t, home, cached(".cache/hamr/models"))
	remembers(t, home, ".local/share/hamr")
}

func TestATagIsTheVersion(t *testing.T) {
	t.Parallel()
	source, target := clone(t), "linux/"+runtime.GOARCH
	run(t, source, "git", "remote", "remove", "origin")
	refuses := func(target string, why ...string) {
		t.Helper()
		out, err := exec.Command(filepath.Join(source, "scripts/release"), target).CombinedOutput()
		if err == nil {
			t.Error("the release was built")
		}
		Contains(t, string(out), why...)
	}
	refuses("linux/mips", "linux/mips is not a target", target)
	run(t, source, "git", "tag", "v1.2")
	refuses(target, "the tag is v1.2,")

	run(t, source, "git", "tag", "v1.2.3")
	run(t, source, "scripts/release", target)
	binary := unpack(t, filepath.Join(source, "dist", "hamr_1.2.3_linux_"+runtime.GOARCH+".tar.gz"))
	Contains(t, emptyHome(t, binary).Run("version"), "hamr v1.2.3 (")
	Equal(t, run(t, source, "dpkg-deb", "--field", "dist/hamr_1.2.3_"+runtime.GOARCH+".deb", "Version"), "1.2.3\n")
	Equal(t, run(t, source, "git", "status", "--porcelain"), "")
}
