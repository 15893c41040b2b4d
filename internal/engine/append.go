package engine

import (
	"cmp"
	"context"
	"slices"

	"hamr/internal/memory"
	"hamr/internal/pace"
)

// A transaction of this size holds up a chat's commit for some milliseconds only.
const (
	appendMessages = 200
	appendBytes    = 1 << 20
)

// Append adds messages to the ends of conversations, which the threads name by
// key. It commits in short batches; after an error, the result counts what landed.
func (e *Engine) Append(ctx context.Context, scope memory.Scope, threads []memory.Thread) (memory.Appended, error) {
	return e.appendAll(ctx, scope, inBatches(threads), func(thread *memory.Thread, _ memory.ID) {
		for i := range thread.Messages {
			m := &thread.Messages[i]
			m.Text, m.Digest = e.redact(m.Text), e.digestOf(m.Author, m.Role, m.Text)
		}
	})
}

// appendAll commits batches. Prepare gets each thread, with a copy of its messages, and
// the greatest id of the batch before. Other processes can write while it works.
func (e *Engine) appendAll(ctx context.Context, scope memory.Scope, batches []memory.Batch, prepare func(*memory.Thread, memory.ID)) (total memory.Appended, err error) {
	var last memory.ID
	for _, batch := range batches {
		w, err := e.writerIn(ctx, scope)
		if err != nil {
			return total, err
		}
		for i, thread := range batch.Threads {
			batch.Threads[i].Messages, batch.Threads[i].Conversation.Key = slices.Clone(thread.Messages), qualified(w.author, thread.Conversation.Key)
			for j := range thread.Messages {
				w.sign(&batch.Threads[i].Messages[j])
			}
			pace.Yield()
			prepare(&batch.Threads[i], last)
		}
		pace.Yield() // not within the transaction, for which a chat's commit may wait
		a, err := e.store.Append(ctx, scope, batch)
		if err != nil {
			return total, err
		}
		total = memory.Appended{
			Stored: total.Stored + a.Stored, Skipped: total.Skipped + a.Skipped,
			First: min(cmp.Or(total.First, a.First), cmp.Or(a.First, total.First)), Last: max(total.Last, a.Last),
		}
		last = cmp.Or(a.Last, last)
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
	e.locals.of(scope).written.Store(true)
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
