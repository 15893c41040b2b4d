package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"slices"
	"strings"

	"hamr/internal/access"
	"hamr/internal/engine"
	"hamr/internal/memory"
	"hamr/internal/proxy"
	"hamr/internal/server"
)

var scope = memory.Scope{User: memory.DefaultUser, Space: memory.DefaultSpace}

// Runner tries a suite on a model.
type Runner struct {
	Model
	MemoryOnly bool // skip the runs without memory
	Progress   io.Writer
}

// Result is what became of one case.
type Result struct {
	Name     string  `json:"name"`
	Category string  `json:"category"`
	Question string  `json:"question"`
	Block    string  `json:"block"`
	Tokens   int     `json:"estimated_tokens"` // of the block
	Recall   float64 `json:"recall_ms"`
	With     *Reply  `json:"with_memory"`
	Without  *Reply  `json:"without_memory,omitempty"`
}

// Run fills the engine, which must be empty and running, with the suite's history, and tries every case.
func (r *Runner) Run(ctx context.Context, e *engine.Engine, s *Suite) (*Report, error) {
	fmt.Fprintf(r.Progress, "remembering %d conversations\n", len(s.History))
	appended, err := e.Append(ctx, scope, s.History)
	if err == nil {
		err = e.AwaitEmbedded(ctx, scope, appended)
	}
	if err != nil {
		return nil, fmt.Errorf("fill the scratch store: %w", err)
	}
	// Closing this server waits for its requests, so none outlives the store.
	hamr := httptest.NewServer(server.New(e, r.Upstream, access.Guard{Trust: access.Loopback}, proxy.Options{Cloud: true}, ""))
	defer hamr.Close()

	fmt.Fprintf(r.Progress, "warming up %s\n", r.Name)
	if _, err := r.ask(ctx, hamr.URL, "read", []message{{memory.User, "Say OK."}}); err != nil {
		if names, _ := r.list(ctx); errors.Is(err, errRefused) && len(names) > 0 && !slices.Contains(names, r.Name) {
			err = fmt.Errorf("%w; its models are %s", err, strings.Join(names, ", "))
		}
		return nil, fmt.Errorf("model %s: %w", r.Name, err)
	}
	var results []Result
	for i, c := range s.Cases {
		result, err := r.try(ctx, e, hamr.URL, c)
		if err != nil {
			return nil, fmt.Errorf("case %s: %w", c.Name, err)
		}
		results = append(results, result)
		fmt.Fprintf(r.Progress, "%2d/%d %s  %s/%s\n", i+1, len(s.Cases), map[bool]string{true: "pass", false: "FAIL"}[result.With.Passed], c.Category, c.Name)
	}
	return newReport(&r.Model, appended.Stored, results), nil
}

func (r *Runner) try(ctx context.Context, e *engine.Engine, base string, c *Case) (result Result, err error) {
	answer := func(mode string) (*Reply, error) {
		reply, err := r.ask(ctx, base, mode, c.chat)
		if err == nil {
			reply.Fault = c.Fault(reply.Text)
			reply.Passed = reply.Fault == ""
		}
		return reply, err
	}
	result = Result{Name: c.Name, Category: c.Category, Question: c.chat[len(c.chat)-1].Content}
	// Memory goes first, so that the upstream's prompt cache never flatters it.
	if result.With, err = answer("read"); err != nil {
		return result, err
	}
	receipt, err := e.Receipt(ctx, scope, result.With.receipt)
	result.Block, result.Tokens, result.Recall = receipt.Block, receipt.Tokens, receipt.Millis
	if err == nil && !r.MemoryOnly {
		result.Without, err = answer("off")
	}
	return result, err
}
