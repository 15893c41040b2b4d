package engine

import (
	"cmp"
	"time"
)

// Backup is the state of a server's scheduled backups.
type Backup struct {
	Newest   time.Time `json:"newest,omitzero" doc:"When the newest backup was begun"`
	Error    string    `json:"error,omitempty" doc:"Why the last attempt failed, if it did"`
	Failures int64     `json:"failures" doc:"Attempts that failed since hamr started"`
}

// NoteBackup records the outcome of an attempt. newest is zero if it is not known. Only one goroutine may call it.
func (e *Engine) NoteBackup(newest time.Time, err error) {
	b := *cmp.Or(e.Backup(), new(Backup))
	b.Newest, b.Error = cmp.Or(newest, b.Newest), ""
	if err != nil {
		b.Error = err.Error()
		b.Failures++
	}
	e.backup.Store(&b)
}

// Backup returns nil until NoteBackup has been called.
func (e *Engine) Backup() *Backup { return e.backup.Load() }
