// Package embed turns text into vectors and reranks passages, with whichever
// models the owner chose.
package embed

import (
	"context"
	"errors"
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

// ErrUnsupported is matched by every failure that trying again cannot cure,
// such as a model of another kind or a name that the hub does not know.
var ErrUnsupported = errors.New("unsupported model")

// A lasting error matches ErrUnsupported, and keeps its own words.
type lasting struct{ error }

func (e lasting) Unwrap() []error { return []error{e.error, ErrUnsupported} }
