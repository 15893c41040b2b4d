//go:build install && linux

package install

import (
	"archive/zip"
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "hamr/test/harness"
)

const maxSize = 40_000_000 // bytes of a binary

// released returns the files in dist/ that match a pattern. There must be one.
func released(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(checkout(t), "dist", pattern))
	Must(t, err)
	if len(paths) == 0 {
		t.Fatalf("dist/ has no %s; run scripts/release first", pattern)
	}
	return paths
}

func archives(t *testing.T) []string {
	return slices.Concat(released(t, "*.tar.gz"), released(t, "*.zip"))
}

// named returns the parts of a name such as hamr_1.2.3_linux_amd64.tar.gz.
func named(path string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".zip"), ".tar.gz"), "_")
}

// unpack returns the path of the binary in a new copy of an archive's folder.
func unpack(t *testing.T, archive string) string {
	dir := t.TempDir()
	binary := filepath.Join(dir, strings.Join(named(archive), "_"), "hamr")
	if filepath.Ext(archive) != ".zip" {
		run(t, dir, "tar", "-xzf", archive)
		return binary
	}
	files, err := zip.OpenReader(archive)
	Must(t, err)
	defer files.Close()
	Must(t, os.CopyFS(dir, files))
	return binary + ".exe"
}

func TestChecksums(t *testing.T) {
	t.Parallel()
	sums := released(t, "checksums.txt")[0]
	report := run(t, filepath.Dir(sums), "env", "LC_ALL=C", "sha256sum", "--check", "--strict", sums)
	for _, path := range append(archives(t), released(t, "*.deb")...) {
		Contains(t, report, filepath.Base(path)+": OK")
	}
}

func TestEveryArchive(t *testing.T) {
	t.Parallel()
	for _, archive := range archives(t) {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			binary, name := unpack(t, archive), named(archive)
			if size := len(read(t, binary)); size >= maxSize {
				t.Errorf("the binary has %d bytes; want fewer than %d", size, maxSize)
			}
			build, err := buildinfo.ReadFile(binary)
			Must(t, err)
			Contains(t, build.String(), "GOOS="+name[2], "GOARCH="+name[3], "CGO_ENABLED=0", "-trimpath=true")
			if name[2] == "linux" {
				checkStatic(t, binary)
			}

			dir := filepath.Dir(binary)
			for _, file := range []string{"LICENSE", "README.md", "docs/install.md", "docs/inspector.png"} {
				Equal(t, read(t, dir, file), read(t, checkout(t), file))
			}
			notices := read(t, dir, "NOTICES.txt")
			Contains(t, notices, "The Go Authors", "preact", "Gitleaks")
			for _, module := range build.Deps {
				Contains(t, notices, module.Path+"@"+module.Version)
			}
		})
	}
}

func checkStatic(t *testing.T, binary string) {
	file, err := elf.Open(binary)
	Must(t, err)
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("the binary is not static: it has %v", segment.Type)
		}
	}
}

func TestArchiveWithAFolderForTheModel(t *testing.T) {
	t.Parallel()
	archive := released(t, "*_linux_"+runtime.GOARCH+".tar.gz")[0]
	home := emptyHome(t, unpack(t, archive))
	Contains(t, home.Run("version"), "hamr v"+named(archive)[1]+" (")
	carryModel(t, home, "minilm")
	remembers(t, home, ".local/share/hamr", "--embedder", filepath.Join(home.Dir, "minilm"))
}
