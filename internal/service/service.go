// Package service starts hamr at login and keeps it running.
//
// The systems differ only in how they are told to start "hamr service run FOLDER" at login. That
// process supervises: it runs the server as its child, keeps the log, and restarts it. The folder is
// private, and holds the settings and the files by which the processes learn of each other.
package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"hamr/internal/api"
	"hamr/internal/disk"
)

// The files in a service's folder.
const (
	jobFile   = "settings.json"
	stateFile = "state.json"
	lockFile  = "run.lock" // held by the supervisor
	stopFile  = "stop"     // asks it to stop: Windows has no signal for a process without a console
	logFile   = "hamr.log"
)

// Service is the folder of a user's service, which need not exist.
type Service struct{ Dir string }

// Job is what a service runs.
type Job struct {
	Program   string            `json:"program"`
	Dir       string            `json:"dir"` // the working directory
	Flags     map[string]string `json:"flags"`
	Variables map[string]string `json:"variables"`
	Server    Server            `json:"server"` // as it was on installing
}

// Server is what a job's settings come to. An edit of hamr.env may change it from one start to the next.
type Server struct {
	URL      string        `json:"url"`
	Data     string        `json:"data"`
	Stopping time.Duration `json:"stopping_ns"` // the longest that it takes to stop
	JSONLog  bool          `json:"json_log"`
}

// stopLimit is how long a server is given before it is killed.
func (s Server) stopLimit() time.Duration { return s.Stopping + 10*time.Second }

// state is that of the server's latest start.
type state struct {
	Server  Server `json:"server"`
	PID     int    `json:"pid,omitempty"`
	Failure string `json:"failure,omitempty"` // why it has ended
}

// Status is how a service is doing.
type Status struct {
	Job     Job
	Server  Server
	PID     int    // the server's
	Active  bool   // the supervisor runs
	Answers bool   // and so does the server
	Failure string // why it does not
}

// ErrNotInstalled is for a folder without a job.
var ErrNotInstalled = errors.New(`the service is not installed; "hamr service install" does that`)

func (s Service) path(name string) string { return filepath.Join(s.Dir, name) }

// Log returns the path of the log.
func (s Service) Log() string { return s.path(logFile) }

// Settings returns the path of the file that holds the job.
func (s Service) Settings() string { return s.path(jobFile) }

// Job returns the installed one.
func (s Service) Job() (job Job, err error) {
	data, err := os.ReadFile(s.Settings())
	if errors.Is(err, os.ErrNotExist) {
		return job, ErrNotInstalled
	}
	if err != nil {
		return job, err
	}
	if json.Unmarshal(data, &job) != nil || job.Program == "" { // the parser's error could quote a secret
		return job, fmt.Errorf(`%s is damaged; run "hamr service install" again`, s.Settings())
	}
	return job, nil
}

func (s Service) save(job Job) error {
	next := s.Settings() + ".new"
	err := cmp.Or(os.MkdirAll(s.Dir, 0o700), remove(next, next+disk.Partial))
	if err == nil {
		err = disk.Create(next, func(w io.Writer) error {
			e := json.NewEncoder(w)
			e.SetIndent("", "  ")
			return e.Encode(job)
		})
	}
	if err != nil {
		return err
	}
	return os.Rename(next, s.Settings())
}

// state returns the zero one while there is none, or only half of one.
func (s Service) state() (st state) {
	data, _ := os.ReadFile(s.path(stateFile))
	_ = json.Unmarshal(data, &st)
	return st
}

// tell may fail, as on a full disk: that is no reason not to serve.
func (s Service) tell(st state) {
	data, _ := json.Marshal(st)
	_ = os.WriteFile(s.path(stateFile), data, 0o600)
}

// Starting is called by the server, once it knows its settings.
func (s Service) Starting(server Server) { s.tell(state{Server: server, PID: os.Getpid()}) }

// Status asks the service's files and its server.
func (s Service) Status(ctx context.Context) (Status, error) {
	job, err := s.Job()
	if err != nil {
		return Status{}, err
	}
	before, active := s.state(), s.active()
	// After a failure, whatever answers at that address is another program.
	answered := active && before.Server.URL != "" && before.Failure == "" && answers(ctx, before.Server.URL)
	now := s.state()
	return Status{job, cmp.Or(now.Server, job.Server), now.PID, active, answered && now == before, now.Failure}, nil
}

func (s Service) active() bool {
	lock := flock.New(s.path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func answers(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	scheme, address, _ := strings.Cut(url, "://")
	return api.Local(scheme, address).Health(ctx) == nil
}

// await asks at intervals until done says so, and reports whether it did within the limit.
func await(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(100 * time.Millisecond):
		}
	}
	return true
}
