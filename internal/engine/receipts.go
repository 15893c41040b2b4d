package engine

import (
	"cmp"
	"context"
	"slices"

	"hamr/internal/memory"
)

// Receipts returns a page of a scope's receipts, newest first. The first has those of turns under way too.
func (e *Engine) Receipts(ctx context.Context, scope memory.Scope, filter memory.ReceiptFilter) ([]memory.Receipt, error) {
	var open []memory.Receipt
	e.open.Range(func(key, value any) bool {
		if key.(receiptKey).scope == scope && filter.Before == "" && filter.Messages == nil {
			open = append(open, value.(memory.Receipt))
		}
		return true
	})
	all, err := e.store.Receipts(ctx, scope, filter)
	for _, r := range open {
		if !slices.ContainsFunc(all, func(stored memory.Receipt) bool { return stored.ID == r.ID }) {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b memory.Receipt) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) })
	return all[:min(len(all), filter.Limit)], err
}
