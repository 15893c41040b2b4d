package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// manager is the part of a system that starts programs at login.
type manager interface {
	// check says why a service cannot be installed from this session.
	check() error
	// register has the supervisor started at each login, and now. None is running.
	register(job Job) error
	registered() bool
	// unregister undoes as much of register as was done.
	unregister() error
}

func (s Service) manager() manager {
	switch runtime.GOOS {
	case "windows":
		return newRunKey(s)
	case "darwin":
		return launchd{s}
	}
	return systemd{s}
}

// Mine returns this user's service. A user has one, so no XDG variable moves it: every shell must find it.
func Mine() (Service, error) {
	place, below := os.UserHomeDir, ".local/state/hamr-service"
	switch runtime.GOOS {
	case "darwin":
		place, below = os.UserConfigDir, "hamr-service"
	case "windows":
		place, below = os.UserCacheDir, "hamr-service"
	}
	dir, err := place()
	if err == nil {
		dir, err = filepath.Abs(filepath.Join(dir, below))
	}
	return Service{dir}, err
}

// goRun matches where "go run" puts a program: in a temporary folder, or in the build cache.
var goRun = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// Program returns the path by which this program was called. If that is a link, it survives an upgrade where its target may not.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if goRun.MatchString(filepath.ToSlash(self)) {
		return "", errors.New(`this hamr was built by "go run", and will be deleted; run "go install ./cmd/hamr", and then "hamr service install"`)
	}
	called, _ := exec.LookPath(os.Args[0])
	a, _ := os.Stat(called)
	if b, _ := os.Stat(self); os.SameFile(a, b) {
		return filepath.Abs(called)
	}
	return self, nil
}

// AtLogin reports whether the system will start the service.
func (s Service) AtLogin() bool { return s.manager().registered() }

// Check says why the service cannot be installed from this session.
func (s Service) Check() error {
	if user := os.Getenv("SUDO_USER"); os.Getuid() == 0 && user != "" && user != "root" {
		return fmt.Errorf("under sudo, the service and its memory would be root's; run this as %s, without sudo", user)
	}
	return s.manager().check()
}

// Install replaces any earlier job, and waits for the server to answer. If it fails to start, all is put back as it was.
// One that is only slow, or that ctx stops the wait for, stays.
func (s Service) Install(ctx context.Context, job Job) error {
	texts := slices.Concat([]string{s.Dir, job.Program, job.Dir}, slices.Collect(maps.Values(job.Flags)), slices.Collect(maps.Values(job.Variables)))
	if !utf8.ValidString(strings.Join(texts, " ")) {
		return errors.New("a path, flag or variable is not in UTF-8, and cannot be saved; rename or unset it")
	}
	earlier, none := s.Job()
	if err := s.save(job); err != nil {
		return err
	}
	err := s.Restart(ctx)
	switch {
	case err == nil || errors.Is(err, errSlow):
		return err
	case none != nil:
		return errors.Join(err, cmp.Or(s.Uninstall(ctx), errors.New("nothing was installed")))
	}
	if again := s.save(earlier); again != nil {
		return errors.Join(err, again)
	}
	if again := s.Restart(ctx); again != nil {
		return fmt.Errorf("%w\nthe earlier settings are back, but with them too, %w", err, again)
	}
	return fmt.Errorf("%w\nthe service runs with its earlier settings", err)
}

var errSlow = errors.New(`the service is installed, but does not answer yet; see "hamr service status"`)

// Restart stops the server if it runs, starts it, and waits for it to answer.
func (s Service) Restart(ctx context.Context) error {
	job, err := s.Job()
	if err != nil {
		return err
	}
	if _, err := os.Stat(job.Program); err != nil {
		return moved(err)
	}
	if err := s.stop(ctx); err != nil {
		return err
	}
	os.Remove(s.path(stateFile))
	if err := s.manager().register(job); err != nil {
		return err
	}
	var st Status
	await(ctx, 2*time.Minute, func() bool { st, _ = s.Status(ctx); return st.Answers || st.Failure != "" })
	switch {
	case st.Answers:
		return nil
	case st.Failure != "":
		return errors.New("the server did not start: " + st.Failure)
	case !st.Active && ctx.Err() == nil:
		return fmt.Errorf("the system did not start %s; its own log may say why", job.Program)
	}
	return errSlow
}

func moved(err error) error {
	return fmt.Errorf(`%w; if hamr has moved, run "hamr service install" again`, err)
}

// stop returns once the server and its supervisor have ended. It is not given up halfway.
func (s Service) stop(ctx context.Context) error {
	defer os.Remove(s.path(stopFile))
	var err error
	if !await(context.WithoutCancel(ctx), s.state().Server.stopLimit()+10*time.Second, func() bool {
		if !s.active() {
			return true
		}
		err = os.WriteFile(s.path(stopFile), nil, 0o600) // each time, since a supervisor that is starting removes it
		return err != nil
	}) {
		return fmt.Errorf("the service does not stop; see %s", s.Log())
	}
	return err
}

// Uninstall stops the service, and removes its files and no others.
func (s Service) Uninstall(ctx context.Context) error {
	if err := s.stop(ctx); err != nil {
		return err
	}
	if err := s.manager().unregister(); err != nil {
		return err
	}
	err := remove(s.Settings(), s.path(stateFile), s.path(lockFile), s.Log(), s.Log()+older)
	os.Remove(s.Dir)
	return err
}

func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// run runs one of the system's tools, and puts what it said into the error.
func run(command ...string) error {
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %s", strings.Join(command, " "), cmp.Or(strings.TrimSpace(string(out)), err.Error()))
	}
	return nil
}
