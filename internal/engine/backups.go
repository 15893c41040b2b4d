package engine

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Backup is the state of a server's scheduled backups.
type Backup struct {
	Newest   time.Time `json:"newest,omitzero" doc:"When the newest backup was begun"`
	Error    string    `json:"error,omitempty" doc:"Why the last attempt failed, if it did"`
	Failures int64     `json:"failures" doc:"Attempts that failed since hamr started"`
}

// WatchBackups adds backups to the metrics, and returns the function to which one goroutine
// reports each attempt. newest is zero if it is not known. Call it at most once.
func (e *Engine) WatchBackups() (report func(newest time.Time, err error)) {
	add := promauto.With(e.Metrics)
	add.NewCounterFunc(prometheus.CounterOpts{Name: "hamr_backup_failures_total", Help: "Scheduled backups that failed."},
		func() float64 { return float64(cmp.Or(e.Backup(), new(Backup)).Failures) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "hamr_backup_newest_timestamp_seconds", Help: "When the newest backup was begun; 0 if none is known."},
		func() float64 { return float64(max(0, cmp.Or(e.Backup(), new(Backup)).Newest.Unix())) })
	return e.noteBackup
}

func (e *Engine) noteBackup(newest time.Time, err error) {
	b := *cmp.Or(e.Backup(), new(Backup))
	b.Newest, b.Error = cmp.Or(newest, b.Newest), ""
	if err != nil {
		b.Error = err.Error()
		b.Failures++
	}
	e.backup.Store(&b)
}

// Backup returns nil until an attempt has been reported.
func (e *Engine) Backup() *Backup { return e.backup.Load() }
