package api

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Receipt is a receipt as the API and the command line show it.
type Receipt struct {
	ID      string    `json:"id" doc:"As in X-Hamr-Receipt"`
	Time    time.Time `json:"time" doc:"When the request came"`
	Message string    `json:"message,omitempty" doc:"The id of the user's message, once it is stored"`
	Typed   string    `json:"typed,omitempty" doc:"The start of that message, unless it is forgotten"`
	Block   string    `json:"block" doc:"The exact text that went before the user's"`
	Recap   string    `json:"recap,omitempty" doc:"The text that stands in for folded messages, at the turn that folded them"`
	memory.Detail
	Violations []Violation       `json:"violations,omitempty" doc:"The turn's, in order"`
	Memories   map[string]Memory `json:"memories,omitempty" doc:"The candidates, and the memories of tools' calls, that still exist, as they are now, by id; not in a list"`
}

func showReceipt(ctx context.Context, e *engine.Engine, scope memory.Scope, r *memory.Receipt) (Receipt, error) {
	out := Receipt{ID: r.ID, Time: r.Time.UTC(), Message: idOrNone(r.Message), Detail: r.Detail}
	out.Recap, out.Block = r.Fold.Split(r.Block)
	violations, err := e.ViolationsOf(ctx, scope, r)
	out.Violations = each(violations, showViolation)
	if r.Message == 0 { // then it may be the store that failed
		return out, nil
	}
	if err != nil {
		return out, err
	}
	found, err := e.Memories(ctx, scope, r.Message)
	for _, m := range found {
		out.Typed = lang.Clip(m.Text, 2000)
	}
	return out, err
}

// ReadReceipt returns a receipt with its memories.
func ReadReceipt(ctx context.Context, e *engine.Engine, scope memory.Scope, id string) (Receipt, error) {
	r, err := e.Receipt(ctx, scope, id)
	if err != nil {
		return Receipt{}, fmt.Errorf("receipt %.40s of %s: %w", id, scope.Describe(), err)
	}
	named := each(r.Candidates, func(c memory.Candidate) string { return c.Memory })
	for _, call := range r.Calls {
		named = append(named, call.IDs...)
	}
	found, err := e.Memories(ctx, scope, each(named, func(text string) memory.ID {
		id, _ := memory.ParseID(text) // it was written from one
		return id
	})...)
	beside, failed := e.Beside(ctx, scope, &r)
	if err = cmp.Or(err, failed); err != nil {
		return Receipt{}, err
	}
	found = append(found, beside...)
	out, err := showReceipt(ctx, e, scope, &r)
	out.Memories = map[string]Memory{}
	for _, m := range found {
		out.Memories[m.ID.String()] = Show(&m, e.Now())
	}
	return out, err
}

type receiptInput struct {
	ID string `path:"id" doc:"From the X-Hamr-Receipt header of a chat's reply"`
}

func (a *api) receipt(ctx context.Context, in *receiptInput) (*body[Receipt], error) {
	r, err := ReadReceipt(ctx, a.engine, access.Scope(ctx), in.ID)
	return answer(ctx, a, r, err)
}

// Receipts is a page of them.
type Receipts struct {
	Receipts []Receipt `json:"receipts" nullable:"false" doc:"Newest first"`
	Next     string    `json:"next" doc:"The cursor of the next page; empty on the last"`
}

// ListReceipts returns a page in the API's shape.
func ListReceipts(ctx context.Context, e *engine.Engine, scope memory.Scope, p engine.Paging) (Receipts, error) {
	out := Receipts{Receipts: []Receipt{}}
	found, err := e.Receipts(ctx, scope, memory.ReceiptFilter{Before: p.Cursor, Limit: p.Limit + 1})
	if len(found) > p.Limit {
		found, out.Next = found[:p.Limit], found[p.Limit-1].ID
	}
	for i := 0; i < len(found) && err == nil; i++ {
		var r Receipt
		r, err = showReceipt(ctx, e, scope, &found[i])
		out.Receipts = append(out.Receipts, r)
	}
	return out, err
}

func (a *api) receipts(ctx context.Context, in *Paging) (*body[Receipts], error) {
	page, err := ListReceipts(ctx, a.engine, access.Scope(ctx), in.paging())
	return answer(ctx, a, page, err)
}
