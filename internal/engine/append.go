package engine

import (
	"cmp"
	"context"
	"slices"

	"hamr/internal/memory"
)

// A transaction of this size holds up a chat's commit for some milliseconds only.
const (
	appendMessages = 200
	appendBytes    = 1 << 20
)

// Append adds messages to the ends of conversations, which the threads name by
// key. It commits in short batches; after an error, the result counts what landed.
func (e *Engine) Append(ctx context.Context, scope memory.Scope, threads []memory.Thread) (total memory.Appended, err error) {
	for _, batch := range inBatches(threads) {
		for i, thread := range batch.Threads {
			batch.Threads[i].Messages = slices.Clone(thread.Messages)
			for j, m := range thread.Messages {
				m.Text, m.Digest = e.redact(m.Text), e.digest(m.Role, m.Text)
				batch.Threads[i].Messages[j] = m
			}
		}
		a, err := e.store.Append(ctx, scope, batch)
		if err != nil {
			return total, err
		}
		total = memory.Appended{
			Stored: total.Stored + a.Stored, Skipped: total.Skipped + a.Skipped,
			First: min(cmp.Or(total.First, a.First), cmp.Or(a.First, total.First)), Last: max(total.Last, a.Last),
		}
		e.stored(scope)
	}
	return total, nil
}

// digest recognises a message as it was said, before redaction.
func (e *Engine) digest(role memory.Role, text string) memory.Digest {
	return memory.DigestOf(role, text).Keyed(e.store.Key())
}

// stored starts the work that new messages need, so that the next turn finds it done.
func (e *Engine) stored(scope memory.Scope) {
	e.indexes.Refresh(scope, e.embedder.Load().format())
	e.wakeEmbedding()
	if e.embedder.Load().embedder == nil {
		e.embedded.notify() // consolidation has nothing to wait for
	}
}

func inBatches(threads []memory.Thread) (batches []memory.Batch) {
	var messages, bytes int
	for _, thread := range threads {
		for rest := thread.Messages; len(rest) > 0; {
			if len(batches) == 0 || messages >= appendMessages || bytes >= appendBytes {
				batches, messages, bytes = append(batches, memory.Batch{Imported: true}), 0, 0
			}
			n := 0
			for ; n < len(rest) && messages < appendMessages && bytes < appendBytes; n++ {
				messages, bytes = messages+1, bytes+len(rest[n].Text)
			}
			batch := &batches[len(batches)-1]
			batch.Threads = append(batch.Threads, memory.Thread{Conversation: thread.Conversation, Parent: memory.Latest, Messages: rest[:n]})
			rest = rest[n:]
		}
	}
	return batches
}
