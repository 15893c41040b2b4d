package api

import (
	"context"
	"fmt"
	"time"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
)

// Violation is one as the API and the command line show it.
type Violation struct {
	ID      string    `json:"id,omitempty" doc:"Absent on a receipt, if the log does not have it"`
	Time    time.Time `json:"time" doc:"When it was logged"`
	Receipt string    `json:"receipt" doc:"The id of its turn's receipt"`
	memory.Breach
	Text     string `json:"text,omitempty" doc:"The rule's, while that exists; or a hook's own words"`
	NoteName string `json:"note_name,omitempty" doc:"While the note is set"`

	Explained engine.Explained `json:"-"`
}

func showViolation(x engine.Explained) Violation {
	return Violation{idOrNone(x.ID), x.Time.UTC(), x.Receipt, x.Breach(), x.Text, x.NoteName, x}
}

// Violations is a page of them.
type Violations struct {
	Violations []Violation `json:"violations" nullable:"false" doc:"Newest first"`
	Next       string      `json:"next" doc:"The cursor of the next page; empty on the last"`
}

// ListViolations returns a page in the API's shape.
func ListViolations(ctx context.Context, e *engine.Engine, scope memory.Scope, p engine.Paging) (Violations, error) {
	before, bad := memory.ParseID(p.Cursor)
	if p.Cursor != "" && bad != nil {
		return Violations{}, fmt.Errorf("%w: the cursor is not from a list of violations", engine.ErrRefused)
	}
	if err := e.May(ctx, scope, memory.Moderate); err != nil {
		return Violations{}, err
	}
	var next string
	found, err := e.ExplainedViolations(ctx, scope, memory.ViolationFilter{Before: before, Limit: p.Limit + 1})
	if len(found) > p.Limit {
		found, next = found[:p.Limit], found[p.Limit-1].ID.String()
	}
	return Violations{each(found, showViolation), next}, err
}

func (a *api) violations(ctx context.Context, in *Paging) (*body[Violations], error) {
	page, err := ListViolations(ctx, a.engine, access.Scope(ctx), in.paging())
	return answer(ctx, a, page, err)
}
