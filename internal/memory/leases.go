package memory

import (
	"context"
	"time"
)

// Work that is leased, but has no jobs.
const (
	Expiring Work = "expire"
	Refining Work = "refine"
)

// Workload is the part of a Store by which processes share the background work.
type Workload interface {
	// Lease gives a holder such work on a scope for a time, unless another has it. The
	// holder renews it by asking again, and gives it up by asking for no time.
	Lease(ctx context.Context, scope Scope, work Work, holder int64, now time.Time, lease time.Duration) (held bool, err error)

	// ClaimIn is Store.Claim in a given scope, last stored first.
	ClaimIn(ctx context.Context, scope Scope, now time.Time, lease time.Duration, limit int) ([]Memory, error)

	// Queued counts the jobs of all scopes.
	Queued(ctx context.Context) (map[Work]int, error)
}
