package store

import (
	"context"
	"time"

	"hamr/internal/memory"
)

func (t *tx) queue(sc *scope, jobs ...memory.Job) error {
	for _, job := range jobs {
		err := t.exec(`INSERT INTO jobs (scope, kind, subject, queued) VALUES (?, ?, ?, ?)
			ON CONFLICT (scope, kind, subject) DO UPDATE SET queued = CASE jobs.kind WHEN 'embed' THEN jobs.queued ELSE excluded.queued END, restored = 0`,
			sc.id, job.Work, job.Subject, sc.lastChange)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) endJobs(sc *scope, r *memory.Revision) error {
	for _, job := range r.Done {
		if err := t.exec(`DELETE FROM jobs WHERE scope = ? AND kind = ? AND subject = ? AND queued <= ?`, sc.id, job.Work, job.Subject, r.Position); err != nil {
			return err
		}
	}
	return nil
}

// Jobs implements memory.Store.
func (s *Store) Jobs(ctx context.Context, name memory.Scope, work memory.Work, limit int) (ids []memory.ID, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(onto(&ids), `SELECT subject FROM jobs WHERE scope = ? AND kind = ? ORDER BY subject LIMIT ?`, sc.id, work, limit)
	})
	return ids, err
}

// Shown implements memory.Store.
func (s *Store) Shown(ctx context.Context, name memory.Scope, memories []memory.ID) (ids []memory.ID, err error) {
	err = s.read(ctx, name, func(t *tx, sc *scope) error {
		return t.each(onto(&ids), `SELECT DISTINCT r.message FROM quotes q JOIN receipts r ON r.scope = q.scope AND r.id = q.receipt
			WHERE q.scope = ? AND q.memory IN (SELECT value FROM json_each(?)) AND r.message != 0`, sc.id, list(memories))
	})
	return ids, err
}

// scopes returns those that a condition selects.
func (s *Store) scopes(ctx context.Context, condition string, args ...any) (found []memory.Scope, err error) {
	err = s.view(ctx, func(t *tx) error {
		return t.each(func(rows Row) error {
			var name memory.Scope
			err := rows.Scan(&name.User, &name.Space)
			found = append(found, name)
			return err
		}, `SELECT user, space FROM scopes WHERE `+condition+` ORDER BY scope`, args...)
	})
	return found, err
}

// Backlog implements memory.Store.
func (s *Store) Backlog(ctx context.Context, work memory.Work) ([]memory.Scope, error) {
	return s.scopes(ctx, `scope IN (SELECT scope FROM jobs INDEXED BY jobs_by_age WHERE kind = ?1)
		AND NOT (?1 = 'consolidate' AND held_until BETWEEN ?2 AND ?3)`, work, time.Now().UnixMicro(), time.Now().Add(time.Hour).UnixMicro()) // the clock may have been set back
}

// Spaces implements memory.Store.
func (s *Store) Spaces(ctx context.Context, user string) ([]memory.Scope, error) {
	return s.scopes(ctx, `user = ?`, user)
}

// Due implements memory.Store.
func (s *Store) Due(ctx context.Context, now, oldest time.Time) ([]memory.Scope, error) {
	const expired = `scope IN (SELECT scope FROM memories INDEXED BY memories_expiring WHERE expires > 0 AND expires <= ?)`
	if oldest.IsZero() {
		return s.scopes(ctx, expired, now.UnixMicro())
	}
	return s.scopes(ctx, expired+` OR EXISTS (SELECT true FROM memories m WHERE m.scope = scopes.scope AND kind = 'message' AND time < ? AND status != 'forgotten')`,
		now.UnixMicro(), oldest.UnixMicro())
}

// Scrub implements memory.Store.
func (s *Store) Scrub(ctx context.Context) error {
	var jobs [][2]int64 // scope, and when it was queued
	err := s.view(ctx, func(t *tx) error {
		return t.each(func(rows Row) error {
			jobs = append(jobs, [2]int64{})
			return rows.Scan(&jobs[len(jobs)-1][0], &jobs[len(jobs)-1][1])
		}, `SELECT scope, queued FROM jobs WHERE kind = ?`, memory.Scrubbing)
	})
	if err != nil || len(jobs) == 0 {
		return err
	}
	if err := s.db.Purge(ctx); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) (err error) {
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = t.exec(`DELETE FROM jobs WHERE scope = ? AND kind = ? AND queued = ?`, jobs[i][0], memory.Scrubbing, jobs[i][1])
		}
		return err
	})
}
