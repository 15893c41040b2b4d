package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"hamr/internal/embed"
	"hamr/internal/facts"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/recall"
)

// Why there is no embedder.
var (
	ErrNoEmbedder = errors.New("the embedder is not available")
	ErrLoading    = errors.New("it is being loaded")
)

// embedderState holds an embedder, or why the wanted one is missing, or
// neither if none is wanted.
type embedderState struct {
	embedder embed.Embedder
	scale    index.Scale
	err      error

	fitting sync.Mutex
	reader  atomic.Pointer[facts.Reader] // nil until one is needed
}

func (s *embedderState) none() bool { return s.embedder == nil && s.err == nil }

// reads reports whether there is an embedder for a query. To an English one, all text in another language is much alike.
func (s *embedderState) reads(q recall.Query) bool {
	return s.embedder != nil && (!q.Foreign || !s.embedder.English())
}

// format names the vectors that the embedder makes of today's passages.
func (s *embedderState) format() string {
	if s.embedder == nil {
		return ""
	}
	return s.embedder.ID() + "/" + lang.PassageFormat
}

func (e *Engine) setEmbedder(state *embedderState) {
	e.embedder.Store(state)
	e.embedded.notify()
	e.wakeEmbedding()
}

// Lack tells the engine why it has no embedder.
func (e *Engine) Lack(why error) { e.setEmbedder(&embedderState{err: why}) }

// Use gives the engine its embedder.
func (e *Engine) Use(ctx context.Context, embedder embed.Embedder) error {
	state := &embedderState{embedder: embedder}
	if e.EmbedderName != embed.Default { // whose scale the others are brought to
		var err error
		if state.scale, err = recall.Calibrate(ctx, embedder); err != nil {
			return fmt.Errorf("try the embedder: %w", err)
		}
	}
	e.setEmbedder(state)
	return nil
}

// Adopt is Use for a process that will Run: it first queues whatever another
// embedder has embedded.
func (e *Engine) Adopt(ctx context.Context, embedder embed.Embedder) error {
	if err := e.store.Requeue(ctx, (&embedderState{embedder: embedder}).format()); err != nil {
		return err
	}
	return e.Use(ctx, embedder)
}

// UseReranker has every later recall reranked.
func (e *Engine) UseReranker(reranker embed.Reranker) { e.reranker.Store(&reranker) }

// Embed returns the vectors of texts.
func (e *Engine) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	switch state := e.embedder.Load(); {
	case state.none():
		return nil, fmt.Errorf("%w: --embedder is none", ErrNoEmbedder)
	case state.err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoEmbedder, state.err)
	case len(texts) == 1:
		v, err := state.embedder.Passage(ctx, texts[0])
		return [][]float32{v}, err
	default:
		return state.embedder.Bulk(ctx, texts)
	}
}
