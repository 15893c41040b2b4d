package store

import (
	"context"
	"time"

	"hamr/internal/memory"
)

// Lease implements memory.Store. A lease is a row of jobs, whose "queued" is the holder.
func (s *Store) Lease(ctx context.Context, name memory.Scope, work memory.Work, holder int64, now time.Time, lease time.Duration) (held bool, err error) {
	kind := "lease " + string(work)
	err = s.transact(ctx, within(name, func(t *tx, sc *scope) error {
		held = false
		if lease == 0 {
			return t.exec(`DELETE FROM jobs WHERE scope = ? AND kind = ? AND subject = 0 AND queued = ?`, sc.id, kind, holder)
		}
		// One that ends later than any could was taken before the clock was set back.
		return t.each(into(&held), `INSERT INTO jobs (scope, kind, subject, queued, leased_until) VALUES (?1, ?2, 0, ?3, ?4)
			ON CONFLICT (scope, kind, subject) DO UPDATE SET queued = excluded.queued, leased_until = excluded.leased_until
			WHERE jobs.queued = excluded.queued OR jobs.leased_until NOT BETWEEN ?5 AND ?6 RETURNING true`,
			sc.id, kind, holder, now.Add(lease).UnixMicro(), now.UnixMicro()+1, now.Add(10*lease).UnixMicro())
	}))
	return held && err == nil, err
}

// Queued implements memory.Store.
func (s *Store) Queued(ctx context.Context) (map[memory.Work]int, error) {
	counts := map[memory.Work]int{}
	return counts, s.view(ctx, func(t *tx) error {
		return t.each(func(row Row) error {
			var work string
			var n int
			err := row.Scan(&work, &n)
			counts[memory.Work(work)] = n
			return err
		}, `SELECT kind, count(*) FROM jobs WHERE kind IN ('embed', 'consolidate', 'scrub') GROUP BY kind`)
	})
}
