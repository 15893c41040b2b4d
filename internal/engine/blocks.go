package engine

import (
	"cmp"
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

// filler gives one turn its blocks.
type filler struct {
	*Engine
	*Turn
	state    *embedderState
	ix       *index.Index
	place    index.Place
	unplaced error // why there is no index
	query    recall.Request
	blocks   map[int]string // of earlier messages, by position
	own      string         // that the newest message got before
	again    bool           // it was sent before, and is to get the same
	notes    []chatNote
	noted    noteSection // of the last search, or of its own block
	steered  steering    // of the last search
	spaces   []source    // that are read beside the scope
	opener   *opener
}

func (e *Engine) fillerOf(t *Turn) *filler {
	return &filler{Engine: e, Turn: t, state: e.embedder.Load(), blocks: map[int]string{}, opener: e.openerFor(cmp.Or(t.scope.User, t.Receipt.Author))}
}

// find places a turn among the stored messages, and learns whether memory is off for it.
func (f *filler) find(ctx context.Context) (err error) {
	defer contain(&err)
	if err := f.Down(); err != nil {
		return err
	}
	defer f.timed("index")()
	ctx, cancel := f.patient(ctx, loadPatience)
	defer cancel()
	if err := f.locate(ctx); err != nil {
		return err
	}
	f.Turn.Receipt.Position = f.ix.Position()
	if f.marksOf(f.ix, f.Turn.Receipt.Author).off(f.Turn, f.place) {
		f.switchOff()
	}
	return nil
}

// fill folds a turn if need be, and gives it its blocks. Earlier ones go back where
// they were, so that the prompt only grows at its end and the upstream's cache holds.
func (f *filler) fill(ctx context.Context, refused bool) (err error) {
	defer contain(&err)
	ctx, cancel := f.patient(ctx, loadPatience)
	defer cancel()
	t := f.Turn
	f.query = recall.Request{
		Query: recall.Understand(t.chat.Messages[:t.chat.Newest()+1], t.Receipt.Time),
		Now:   t.Receipt.Time, Limit: receiptCandidates, Options: f.Config.Recall, Searched: recall.Searched{},
	}
	if f.query.Company, err = f.companyOf(ctx, t.scope.Space, t.Receipt.Author, f.ix); err != nil {
		return err
	}
	if !t.off {
		f.spaces = f.beside(ctx, t.scope, recallPatience)
	}
	for _, s := range f.spaces {
		t.Receipt.Read = append(t.Receipt.Read, s.Space)
	}
	stale, err := f.resume(ctx)
	if err != nil {
		return err
	}
	misled := slices.ContainsFunc(slices.Collect(maps.Values(f.blocks)), f.misleads)
	if misled {
		f.blocks, t.Receipt.Fresh = map[int]string{}, true
	}
	if t.off { // it is still folded, or it could not go on
		f.blocks, f.own, f.again, t.recap = map[int]string{}, "", true, ""
	} else if err := f.findNotes(ctx, recallPatience); err != nil {
		return err
	} else if f.again && (misled || !t.chat.Resumed && (!f.steersAsBefore() || f.packNotes(lastSaid(f.blocks, f.own), f.Config.Recall.Budget).text != "")) {
		// A regeneration gets the notes and the rules as they are now.
		f.own, f.again, stale = "", false, stale || t.Receipt.Fold != nil && t.Receipt.Fold.Began
	}
	at := t.Folded()
	if next := t.nextFold(); next > at && (refused || stale && at == 0 || f.outgrown(ctx)) {
		at, stale = next, true
	}
	if stale && at == 0 {
		t.Receipt.Fold, t.recap = nil, ""
	} else if stale {
		if err := f.fold(ctx, at); err != nil {
			return err
		}
	}
	if t.off {
		f.giveContext()
	} else {
		f.give(ctx)
	}
	return nil
}

func (f *filler) locate(ctx context.Context) (err error) {
	if f.ix, err = f.indexes.Get(ctx, f.scope, f.state.format(), recallPatience); err == nil {
		f.place = f.ix.Place(&f.chat, f.history)
	}
	return err
}

// resume finds the blocks that a request's messages have had since the earlier ones
// last went, and the fold that holds. It reports whether that must be made anew.
func (f *filler) resume(ctx context.Context) (stale bool, err error) {
	unhurried := ctx // a shared space's index may have to load
	ctx, cancel := f.patient(ctx, recallPatience)
	defer cancel()
	const page = 256 // a long chat's last fold is near its end
	var given map[memory.ID]memory.Block
	typed, replaying := f.chat.Newest(), true
	f.again = f.chat.Resumed && f.place.Users[typed] != 0
	for position, id := range slices.Backward(f.place.Users[:typed+1]) {
		if (typed-position)%page == 0 {
			ids := slices.Clone(f.place.Users[max(0, position+1-page) : position+1])
			if ids = slices.DeleteFunc(ids, func(id memory.ID) bool { return id == 0 }); len(ids) > 0 {
				if given, err = f.store.Blocks(ctx, f.scope, ids); err != nil {
					return false, err
				}
			}
		}
		b := given[id]
		recap, block := b.Fold.Split(b.Text)
		if position == typed || replaying {
			if block, _, err = f.opener.open(unhurried, block); err != nil {
				return false, err
			}
		}
		if position == typed {
			f.own, f.again, f.Turn.Receipt.Fresh = block, f.again || block != "" || b.Fold != nil, b.Fresh
			f.noted.shown = b.Notes
		} else if replaying && block != "" && position >= f.chat.Room.Trimmed {
			f.blocks[position] = block
		}
		if replaying = replaying && !b.Fresh; b.Fold != nil {
			stale = f.refind(*b.Fold, position, recap)
			if position == typed && (stale || f.Turn.Receipt.Fold == nil || lang.Tokens(f.own) > max(0, f.spare())) {
				// Its block and the recap were stored as one, and come again only as one.
				f.own, f.again, stale = "", false, stale || f.Turn.Receipt.Fold != nil
			}
			return stale, nil
		}
	}
	return false, nil
}

// give adds the turn's own block. When all together would pass their
// room, the earlier ones go at once.
func (f *filler) give(ctx context.Context) {
	room, receipt := f.room(), &f.Turn.Receipt
	dropEarlier := func() { f.blocks, receipt.Fresh = map[int]string{}, true }
	if f.again && lang.Tokens(f.own) <= max(room.Free, 0) {
		// A regeneration or a round of tools gets what the first try got.
		if receipt.Block, receipt.Tokens, receipt.Repeated = f.own, lang.Tokens(f.own), true; tokens(f.blocks)+receipt.Tokens > room.Free {
			dropEarlier()
		}
		if f.own != "" {
			receipt.Notes = f.noted.shown
		}
	} else {
		limit := min(room.Quarter, room.Free)
		result := f.search(ctx, limit)
		if len(f.blocks) > 0 && (tokens(f.blocks)+result.Tokens() > limit && result.Block != "" || tokens(f.blocks) > room.Free || f.noted.uncorrected) {
			dropEarlier()
			result = f.search(ctx, limit)
		}
		quoted := receipt.Quoted // by the recap
		result.Explain(receipt)
		f.noted.explain(receipt)
		receipt.Quoted = slices.Compact(slices.Sorted(slices.Values(slices.Concat(quoted, receipt.Quoted, f.steered.quoted))))
		if receipt.LeftOut = f.steered.leftOut; receipt.LeftOut > 0 {
			f.Advise(f.scope, "a goal, feedback or a hook's context did not fit into a block; shorten it, raise --budget, or load the model with a larger context")
		}
		if receipt.Budget = f.query.Budget + f.noted.tokens() + f.steered.tokens(); room.Free < smallestBlock && f.nextFold() <= f.Folded() {
			f.skipped(skipNoRoom, "the request leaves no room in the model's window")
			f.Advise(f.scope, "a chat got no memory, because it fills the model's window; load the model with a larger context "+
				"(in Ollama, OLLAMA_CONTEXT_LENGTH), or have the client send fewer tools")
		}
	}
	receipt.Replayed, f.Blocks = len(f.blocks), f.blocks
	if receipt.Block != "" {
		f.Blocks[f.chat.Newest()] = receipt.Block
	}
	receipt.Block = f.opener.seals.close(receipt.Block)
	if at := f.Folded(); f.recap != "" {
		if !receipt.Fold.Began {
			receipt.Replayed++
		}
		f.Blocks[at] = strings.TrimSpace(f.recap + "\n\n" + f.Blocks[at])
	}
	if receipt.Fold != nil && receipt.Fold.Began {
		receipt.Block = f.recap + receipt.Block
	}
}

// room is what the window leaves for blocks, as the turn is folded now.
func (f *filler) room() memory.Room {
	room := f.chat.Room
	if room.Window == 0 {
		room.Quarter, room.Free = 4*f.Config.Recall.Budget, 1<<30
	} else if f.Turn.Receipt.Fold != nil {
		// The next fold drops the earlier blocks, and until then they stay.
		room.Free, room.Quarter = f.spare(), room.Span
	}
	return room
}

// search recalls, within a limit of tokens, what the model cannot see.
func (f *filler) search(ctx context.Context, limit int) recall.Result {
	limit = min(f.Config.Recall.Budget, max(limit, 0))
	f.steered = f.steer(limit)
	if limit -= f.steered.tokens(); f.Turn.Receipt.Fold != nil { // most turns of a long chat recall some of it, and each block brings the next fold nearer
		limit = min(limit, max(f.chat.Room.Quarter/2-tokens(f.blocks), f.chat.Room.Quarter/4))
	}
	r := &f.query
	r.Budget, r.Replaced = max(limit, 0), f.place.Replaced
	r.Shown = strings.Join(slices.AppendSeq([]string{f.chat.System, f.recap}, maps.Values(f.blocks)), "\n")
	r.Visible = map[memory.Digest]bool{}
	for _, digest := range f.history[max(f.Folded(), f.chat.Room.Trimmed):] {
		r.Visible[digest] = true
	}
	f.noted = f.packNotes(lastSaid(f.blocks), r.Budget)
	r.Budget -= f.noted.tokens()
	result, sealed := f.recallBeside(ctx, f.state, f.ix, f.spaces, r, recallPatience)
	maps.Copy(f.opener.seals, sealed)
	result.Block = paragraphs(result.Block, f.steered.text, f.noted.text)
	return result
}

func tokens(blocks map[int]string) (n int) {
	for _, block := range blocks {
		n += lang.Tokens(block)
	}
	return n
}

// reset takes back all that fill did.
func (t *Turn) reset() {
	r := t.Receipt
	t.Blocks, t.recap, t.Receipt = nil, "", memory.Receipt{ID: r.ID, Time: r.Time}
	t.Receipt.Model, t.Receipt.Outcome, t.Receipt.Millis = r.Model, r.Outcome, r.Millis
	t.Receipt.Hooks, t.Receipt.Unchecked, t.Receipt.Author = r.Hooks, r.Unchecked, r.Author
}

// Withdraw takes back the blocks of a turn that the upstream found too long, and
// reports whether it had any. It stays folded.
func (t *Turn) Withdraw() bool {
	if len(t.Blocks) == 0 {
		return false
	}
	fold := t.Receipt.Fold
	if t.reset(); fold != nil {
		t.foldAt(fold.Messages).Began = true
	}
	t.Receipt.Fresh, t.Receipt.LeftOut = true, len(t.guidance.Goals)+len(t.guidance.Feedback)+len(t.guidance.Context)
	t.skipped(skipNoRoom, "the upstream found the request too long with memory, and was asked again without")
	return true
}

// Added estimates the tokens of all its blocks, less those of the turns that are folded.
func (t *Turn) Added() int { return tokens(t.Blocks) - t.chat.Messages[t.Folded()].Ahead }
