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
	"hamr/internal/mcp"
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

// Result is what became of one case or probe.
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

// Run fills the engine, which must be empty and running, with the suite's history, and tries every case and script.
func (r *Runner) Run(ctx context.Context, e *engine.Engine, s *Suite) (report *Report, err error) {
	var stored int
	if len(s.Cases) > 0 {
		fmt.Fprintf(r.Progress, "remembering %d conversations\n", len(s.History))
		if stored, err = remember(ctx, e, scope, s.History); err != nil {
			return nil, err
		}
	}
	hamr := r.serve(e, 0)
	defer hamr.Close()

	fmt.Fprintf(r.Progress, "warming up %s\n", r.Name)
	if _, err := r.ask(ctx, hamr.URL, "read", []message{{memory.User, "Say OK."}}); err != nil {
		if names, _ := r.list(ctx); errors.Is(err, errRefused) && len(names) > 0 && !slices.Contains(names, r.Name) {
			err = fmt.Errorf("%w; its models are %s", err, strings.Join(names, ", "))
		}
		return nil, fmt.Errorf("model %s: %w", r.Name, err)
	}
	results := []Result{}
	for i, c := range s.Cases {
		result, err := r.try(ctx, e, hamr.URL, c)
		if err != nil {
			return nil, fmt.Errorf("case %s: %w", c.Name, err)
		}
		results = append(results, result)
		outcome := "FAIL"
		if result.With.Passed {
			outcome = "pass"
		}
		fmt.Fprintf(r.Progress, "%2d/%d %s  %s/%s\n", i+1, len(s.Cases), outcome, c.Category, c.Name)
	}
	report = newReport(&r.Model, stored, results)
	if len(s.Scripts) > 0 {
		if report.Coherence, err = r.coherence(ctx, e, s.Scripts); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// remember stores conversations, waits until every tier has them, and counts their messages.
func remember(ctx context.Context, e *engine.Engine, scope memory.Scope, history []memory.Thread) (int, error) {
	if len(history) == 0 {
		return 0, nil
	}
	appended, err := e.Append(ctx, scope, history)
	if err == nil {
		err = e.AwaitEmbedded(ctx, scope, appended)
	}
	if err == nil {
		err = e.Consolidate(ctx, scope)
	}
	if err != nil {
		return 0, fmt.Errorf("fill the scratch store: %w", err)
	}
	return appended.Stored, nil
}

// serve starts a hamr with a window of so many tokens, or with 0 the model's own.
// Closing it waits for its requests, so none outlives the store.
func (r *Runner) serve(e *engine.Engine, window int) *httptest.Server {
	return httptest.NewServer(server.New(e, r.Upstream, access.Guard{Trust: access.Loopback}, proxy.Options{Context: window, Cloud: true}, mcp.Options{}, ""))
}

func (r *Runner) try(ctx context.Context, e *engine.Engine, base string, c *Case) (result Result, err error) {
	answer := func(mode string) (*Reply, error) {
		reply, err := r.ask(ctx, base, mode, c.chat)
		if err == nil {
			reply.Fault = c.fault(reply.Text)
			reply.Passed = reply.Fault == ""
		}
		return reply, err
	}
	// Memory goes first, so that the upstream's prompt cache never flatters it.
	with, err := answer("read")
	if err != nil {
		return result, err
	}
	result, err = newResult(ctx, e, scope, c, with)
	if err == nil && !r.MemoryOnly {
		result.Without, err = answer("off")
	}
	return result, err
}

// newResult joins a reply with memory to what its receipt says.
func newResult(ctx context.Context, e *engine.Engine, scope memory.Scope, c *Case, with *Reply) (Result, error) {
	receipt, err := e.Receipt(ctx, scope, with.receipt)
	return Result{
		Name: c.Name, Category: c.Category, Question: c.chat[len(c.chat)-1].Content,
		Block: receipt.Block, Tokens: receipt.Tokens, Recall: receipt.Millis, With: with,
	}, err
}
