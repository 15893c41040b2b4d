package engine

import (
	"context"
	"slices"

	"hamr/internal/memory"
	"hamr/internal/secrets"
)

// Import merges another program's conversations with what is stored. Each thread is
// whole, and it and its messages have keys. Unlike Remember, it loads no index.
func (e *Engine) Import(ctx context.Context, scope memory.Scope, threads []memory.Thread) (memory.Appended, error) {
	// A conversation that takes several batches has them to itself, so that each can go on from the last id of the one before.
	var batches []memory.Batch
	var short []memory.Thread
	for _, thread := range threads {
		parts := inBatches([]memory.Thread{thread})
		if len(parts) <= 1 {
			short = append(short, thread)
			continue
		}
		batches = append(batches, parts...)
		parts[0].Threads[0].Parent = 0
	}
	batches = append(batches, whole(short)...)

	var found []string // secrets that the conversation may repeat
	return e.appendAll(ctx, scope, batches, func(thread *memory.Thread, last memory.ID) {
		if thread.Parent == memory.Latest {
			thread.Parent = last
		} else {
			found = nil
		}
		for i := range thread.Messages {
			m := &thread.Messages[i]
			said := m.Text
			m.Text, m.Digest = e.redact(said, found...), e.digestOf(m.Author, m.Role, said)
			if m.Text != said {
				const most = 64
				found = append(found[max(0, len(found)-most):], secrets.In(said)...)
			}
			m.Title = e.redact(m.Title, found...)
		}
	})
}

// whole packs threads into batches, and splits none.
func whole(threads []memory.Thread) (batches []memory.Batch) {
	var messages, bytes int
	for _, thread := range threads {
		if len(batches) == 0 || messages >= appendMessages || bytes >= appendBytes {
			batches, messages, bytes = append(batches, memory.Batch{Imported: true}), 0, 0
		}
		batches[len(batches)-1].Threads = append(batches[len(batches)-1].Threads, thread)
		for _, m := range thread.Messages {
			messages, bytes = messages+1, bytes+len(m.Text)
		}
	}
	return batches
}

// ImportFacts stores another program's saved memories, of which it takes the key, the text,
// the claim and the times. One with the key or the words of an earlier one is skipped, even if that is forgotten.
func (e *Engine) ImportFacts(ctx context.Context, scope memory.Scope, facts []memory.Memory) (memory.Appended, error) {
	var batches []memory.Batch
	for some := range slices.Chunk(facts, appendMessages) {
		batches = append(batches, whole([]memory.Thread{{Conversation: memory.Conversation{Key: "saved memories"}, Messages: some}})...)
	}
	return e.appendAll(ctx, scope, batches, func(thread *memory.Thread, _ memory.ID) {
		for i, saved := range thread.Messages {
			fact := memory.Memory{
				Kind: memory.Fact, Key: saved.Key, Text: e.redact(saved.Text), Time: saved.Time, Expires: saved.Expires, Status: memory.Current,
				Role: memory.User, Digest: e.digestOf(saved.Author, memory.Role(memory.Fact), saved.Text), Facets: memory.Facets{Author: saved.Author, Own: true, Claim: saved.Claim},
			}
			if scope.Shared() {
				fact.Name = saved.Name
			}
			if fact.Text != saved.Text { // the claim may have the secret
				fact.Claim = memory.Claim{Subject: e.redact(saved.Claim.Subject)}
			}
			fact.Importance = e.Ontology.Attribute(fact.Claim.Attribute).Importance
			fact.Record(memory.Event{Time: e.Now(), What: memory.Imported})
			thread.Messages[i] = fact
		}
	})
}
