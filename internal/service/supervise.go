package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// The pause before a restart doubles up to this, and starts again after a run as long.
const longestPause = time.Minute

// Supervise runs "hamr service serve FOLDER" again and again, until ctx ends or the service is
// stopped. The server gets the inherited variables and the job's.
func (s Service) Supervise(ctx context.Context, inherited []string) error {
	job, err := s.Job()
	if err != nil {
		return err
	}
	// It takes a few tries if Status has the lock at that moment.
	lock := flock.New(s.path(lockFile))
	defer lock.Close()
	if !await(ctx, 3*time.Second, func() (held bool) { held, err = lock.TryLock(); return held || err != nil }) || err != nil {
		return err // none if there is a supervisor already, as after a second login
	}
	os.Remove(s.path(stopFile))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.watchForStop(ctx, stop)

	for name, value := range job.Variables {
		inherited = append(inherited, name+"="+value)
	}
	for pause := time.Second; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		began, out := time.Now(), &log{path: s.Log()}
		s.tell(state{})
		s.logger(job, out).Info("starting", "program", job.Program)
		err := s.runServer(ctx, job, inherited, out)
		if ctx.Err() != nil {
			s.logger(job, out).Info("stopped", "how", ending(err))
			break
		}
		if time.Since(began) > longestPause {
			pause = time.Second
		}
		failure := ending(err)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			failure = out.last()
		}
		s.logger(job, out).Error("the server has ended", "how", ending(err), "restart_in", pause.String())
		s.tell(state{Server: s.state().Server, Failure: failure})
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}

func ending(err error) string {
	if err == nil {
		return "exit status 0"
	}
	return err.Error()
}

func (s Service) watchForStop(ctx context.Context, stop func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
			if _, err := os.Stat(s.path(stopFile)); err == nil {
				stop()
			}
		}
	}
}

func (s Service) logger(job Job, out io.Writer) *slog.Logger {
	if cmp.Or(s.state().Server, job.Server).JSONLog {
		return slog.New(slog.NewJSONHandler(out, nil))
	}
	return slog.New(slog.NewTextHandler(out, nil))
}

// runServer stops the server by closing its input, which works on every system, and also if the supervisor is killed.
func (s Service) runServer(ctx context.Context, job Job, env []string, out io.Writer) error {
	if _, err := os.Stat(job.Dir); err != nil {
		return fmt.Errorf(`paths in the settings are relative to a folder that is gone (%w); run "hamr service install" again`, err)
	}
	cmd := exec.Command(job.Program, "service", "serve", s.Dir)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = job.Dir, env, out, out, windowless()
	cmd.WaitDelay = time.Second // for a pdftotext that outlives it
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return moved(err)
	}
	defer context.AfterFunc(ctx, func() {
		input.Close()
		time.AfterFunc(s.state().Server.stopLimit(), func() { _ = cmd.Process.Kill() })
	})()
	return cmd.Wait()
}

// Supervised returns a context for the server, which ends when its supervisor closes the input.
func Supervised(ctx context.Context, input io.Reader) context.Context {
	signal.Ignore(syscall.SIGPIPE) // without a supervisor, a line of log would be the end
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, input)
	}()
	return ctx
}
