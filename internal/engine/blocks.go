package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// receiptCandidates is how many of the best memories a receipt lists, besides those injected.
const receiptCandidates = 10

// smallestBlock is the tokens of the heading and one short line.
const smallestBlock = 40

// fill gives a turn its blocks. Earlier ones go back where they were, so that
// the prompt only grows at its end and the upstream's cache holds. When
// together they would pass a quarter of the window, they all go at once.
func (e *Engine) fill(ctx context.Context, t *Turn) (err error) {
	defer contain(&err)
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	state := e.embedder.Load()
	ix, err := e.indexes.Get(ctx, t.scope, state.format(), recallPatience)
	if err != nil {
		return err
	}
	t.Receipt.Position = ix.Position()
	place, typed, room := ix.Place(&t.chat, t.history), t.chat.Newest(), t.chat.Room
	blocks, fresh, err := e.earlierBlocks(ctx, t.scope, place)
	if err != nil {
		return err
	}
	if !room.Known {
		room.Quarter, room.Free = 4*e.Config.Recall.Budget, 1<<30
	}
	own := blocks[typed]
	delete(blocks, typed)
	maps.DeleteFunc(blocks, func(position int, _ string) bool { return position < room.Trimmed })
	t.Receipt.Fresh = fresh == typed

	if own != "" && lang.Tokens(own) <= room.Free || t.chat.Resumed && place.Users[typed] != 0 && own == "" {
		// A regeneration or a round of tools gets what the first try got.
		if t.Receipt.Block, t.Receipt.Tokens, t.Receipt.Repeated = own, lang.Tokens(own), true; tokens(blocks)+t.Receipt.Tokens > room.Free {
			blocks, t.Receipt.Fresh = map[int]string{}, true
		}
	} else {
		r, limit := e.request(t), min(room.Quarter, room.Free)
		r.Replaced = place.Replaced
		r.Budget, r.Shown = min(r.Budget, max(limit, 0)), t.chat.System+"\n"+strings.Join(slices.Collect(maps.Values(blocks)), "\n")
		result := e.recall(ctx, state, ix, &r, recallPatience)
		if len(blocks) > 0 && (tokens(blocks)+result.Tokens() > limit && result.Block != "" || tokens(blocks) > room.Free) {
			blocks, t.Receipt.Fresh, r.Shown = map[int]string{}, true, t.chat.System
			result = e.recall(ctx, state, ix, &r, recallPatience)
		}
		result.Explain(&t.Receipt)
		if t.Receipt.Budget = r.Budget; room.Free < smallestBlock {
			t.Receipt.Skipped = "the request leaves no room in the model's window"
			e.Advise(t.scope, "a chat got no memory, because it fills the model's window; load the model with a larger context "+
				"(in Ollama, OLLAMA_CONTEXT_LENGTH), or have the client send fewer tools")
		}
	}
	t.Receipt.Replayed = len(blocks)
	if t.Receipt.Block != "" {
		blocks[typed] = t.Receipt.Block
	}
	t.Blocks = blocks
	return nil
}

// earlierBlocks returns, by position, the blocks that a request's messages have
// had since the earlier ones last went, and that position, or -1.
func (e *Engine) earlierBlocks(ctx context.Context, scope memory.Scope, place index.Place) (blocks map[int]string, fresh int, err error) {
	blocks = map[int]string{}
	ids := slices.DeleteFunc(slices.Clone(place.Users), func(id memory.ID) bool { return id == 0 })
	if len(ids) == 0 {
		return blocks, -1, nil
	}
	ctx, cancel := context.WithTimeout(ctx, recallPatience)
	defer cancel()
	given, err := e.store.Blocks(ctx, scope, ids)
	for position, id := range slices.Backward(place.Users) {
		if given[id].Text != "" {
			blocks[position] = given[id].Text
		}
		if given[id].Fresh {
			return blocks, position, err
		}
	}
	return blocks, -1, err
}

func tokens(blocks map[int]string) (n int) {
	for _, block := range blocks {
		n += lang.Tokens(block)
	}
	return n
}

func (e *Engine) request(t *Turn) recall.Request {
	r := recall.Request{
		Query: recall.Understand(t.chat.Messages[:t.chat.Newest()+1], t.Receipt.Time),
		Now:   t.Receipt.Time, Limit: receiptCandidates, Options: e.Config.Recall, Visible: map[memory.Digest]bool{},
	}
	for _, digest := range t.history[t.chat.Room.Trimmed:] {
		r.Visible[digest] = true
	}
	return r
}

// Withdraw records that the upstream refused a turn's blocks, and was asked again without them.
func (t *Turn) Withdraw() {
	t.Blocks, t.Receipt.Block, t.Receipt.Candidates, t.Receipt.Quoted = nil, "", nil, nil
	t.Receipt.Tokens, t.Receipt.Replayed, t.Receipt.Fresh = 0, 0, true
	t.Receipt.Skipped = "the upstream found the request too long with memory, and was asked again without"
}

// Added estimates the tokens of all its blocks.
func (t *Turn) Added() int { return tokens(t.Blocks) }
