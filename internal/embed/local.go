package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"hamr/internal/bert"
)

// local runs an encoder in this process.
type local struct {
	id      string
	english bool
	prompts bert.Prompts
	encoder *bert.Encoder
	slots   chan struct{} // one for each text that Bulk calls may embed at once
}

// newLocal identifies a model by its weights and how they are used, so that a
// copy under another name shares its vectors, and other weights under the same
// name do not.
func newLocal(m model) (Embedder, error) {
	encoder, err := bert.Load(m)
	if err != nil {
		return nil, err
	}
	hash, err := weightsHash(m)
	if err != nil {
		return nil, err
	}
	l := &local{
		id:      "sha256:" + hash[:16],
		english: encoder.English(),
		prompts: cmp.Or(encoder.Prompts, promptsByName(m.name)),
		encoder: encoder,
		// One of the scheduler's threads stays free of bulk work. With all of
		// them busy, Go notices a new request only every 10 ms.
		slots: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1)),
	}
	if encoder.Pooling != "mean" {
		l.id += "+" + encoder.Pooling
	}
	if l.prompts.Passage != "" {
		l.id += "+" + fingerprint(l.prompts.Passage)
	}
	return l, nil
}

func weightsHash(m model) (string, error) {
	if i := slices.IndexFunc(m.hashes, isWeights); i >= 0 && len(m.hashes[i].Hash) == 2*sha256.Size {
		return m.hashes[i].Hash, nil
	}
	f, err := m.Open(bert.WeightsFile)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return fmt.Sprintf("%x", h.Sum(nil)), err
}

func fingerprint(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

func (l *local) ID() string { return l.id }

func (l *local) English() bool { return l.english }

func (l *local) Query(ctx context.Context, text string) ([]float32, error) {
	return await(ctx, func() []float32 { return l.encoder.Hurry(l.prompts.Query+text, cap(l.slots)) })
}

func (l *local) Passage(ctx context.Context, text string) ([]float32, error) {
	return await(ctx, func() []float32 { return l.encoder.Hurry(l.prompts.Passage+text, cap(l.slots)) })
}

func (l *local) Bulk(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	each(ctx, l.slots, len(texts), func(i int) { vectors[i] = l.encoder.Embed(l.prompts.Passage + texts[i]) })
	return vectors, ctx.Err()
}

// cross runs a cross-encoder in this process.
type cross struct {
	encoder *bert.CrossEncoder
	slots   chan struct{} // one for each pair that may be scored at once
}

func newCross(m model) (Reranker, error) {
	encoder, err := bert.LoadCross(m)
	if err != nil {
		return nil, err
	}
	return &cross{encoder, make(chan struct{}, runtime.GOMAXPROCS(0))}, nil
}

func (c *cross) Scores(ctx context.Context, query string, passages []string) ([]float32, error) {
	passages = slices.Clone(passages) // the work may outlast the call
	return await(ctx, func() []float32 {
		scores := make([]float32, len(passages))
		each(ctx, c.slots, len(passages), func(i int) { scores[i] = c.encoder.Score(query, passages[i]) })
		return scores
	})
}

// await returns what work does, unless ctx ends first. The work then runs out unheeded.
func await(ctx context.Context, work func() []float32) ([]float32, error) {
	done := make(chan []float32, 1)
	if ctx.Err() == nil {
		go func() { done <- work() }()
	}
	select {
	case v := <-done:
		return v, ctx.Err() // which may have cut the work short
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// each calls do for the numbers below n until ctx ends, each call in a slot.
func each(ctx context.Context, slots chan struct{}, n int, do func(i int)) {
	var group sync.WaitGroup
	for i := 0; i < n && ctx.Err() == nil; i++ {
		select {
		case slots <- struct{}{}:
			group.Go(func() {
				defer func() { <-slots }()
				do(i)
			})
		case <-ctx.Done():
		}
	}
	group.Wait()
}
