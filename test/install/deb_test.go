//go:build install && linux

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	. "hamr/test/harness"
)

// installDeb returns the root that the package's files are under. That is the
// system's own if we may write there, and would replace nobody's hamr.
func installDeb(t *testing.T, deb string) string {
	_, absent := os.Lstat("/usr/bin/hamr")
	if os.Geteuid() != 0 || absent == nil || exec.Command("dpkg", "--status", "hamr").Run() == nil {
		t.Log("only unpacking the package, since this is not root or hamr is installed already")
		root := t.TempDir()
		run(t, root, "dpkg-deb", "--extract", deb, root)
		return root
	}
	t.Cleanup(func() {
		run(t, "/", "dpkg", "--purge", "hamr")
		if _, err := os.Lstat("/usr/bin/hamr"); err == nil {
			t.Error("removing the package left the binary")
		}
	})
	// Small images tell dpkg to leave out documents.
	Lacks(t, run(t, "/", "env", "LC_ALL=C", "dpkg", "--path-include=*", "--install", deb), "warning")
	return "/"
}

func TestDebianPackage(t *testing.T) {
	t.Parallel()
	deb := released(t, "*_"+runtime.GOARCH+".deb")[0]
	usr := filepath.Join(installDeb(t, deb), "usr")
	home := emptyHome(t, filepath.Join(usr, "bin/hamr"))
	Contains(t, home.Run("version"), "hamr v"+named(deb)[1]+" (")
	for shell, file := range map[string]string{
		"bash": "bash-completion/completions/hamr", "zsh": "zsh/vendor-completions/_hamr", "fish": "fish/vendor_completions.d/hamr.fish",
	} {
		Equal(t, read(t, usr, "share", file), home.Run("completion", shell))
	}
	Equal(t, read(t, usr, "share/doc/hamr/copyright"), read(t, checkout(t), "LICENSE"))
	Equal(t, read(t, usr, "share/doc/hamr/docs/install.md"), read(t, checkout(t), "docs/install.md"))
	Contains(t, read(t, usr, "share/doc/hamr/NOTICES.txt"), "modernc.org/sqlite")

	carryModel(t, home, cached(".cache/hamr/models"))
	remembers(t, home, ".local/share/hamr")
}
