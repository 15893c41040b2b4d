package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"hamr/internal/memory"
)

// ScheduleKeeps is how many backups a schedule leaves when no retention is set. It would otherwise fill the disk.
const ScheduleKeeps = 14

// Run makes a backup whenever the newest in the target is older than Every, until ctx ends.
// After each look it reports that backup's time, which is zero if it is unknown, and any failure.
func (m Maker) Run(ctx context.Context, log *slog.Logger, report func(newest time.Time, err error)) {
	if m.Keep == 0 && m.MaxAge == 0 {
		m.Keep = ScheduleKeeps
	}
	for retry := time.Minute; ; {
		newest, err := m.catchUp(ctx, log)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			log.Error("the backup failed", "err", err)
		}
		report(newest, err)
		next := newest.Add(m.Every)
		if err != nil && next.Before(time.Now()) {
			next, retry = time.Now().Add(min(retry, m.Every)), min(2*retry, time.Hour)
		} else {
			retry = time.Minute
		}
		await(ctx, time.Now, next)
		if ctx.Err() != nil {
			return
		}
	}
}

// await returns at a time of the wall clock, which it reads again each minute, since timers stand
// still while a laptop sleeps. If the clock is set back, it waits no longer than it first meant to.
func await(ctx context.Context, now func() time.Time, next time.Time) {
	next = next.Round(0)
	ctx, cancel := context.WithTimeout(ctx, next.Sub(now()))
	defer cancel()
	for ctx.Err() == nil && now().Before(next) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
	}
}

// catchUp makes a backup if one is due, and returns the time of the newest.
func (m Maker) catchUp(ctx context.Context, log *slog.Logger) (newest time.Time, err error) {
	err = m.alone(ctx, func() error {
		own, others, err := m.list(ctx)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// One that a wrong clock has dated in the future must not hold the schedule up.
		if i := slices.IndexFunc(own, func(f File) bool { return !f.Time.After(time.Now()) }); i >= 0 {
			newest = own[i].Time
		}
		if time.Since(newest) < m.Every {
			return nil
		}
		if len(own) == 0 && len(others) > 0 { // an empty backup would be the one that a restore takes
			scopes, err := m.store.Scopes(ctx)
			if err == nil && !slices.ContainsFunc(scopes, func(u memory.Usage) bool { return !u.Empty }) {
				return fmt.Errorf("this memory is empty, and backups of another store are there; %s", ifLost(others[0]))
			}
		}
		made, err := m.make(ctx)
		if made.Name != "" {
			newest = made.Time
			log.Info("made a backup", "file", made.Address, "bytes", made.Size, "removed", len(made.Removed))
			for _, warning := range made.Warnings() {
				log.Warn(warning)
			}
		}
		return err
	})
	return newest, err
}
