package service

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnitQuotesPaths(t *testing.T) {
	for _, c := range []struct{ program, dir, want string }{
		{"/opt/é 100%/hamr", `/home/$a "b" \c`, `"/opt/é 100%%/hamr" "service" "run" "/home/$$a \"b\" \\c"`},
		{"/home/o'neil/hamr", "/a\nb", `"/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/home/o'neil/hamr" "service" "run" "/a\nb"`},
	} {
		if unit := (systemd{Service{c.dir}}).unit(Job{Program: c.program}); !strings.Contains(unit, "\nExecStart="+c.want+"\n") {
			t.Errorf("want ExecStart=%s in\n%s", c.want, unit)
		}
	}
}

// launchctl keeps a label taken for a while after bootout, as the real one is reported to.
const launchctl = `#!/bin/sh
echo "$*" >>"$HOME/calls"
case $1 in
bootout) [ -e "$HOME/loaded" ] || exit 3; mv "$HOME/loaded" "$HOME/leaving" ;;
bootstrap)
	if rm "$HOME/leaving" || [ -e "$HOME/loaded" ]; then echo "Bootstrap failed: 5: Input/output error"; exit 5; fi
	cp "$3" "$HOME/loaded" ;;
esac
`

func TestLaunchAgent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	must(t, os.WriteFile(filepath.Join(home, "launchctl"), []byte(launchctl), 0o700))
	m, program := launchd{Service{"/Users/é/Application Support"}}, `/a <b> & "c" 'd'/hamr`
	must(t, m.check())
	must(t, m.register(Job{Program: "/old/hamr"}))
	must(t, m.register(Job{Program: program}))

	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	loaded, _ := os.ReadFile(filepath.Join(home, "loaded"))
	must(t, xml.Unmarshal(loaded, &plist))
	if want := []string{program, "service", "run", m.Dir}; !slices.Equal(plist.Arguments, want) || !m.registered() {
		t.Errorf("got %q, want %q, registered", plist.Arguments, want)
	}
	must(t, m.unregister())
	must(t, m.unregister())
	if m.registered() {
		t.Error("the agent is left")
	}

	domain := fmt.Sprint("gui/", os.Getuid())
	out, enable := "bootout "+domain+"/local.hamr\n", "enable "+domain+"/local.hamr\n"
	in := "bootstrap " + domain + " " + home + "/Library/LaunchAgents/local.hamr.plist\n"
	want := "print " + domain + "\n" + out + enable + in + out + enable + in + in + out + out
	if calls, _ := os.ReadFile(filepath.Join(home, "calls")); string(calls) != want {
		t.Errorf("got\n%swant\n%s", calls, want)
	}
}

func TestWithoutConsole(t *testing.T) {
	header := pe.OptionalHeader64{Magic: 0x20b, Subsystem: pe.IMAGE_SUBSYSTEM_WINDOWS_CUI, DllCharacteristics: 0x8160, NumberOfRvaAndSizes: 16}
	program := append([]byte("MZ"), make([]byte, 126)...)
	program[0x3c] = 128
	for _, part := range []any{[]byte("PE\x00\x00"), pe.FileHeader{Machine: pe.IMAGE_FILE_MACHINE_ARM64, SizeOfOptionalHeader: uint16(binary.Size(header))}, header} {
		program, _ = binary.Append(program, binary.LittleEndian, part)
	}
	must(t, withoutConsole(program))
	f, err := pe.NewFile(bytes.NewReader(program))
	must(t, err)
	if header.Subsystem = pe.IMAGE_SUBSYSTEM_WINDOWS_GUI; *f.OptionalHeader.(*pe.OptionalHeader64) != header {
		t.Errorf("got %+v", f.OptionalHeader)
	}
	for _, other := range [][]byte{nil, program[:100], program[:140], bytes.Repeat([]byte("text"), 100)} {
		if withoutConsole(other) == nil {
			t.Errorf("took %.20q for a program", other)
		}
	}
}

func TestLogIsBounded(t *testing.T) {
	l := &log{path: filepath.Join(t.TempDir(), logFile)}
	for n := range 40 {
		fmt.Fprintf(l, "%*d\n", logLimit/10, n)
	}
	fmt.Fprint(l, "hamr: a fault\nin two lines\n")
	old, _ := os.ReadFile(l.path + older)
	current, _ := os.ReadFile(l.path)
	if files, _ := filepath.Glob(l.path + "*"); len(files) != 2 || max(len(old), len(current)) > logLimit {
		t.Errorf("%q have %d and %d bytes", files, len(current), len(old))
	}
	if got := strings.Join(strings.Fields(string(old)+string(current)), " "); got != "27 28 29 30 31 32 33 34 35 36 37 38 39 hamr: a fault in two lines" {
		t.Errorf("the log has %q", got)
	}
	if got := l.last(); got != "a fault\nin two lines" {
		t.Errorf("last is %q", got)
	}
}
