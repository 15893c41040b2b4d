package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hamr/internal/memory"
)

// Receipts returns a page of a scope's receipts, newest first. The first has those of turns under way too.
func (e *Engine) Receipts(ctx context.Context, scope memory.Scope, filter memory.ReceiptFilter) (seen []memory.Receipt, err error) {
	wanted, openers := filter.Limit, map[string]*opener{}
	for {
		page, err := e.receiptPage(ctx, scope, filter)
		for _, r := range page {
			if err == nil && len(seen) < wanted && sees(ctx, scope, r) {
				openers[r.Author] = cmp.Or(openers[r.Author], e.openerFor(cmp.Or(scope.User, r.Author)))
				err = openers[r.Author].receipt(ctx, &r)
				seen = append(seen, r)
			}
		}
		if err != nil || len(seen) == wanted || len(page) < filter.Limit {
			return seen, err
		}
		filter.Before, filter.Limit = page[len(page)-1].ID, max(wanted, 500)
	}
}

// sees reports whether a receipt is the actor's to see: in a shared space, each member has their own.
func sees(ctx context.Context, scope memory.Scope, r memory.Receipt) bool {
	return ActorOf(ctx).Operator || r.Author == authorIn(ctx, scope)
}

func (e *Engine) receiptPage(ctx context.Context, scope memory.Scope, filter memory.ReceiptFilter) ([]memory.Receipt, error) {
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
			all = append(all, e.unerased(ctx, scope, r))
		}
	}
	slices.SortFunc(all, func(a, b memory.Receipt) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) })
	return all[:min(len(all), filter.Limit)], err
}

// unerased drops the block of a receipt that is not stored yet, if any process has erased something since it was made.
func (e *Engine) unerased(ctx context.Context, scope memory.Scope, r memory.Receipt) memory.Receipt {
	if r.Block == "" {
		return r
	}
	ctx, cancel := e.patient(ctx, commitPatience)
	defer cancel()
	const reach = 10_000
	changes, _, err := e.store.Changes(ctx, scope, r.Position, reach)
	if errors.Is(err, memory.ErrPruned) || len(changes) == reach || slices.ContainsFunc(changes, func(c memory.Change) bool { return c.What == "erased" }) {
		r.Erase()
	}
	return r
}
