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
	// Query embeds one text for someone who is waiting. It never queues behind
	// Bulk, and returns as soon as ctx ends.
	Query(ctx context.Context, text string) ([]float32, error)
	// Bulk embeds many texts, and returns their vectors in order.
	Bulk(ctx context.Context, texts []string) ([][]float32, error)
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
