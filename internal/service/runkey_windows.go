package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const (
	runPath      = `Software\Microsoft\Windows\CurrentVersion\Run`
	approvedPath = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run` // the switches under Startup apps
	valueName    = "hamr"
)

// runKey has a value under the user's Run key. A Windows service would need an administrator, and
// another account or this one's password. The supervisor is a copy of hamr that gets no console.
type runKey struct{ Service }

func newRunKey(s Service) manager { return runKey{s} }

func windowless() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

func (m runKey) program() string { return m.path("hamr-service.exe") }

func (m runKey) command() string {
	return fmt.Sprintf(`"%s" service run "%s"`, m.program(), m.Dir)
}

func (m runKey) check() error {
	if len(windows.StringToUTF16(m.command())) > 260 {
		return fmt.Errorf("the path %s is too long for Windows to start a program from at login", m.Dir)
	}
	return nil
}

func (m runKey) register(job Job) error {
	program, err := os.ReadFile(job.Program)
	if err != nil {
		return err
	}
	if err := errors.Join(withoutConsole(program), m.unregister()); err != nil {
		return err
	}
	if err := os.WriteFile(m.program(), program, 0o700); err != nil {
		return err
	}
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runPath, registry.SET_VALUE)
	if err == nil {
		defer key.Close()
		err = key.SetStringValue(valueName, m.command())
	}
	if err != nil {
		return fmt.Errorf(`write HKEY_CURRENT_USER\%s: %w`, runPath, err)
	}
	// A terminal may end all the processes of its job when it closes. Not every job can be left.
	for _, flags := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
		cmd := exec.Command(m.program(), "service", "run", m.Dir)
		cmd.Dir, cmd.SysProcAttr = m.Dir, &syscall.SysProcAttr{CreationFlags: flags | windows.DETACHED_PROCESS}
		if err = cmd.Start(); err == nil {
			return cmd.Process.Release()
		}
	}
	return err
}

func (runKey) registered() bool {
	switched, _ := readValue(approvedPath)
	_, found := readValue(runPath)
	return found && switched[0]&1 == 0 // odd is off
}

func readValue(path string) (value [1024]byte, found bool) {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE)
	if err == nil {
		defer key.Close()
		_, _, err = key.GetValue(valueName, value[:])
	}
	return value, err == nil
}

func (m runKey) unregister() error {
	for _, path := range []string{runPath, approvedPath} {
		key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.SET_VALUE)
		if err == nil {
			err = key.DeleteValue(valueName)
			key.Close()
		}
		if err != nil && !errors.Is(err, registry.ErrNotExist) {
			return fmt.Errorf(`write HKEY_CURRENT_USER\%s: %w`, path, err)
		}
	}
	var err error // a program stays in use for a moment after it has let go of its lock
	await(context.Background(), 10*time.Second, func() bool { err = remove(m.program()); return err == nil })
	return err
}
