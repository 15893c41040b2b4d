package engine

import (
	"context"

	"hamr/internal/memory"
)

// Status describes a scope and the engine's health.
type Status struct {
	memory.Counts
	memory.Extent
	Ready    bool           // the embedder is loaded, or none is wanted
	Embedder error          // why it is not
	Advice   []string       // for the owner
	Bypassed map[string]int // requests for text that could get no memory, by route
	Failures Failures
}

// Failures counts, over all scopes, what has gone wrong since the start.
type Failures struct {
	Recalls        int64 `json:"recalls" doc:"Chats that went on without memory because recall failed or was too slow"`
	Queries        int64 `json:"queries" doc:"Recalls that went by keyword only, because the embedder failed or was too slow"`
	Reranks        int64 `json:"reranks" doc:"Recalls that went without the reranker, because it failed or was too slow"`
	Late           int64 `json:"late_turns" doc:"Turns that were not on disk when their reply ended, and were tried again"`
	Lost           int64 `json:"lost_turns" doc:"Turns that could never be stored"`
	Embeddings     int64 `json:"embeddings" doc:"Attempts to embed that failed"`
	Consolidations int64 `json:"consolidations" doc:"Attempts to make episodes and facts, or to forget what has expired, that failed"`
	Rules          int64 `json:"rules" doc:"Times that rules could not be read, or a reply could not be checked against them"`
	Hooks          int64 `json:"hooks" doc:"Calls of hooks that failed"`
}

// Status returns the state of a scope.
func (e *Engine) Status(ctx context.Context, scope memory.Scope) (Status, error) {
	state, f := e.embedder.Load(), &e.failures
	counts, err := e.store.Count(ctx, scope)
	if err != nil {
		return Status{}, err
	}
	extent, err := e.store.Extent(ctx, scope)
	if err != nil {
		return Status{}, err
	}
	if state.none() {
		counts.Waiting, extent.Jobs[memory.Embedding] = 0, 0
	}
	advice, bypassed := e.noticed(scope)
	return Status{
		Counts: counts, Extent: extent, Ready: state.err == nil, Embedder: state.err, Advice: advice, Bypassed: bypassed,
		Failures: Failures{
			Recalls: f.recalls.Load(), Queries: f.queries.Load(), Reranks: f.reranks.Load(), Late: f.late.Load(), Lost: f.lost.Load(),
			Embeddings: f.embeddings.Load(), Consolidations: f.consolidations.Load(), Rules: f.rules.Load(), Hooks: f.hooks.Load(),
		},
	}, nil
}
