// Package engine is the only way in to memory. It remembers and recalls for
// every front door, and runs the work that follows in the background.
//
// A chat request is Begin (turn.go) and then Finish (commit.go). Begin threads it onto its
// conversation, asks the rules and hooks (govern.go), puts earlier blocks back (replay.go), folds
// it if it has outgrown the window (fold.go), and recalls (blocks.go, recall.go). Run
// (background.go) embeds, consolidates and expires what was stored. Each of the other files has
// one thing that an owner or an agent can do, and is named for it.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"

	"hamr/internal/embed"
	"hamr/internal/facts"
	"hamr/internal/govern"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Config is what an Engine needs besides its store.
type Config struct {
	EmbedderName string // as the owner gave it
	Recall       recall.Options
	KeepSecrets  bool             // store them as they were said
	Now          func() time.Time // its location is the user's time zone
	Log          *slog.Logger
	Ontology     *facts.Ontology // nil for the built-in one
	CacheDir     string          // for the classifier of facts; empty to fit it at every start
	Retention    time.Duration   // after which messages are forgotten; 0 for never
	Without      []memory.Kind   // tiers that are not made
	Hooks        govern.All
	CacheSize    int64 // the bytes that indexes may take; 0 for any
}

// Engine is safe for concurrent use.
type Engine struct {
	Config
	// Metrics has the engine's, and takes those of other parts.
	Metrics *prometheus.Registry

	metrics metrics
	up      atomic.Pointer[uptime]
	store   memory.Store
	indexes *index.Cache

	embedder atomic.Pointer[embedderState]
	reranker atomic.Pointer[embed.Reranker]
	refiner  atomic.Pointer[MemoryModel]
	locals   locals
	revising locks
	wake     chan struct{} // there may be memories to embed
	embedded signal        // the embedder's state changed, or vectors were saved

	scrubbing sync.Mutex
	backup    atomic.Pointer[Backup]

	open        sync.Map // receiptKey → memory.Receipt, until it is stored
	retries     retries
	backfilling chan struct{} // held while a history is being stored

	failures struct{ recalls, queries, reranks, late, lost, embeddings, consolidations, rules, hooks atomic.Int64 }
}

// New returns an engine that recalls by keyword until it is given an embedder.
func New(store memory.Store, config Config) *Engine {
	if config.Ontology == nil {
		config.Ontology = facts.BuiltIn()
	}
	e := &Engine{
		Config: config, store: store, indexes: index.NewCache(store, config.Now().Location(), config.CacheSize),
		wake: make(chan struct{}, 1), backfilling: make(chan struct{}, 1),
		retries:  retries{byScope: map[memory.Scope][]*retry{}, due: make(chan struct{}, 1)},
		revising: locks{held: map[memory.Scope]*lock{}},
	}
	e.locals.recent, _ = simplelru.NewLRU[memory.Scope, *local](maxLocals, nil) // only a size below 1 fails
	e.embedder.Store(&embedderState{})
	e.beginUptime()
	e.declareMetrics()
	return e
}

// Close abandons the loading of indexes. Run calls it at its end.
func (e *Engine) Close() { e.indexes.Close() }

// sleep waits for d or for wake, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// signal wakes everyone who waits for it.
type signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// wait returns a channel that the next notify closes.
func (s *signal) wait() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Unload frees the memory that a scope's index takes, until it is next used.
func (e *Engine) Unload(scope memory.Scope) { e.indexes.Drop(scope) }

// List returns a page of a scope's memories, last stored first.
func (e *Engine) List(ctx context.Context, scope memory.Scope, filter memory.Filter) ([]memory.Memory, error) {
	return e.store.List(ctx, scope, filter)
}
