package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"hamr/internal/memory"
)

// Odd has what a database's text or JSON may refuse, and what could be taken for an escape of it.
const Odd = "nul \x00, one \x0100, half \xe2\x82, \xff, \ufffd, \\u0000, \\x00, 'é' ?1 $1\x01"

func (s suite) oddBytes() {
	ctx, scope := s.Context(), memory.Scope{User: Odd, Space: "main"}
	batch := Thread(Odd)
	thread := &batch.Threads[0]
	thread.Conversation.Key, thread.Messages[0].Key, thread.Messages[0].Title = Odd, Odd, "a\x00b"
	batch.Receipt = &memory.Receipt{ID: "r", Time: noon, Block: Odd, Detail: memory.Detail{Model: "a\x00b", Fresh: true, Fold: &memory.Fold{Began: true}}}
	id := s.append(scope, batch).First
	m := s.list(scope)[0]
	s.equal([]string{m.Text, m.Key, m.Conversation.Key, m.Title}, []string{Odd, Odd, Odd, "a\x00b"})
	blocks, err := s.store.Blocks(ctx, scope, []memory.ID{id})
	s.must(err)
	s.equal(blocks[id], memory.Block{Text: Odd, Fresh: true, Fold: &memory.Fold{Began: true}})

	position, err := s.store.Follow(ctx, scope, 0, "", func(memory.Memory, memory.Vectors) {})
	s.must(err)
	episode := memory.Memory{ID: -1, Kind: memory.Episode, Status: memory.Current, Time: noon, Facets: memory.Facets{Title: "a\x00b"}}
	s.must(s.store.Revise(ctx, scope, &memory.Revision{Position: position, Put: []memory.Memory{episode}, Erased: []memory.ID{id}}))
	receipt, err := s.store.Receipt(ctx, scope, "r")
	s.must(err)
	s.equal([]any{receipt.Model, receipt.Erased, receipt.Block}, []any{"a\x00b", true, ""})
	found, _, err := s.store.NextUnrefined(ctx)
	s.must(err)
	s.equal(found, scope)
}

func (s suite) longKeys() {
	var long string
	for len(long) < 10_000 {
		long += rand.Text()
	}
	for i, end := range []string{"a", "b", "a"} {
		batch := Thread("hello")
		batch.Threads[0].Conversation.Key, batch.Threads[0].Messages[0].Key = long+end, long
		s.equal(s.append(ann, batch).Skipped, i/2)
	}
}

func (s suite) byteOrder() {
	want := []string{"B", "_z", "a", "a b", "aB", "ab", "z", "é"}
	for _, key := range slices.Backward(want) {
		_, err := s.store.SetNote(s.Context(), ann, memory.Note{Namespace: "n", Key: key, Time: noon}, memory.NoteCondition{})
		s.must(err)
	}
	notes, err := s.store.Notes(s.Context(), ann, memory.NoteFilter{Limit: 10}, memory.Note{Namespace: "n", Key: "B"}, noon)
	s.must(err)
	var got []string
	for _, n := range notes {
		got = append(got, n.Key)
	}
	s.equal(got, want[1:])
}

// The first writes race to create the scope, and a reader must never meet a gap in the log.
func (s suite) racingWrites() {
	const writers, each = 8, 10
	var group errgroup.Group
	for i := range writers {
		group.Go(func() (err error) {
			for turn := 0; turn < each && err == nil; turn++ {
				_, err = s.store.Append(s.Context(), ann, Thread(fmt.Sprint(i, turn)))
			}
			return err
		})
	}
	done := make(chan error, 1)
	go func() { done <- group.Wait() }()
	for position, over := int64(0), false; !over; {
		over = len(done) > 0
		changes, last, err := s.store.Changes(s.Context(), ann, position, writers*each)
		s.must(err)
		s.equal(int64(len(changes)), last-position)
		position = last
	}
	s.must(<-done)
	counts, err := s.store.Count(s.Context(), ann)
	s.must(err)
	s.equal(counts.Kinds[memory.Message], writers*each)
}

func (s suite) racingClaims() {
	texts := make([]string, 60)
	for i := range texts {
		texts[i] = fmt.Sprint(i)
	}
	s.append(ann, Thread(texts...))
	taken := make([][]memory.ID, 6)
	var group errgroup.Group
	for i := range taken {
		group.Go(func() error {
			for {
				_, claimed, err := s.store.Claim(s.Context(), noon, time.Minute, 2)
				if len(claimed) == 0 || err != nil {
					return err
				}
				for _, m := range claimed {
					taken[i] = append(taken[i], m.ID)
				}
			}
		})
	}
	s.must(group.Wait())
	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	s.equal(len(all), len(texts))
	s.equal(len(slices.Compact(all)), len(texts))
}
