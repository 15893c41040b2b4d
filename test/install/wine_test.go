//go:build install && linux && amd64

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "hamr/test/harness"
)

// Go needs ProcessPrng, which Windows has and Debian 12's Wine 8.0 lacks. This
// describes a library with no code, which forwards it to the older RtlGenRandom.
const processPrng = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"

// bootWine gives the home a Windows of its own, and returns the folder of the home that is %LocalAppData%.
func bootWine(t *testing.T, home *Home) string {
	prefix := filepath.Join(home.Dir, "wine")
	Must(t, os.Mkdir(prefix, 0o700))
	// The overrides keep Wine from offering to download .NET and a browser, and from making menus.
	home.With("PATH="+os.Getenv("PATH"), "WINEPREFIX="+prefix, "WINEDEBUG=-all", "DISPLAY=", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=")
	// What these start stays in the background, and would hold a pipe open.
	unheard := func(name string, args ...string) {
		t.Helper()
		cmd := exec.Command(name, args...)
		cmd.Env = append(os.Environ(), home.Env...)
		if err := cmd.Run(); err != nil {
			t.Fatalf("%s: %v", cmd, err)
		}
	}
	unheard("wineserver", "--persistent")
	t.Cleanup(func() {
		unheard("wineserver", "--kill")
		unheard("wineserver", "--wait")
	})
	unheard("wine", "wineboot", "--init")

	library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll")
	if _, err := os.Stat(library); err != nil {
		run(t, home.Dir, "x86_64-w64-mingw32-ld", "--shared", "--entry", "0", "-o", library, home.Write("forward.def", processPrng))
	}
	local, _ := filepath.Glob(filepath.Join(prefix, "drive_c/users/*/AppData/Local"))
	if len(local) != 1 {
		t.Fatalf("want one %%LocalAppData%%, and Wine made %q", local)
	}
	folder, err := filepath.Rel(home.Dir, local[0])
	Must(t, err)
	return folder
}

func TestWindowsUnderWine(t *testing.T) {
	t.Parallel()
	wine, err := exec.LookPath("wine")
	if err != nil {
		t.Fatalf("%v; install wine, wine64 and binutils-mingw-w64-x86-64, or give -skip Wine", err)
	}
	archive := released(t, "*_windows_amd64.zip")[0]
	home := emptyHome(t, wine, unpack(t, archive))
	data := filepath.Join(bootWine(t, home), "hamr")
	Contains(t, home.Run("version"), "hamr v"+named(archive)[1]+" (", "windows/amd64")
	carryModel(t, home, cached(filepath.Join(data, "models")))
	s := remembers(t, home, data, "--timezone", "Asia/Tokyo")

	// Windows has no files of time zones, so these come from the binary.
	s.TellAt("2024-03-01T20:00:00Z", "I play the cello in an amateur orchestra.")
	Contains(t, s.Block("Do I play the cello?"), "[2024-03-02]")
}
