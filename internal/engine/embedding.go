package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

func (e *Engine) wakeEmbedding() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

const (
	embedBatch = 64              // memories claimed at a time
	embedPoll  = 3 * time.Second // for work that other processes queued or dropped
)

func (e *Engine) runEmbedding(ctx context.Context) {
	var claims claimer
	for failing := false; ; {
		busy, err := e.embedBatch(ctx, &claims)
		if err != nil && ctx.Err() == nil {
			e.failures.embeddings.Add(1)
			if !failing {
				e.Log.Warn("cannot embed new memories; keywords find them meanwhile", "err", err)
			}
		}
		failing = err != nil
		if (!busy || failing) && !sleep(ctx, embedPoll, e.wake) {
			return
		}
	}
}

// claimer takes the newest work. After a full batch of that it gives one to
// the next scope that waits, so that none waits for the end of another's import.
type claimer struct {
	full  bool
	round []memory.Scope
}

func (c *claimer) next(ctx context.Context, store memory.Store) (scope memory.Scope, claimed []memory.Memory, err error) {
	if c.full && len(c.round) == 0 {
		c.round, err = store.Backlog(ctx, memory.Embedding)
	}
	if c.full && len(c.round) > 0 {
		scope, c.round = c.round[0], c.round[1:]
		claimed, err = store.ClaimIn(ctx, scope, time.Now(), workLease, embedBatch)
	}
	c.full = false
	if err == nil && len(claimed) == 0 {
		scope, claimed, err = store.Claim(ctx, time.Now(), workLease, embedBatch)
		c.full = len(claimed) == embedBatch
	}
	return scope, claimed, err
}

func (e *Engine) embedBatch(ctx context.Context, claims *claimer) (busy bool, err error) {
	state := e.embedder.Load()
	if state.embedder == nil {
		return false, nil
	}
	scope, claimed, err := claims.next(ctx, e.store)
	if len(claimed) == 0 || err != nil {
		return false, err
	}
	defer e.timed("embed")()
	// At shutdown a batch gets a moment to finish, or its lease would hold it up after the restart.
	running := ctx
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*workLease)
	defer cancel()
	defer context.AfterFunc(running, func() { time.AfterFunc(2*time.Second, cancel) })()
	story, err := e.store.Story(ctx, scope)
	if err != nil {
		return false, err
	}
	var texts []string
	var owners []memory.ID
	vectors := map[memory.ID]memory.Vectors{}
	for _, m := range claimed {
		vectors[m.ID] = memory.Vectors{}
		e.noteLanguage(state, scope, &m)
		for _, text := range passagesToEmbed(&m, story) {
			texts, owners = append(texts, text), append(owners, m.ID)
		}
	}
	embedded, err := state.embedder.Bulk(ctx, texts)
	if err != nil {
		return false, err
	}
	for i, id := range owners {
		v := vectors[id]
		v.Append(embedded[i])
		vectors[id] = v
	}
	defer e.embedded.notify()
	return true, e.store.SaveVectors(ctx, scope, state.format(), vectors)
}

// passagesToEmbed returns the texts of the passages that get a vector; keywords
// find the others. Replies are nine tenths of all text, and their vectors add
// little to recall, save in a story.
func passagesToEmbed(m *memory.Memory, story bool) (texts []string) {
	limit := 512
	if m.Role == memory.Assistant && !story {
		limit = 3
	}
	for _, span := range lang.Passages(m.Text) {
		if len(texts) == limit {
			break
		}
		texts = append(texts, m.Attributed(span.In(m.Text)))
	}
	return texts
}

// AwaitEmbedded returns once the appended messages have their vectors. It waits
// for a download under way, and gives ErrNoEmbedder if that fails.
func (e *Engine) AwaitEmbedded(ctx context.Context, scope memory.Scope, appended memory.Appended) error {
	for failures := e.failures.embeddings.Load(); ; {
		changed, state := e.embedded.wait(), e.embedder.Load()
		waiting, err := e.store.Waiting(ctx, scope, appended.First, appended.Last)
		switch {
		case err != nil || waiting == 0 || state.none():
			return err
		case state.err != nil && !errors.Is(state.err, ErrLoading):
			return fmt.Errorf("%w: %w", ErrNoEmbedder, state.err)
		case e.failures.embeddings.Load() > failures:
			return fmt.Errorf("%w: the log says why", ErrNoEmbedder)
		}
		if !sleep(ctx, time.Second, changed) {
			return ctx.Err()
		}
	}
}
