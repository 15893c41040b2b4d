// Package embed turns text into vectors, with whichever model the owner chose.
package embed

import (
	"context"
	"runtime"
	"sync"

	"hamr/internal/bert"
)

// Embedder makes unit-length vectors. It is safe for concurrent use.
type Embedder interface {
	// ID identifies the model. Vectors compare only with those of the same ID.
	ID() string
	// English reports whether the model is known to cover only English.
	English() bool
	// Query embeds what is searched for, for someone who is waiting. It never
	// queues behind Bulk, and returns as soon as ctx ends.
	Query(ctx context.Context, text string) ([]float32, error)
	// Passage is like Query, for a text that is to be found.
	Passage(ctx context.Context, text string) ([]float32, error)
	// Bulk embeds many passages, and returns their vectors in order.
	Bulk(ctx context.Context, texts []string) ([][]float32, error)
}

// Reranker judges how well passages answer a query. It is safe for concurrent use.
type Reranker interface {
	// Scores returns a logit for each passage, in order; higher is better. It
	// uses every core, and returns as soon as ctx ends.
	Scores(ctx context.Context, query string, passages []string) ([]float32, error)
}

// local runs an encoder in this process.
type local struct {
	id      string
	encoder *bert.Encoder
	slots   chan struct{} // one for each text that Bulk calls may embed at once
}

// newLocal leaves one of the scheduler's threads free of bulk work. With all of
// them busy, Go notices a new request only every 10 ms.
func newLocal(id string, encoder *bert.Encoder) *local {
	return &local{id, encoder, make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))}
}

func (l *local) ID() string { return l.id }

func (l *local) Query(ctx context.Context, text string) ([]float32, error) {
	done := make(chan []float32, 1)
	if ctx.Err() == nil {
		go func() { done <- l.encoder.Embed(text) }()
	}
	select {
	case v := <-done:
		return v, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *local) Bulk(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	var group sync.WaitGroup
	for i := 0; i < len(texts) && ctx.Err() == nil; i++ {
		l.slots <- struct{}{}
		group.Go(func() {
			defer func() { <-l.slots }()
			vectors[i] = l.encoder.Embed(texts[i])
		})
	}
	group.Wait()
	return vectors, ctx.Err()
}

func (l *local) English() bool { return true }

func (l *local) Passage(ctx context.Context, text string) ([]float32, error) {
	return l.Query(ctx, text)
}
