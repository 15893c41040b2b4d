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
	state      *embedderState
	ix         *index.Index
	place      index.Place
	unthreaded error // why there is no index
	tooLong    bool  // the upstream has refused the turn as it was folded before
	query      recall.Request
	blocks     map[int]string // of earlier messages, by position
	own        string         // that the newest message got before
	again      bool           // it was sent before, and is to get the same
	notes      []chatNote
	noted      noteSection // of the last search, or of its own block
	steered    steering    // of the last search
	spaces     []source    // that are read beside the scope
	opener     *opener
}

func (e *Engine) fillerOf(t *Turn) *filler {
	return &filler{Engine: e, Turn: t, state: e.embedder.Load(), blocks: map[int]string{}, opener: e.openerFor(cmp.Or(t.scope.User, t.Receipt.Author))}
}

// thread places a turn among the stored messages, and learns whether memory is off for it.
func (f *filler) thread(ctx context.Context) (err error) {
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

// fill folds a turn if need be, and gives it its blocks.
func (f *filler) fill(ctx context.Context) (err error) {
	defer contain(&err)
	ctx, cancel := f.patient(ctx, loadPatience)
	defer cancel()
	if err := f.understand(ctx); err != nil {
		return err
	}
	staleFold, err := f.replay(ctx)
	if err != nil {
		return err
	}
	if err := f.settleFold(ctx, staleFold); err != nil { // also while memory is off, or the chat could not go on
		return err
	}
	if f.off {
		f.giveContext()
	} else {
		f.give(ctx)
	}
	return nil
}

// understand works out what is to be searched for, and where.
func (f *filler) understand(ctx context.Context) (err error) {
	receipt := &f.Turn.Receipt
	f.query = recall.Request{
		Query: recall.Understand(f.chat.Messages[:f.chat.Newest()+1], receipt.Time),
		Now:   receipt.Time, Limit: receiptCandidates, Options: f.Config.Recall, Searched: recall.Searched{},
	}
	f.query.Company, err = f.companyOf(ctx, f.scope.Space, receipt.Author, f.ix)
	if err != nil || f.off {
		return err
	}
	f.spaces = f.beside(ctx, f.scope, recallPatience)
	for _, s := range f.spaces {
		receipt.Read = append(receipt.Read, s.Space)
	}
	return nil
}

func (f *filler) locate(ctx context.Context) (err error) {
	if f.ix, err = f.indexes.Get(ctx, f.scope, f.state.format(), recallPatience); err == nil {
		f.place = f.ix.Place(&f.chat, f.history)
	}
	return err
}

// give adds the turn's own block, and lays out all of them.
func (f *filler) give(ctx context.Context) {
	if room := f.room(); f.again && lang.Tokens(f.own) <= max(room.Free, 0) {
		f.repeat(room)
	} else {
		f.recallAnew(ctx, room)
	}
	f.layOut()
}

// repeat gives a regeneration, or a round of tools, what the first try got.
func (f *filler) repeat(room memory.Room) {
	receipt := &f.Turn.Receipt
	receipt.Block, receipt.Tokens, receipt.Repeated = f.own, lang.Tokens(f.own), true
	if tokens(f.blocks)+receipt.Tokens > room.Free {
		f.dropEarlier()
	}
	if f.own != "" {
		receipt.Notes = f.noted.shown
	}
}

// recallAnew makes the turn's block. When all together would pass their room, the earlier ones go at once.
func (f *filler) recallAnew(ctx context.Context, room memory.Room) {
	limit, earlier := min(room.Quarter, room.Free), tokens(f.blocks)
	result := f.search(ctx, limit)
	if len(f.blocks) > 0 && (earlier+result.Tokens() > limit && result.Block != "" || earlier > room.Free || f.noted.uncorrected) {
		f.dropEarlier()
		result = f.search(ctx, limit)
	}
	receipt := &f.Turn.Receipt
	quoted := receipt.Quoted // by the recap
	result.Explain(receipt)
	f.noted.explain(receipt)
	receipt.Quoted = slices.Compact(slices.Sorted(slices.Values(slices.Concat(quoted, receipt.Quoted, f.steered.quoted))))
	receipt.LeftOut, receipt.Budget = f.steered.leftOut, f.query.Budget+f.noted.tokens()+f.steered.tokens()
	if receipt.LeftOut > 0 {
		f.Advise(f.scope, "a goal, feedback or a hook's context did not fit into a block; shorten it, raise --budget, or load the model with a larger context")
	}
	if room.Free < smallestBlock && f.nextFold() <= f.Folded() {
		f.skipped(skipNoRoom, "the request leaves no room in the model's window")
		f.Advise(f.scope, "a chat got no memory, because it fills the model's window; load the model with a larger context "+
			"(in Ollama, OLLAMA_CONTEXT_LENGTH), or have the client send fewer tools")
	}
}

// layOut puts the recap, the earlier blocks and the turn's own where they go, and leaves the receipt's as it is to be stored.
func (f *filler) layOut() {
	receipt := &f.Turn.Receipt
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
	limit -= f.steered.tokens()
	if f.Turn.Receipt.Fold != nil { // most turns of a long chat recall some of it, and each block brings the next fold nearer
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
	t.reset()
	if fold != nil {
		t.foldAt(fold.Messages).Began = true
	}
	t.Receipt.Fresh, t.Receipt.LeftOut = true, len(t.guidance.Goals)+len(t.guidance.Feedback)+len(t.guidance.Context)
	t.skipped(skipNoRoom, "the upstream found the request too long with memory, and was asked again without")
	return true
}

// Added estimates the tokens of all its blocks, less those of the turns that are folded.
func (t *Turn) Added() int { return tokens(t.Blocks) - t.chat.Messages[t.Folded()].Ahead }
