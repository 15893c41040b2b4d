package engine

import (
	"cmp"
	"context"
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// Shares of Room.Span, in eighths. A fold leaves it half full, so that many
// turns can follow before the upstream has to read the whole prompt again.
const (
	keptEighths  = 3 // of history that a fold keeps
	recapEighths = 1
	blockEighths = 2 // that a new block may claim, if it takes a fold
	lastEighths  = 6 // up to which the turn before the newest is kept
)

func (t *Turn) eighths(n int) int { return t.chat.Room.Span * n / 8 }

// Folded returns the position of the first message that the upstream gets.
func (t *Turn) Folded() int {
	if t.Receipt.Fold == nil {
		return 0
	}
	return t.Receipt.Fold.Messages
}

// from returns the tokens of the history from a position on.
func (t *Turn) from(position int) int { return t.chat.History - t.chat.Messages[position].Ahead }

// spare returns the tokens that are probably left for blocks.
func (t *Turn) spare() int { return t.chat.Room.Span - t.from(t.Folded()) - lang.Tokens(t.recap) }

// Overfull reports whether the upstream may have trimmed the request.
func (t *Turn) Overfull() bool {
	if t.Receipt.Fold != nil {
		return t.spare() < 0
	}
	return t.chat.Room.Free < 0 || t.chat.Room.Trimmed > 0
}

// nextFold returns the position at which a fold would now have the chat begin; 0 if nothing would go.
func (t *Turn) nextFold() (at int) {
	if t.chat.Room.Span == 0 {
		return 0
	}
	turns := 0
	for i, m := range slices.Backward(t.chat.Messages) {
		if m.Ahead == 0 && i > 0 {
			continue
		}
		if size := t.from(i); turns > 1 && size > t.eighths(keptEighths) || turns == 1 && size > t.eighths(lastEighths) {
			break
		}
		at, turns = i, turns+1
	}
	return at
}

// crowded reports whether the chat needs a fold, with blocks of so many tokens. An
// unfolded one that may have no room for them, but probably has much, does not.
func (t *Turn) crowded(blocks int) bool {
	left := t.spare() - blocks
	return left < 0 || t.Receipt.Fold == nil && blocks > max(0, t.chat.Room.Free) && left < t.eighths(blockEighths)
}

// outgrown is crowded for the blocks that the turn would have.
func (f *filler) outgrown(ctx context.Context) bool {
	room, earlier := f.room(), tokens(f.blocks)
	if f.again {
		return f.crowded(earlier + lang.Tokens(f.own))
	}
	limit := min(f.Config.Recall.Budget, room.Quarter, max(room.Free, f.eighths(blockEighths)))
	if !f.crowded(earlier + limit) {
		return false
	}
	if f.place.Shortened && f.Turn.Receipt.Fold == nil { // the client moves the start at every turn, which no cache survives
		return true
	}
	result := f.search(ctx, limit)
	if result.Block != "" && earlier+result.Tokens() > room.Quarter {
		earlier = 0 // they go in any case
	}
	return f.crowded(earlier + result.Tokens())
}

func (t *Turn) foldAt(position int) *memory.Fold {
	t.Receipt.Fold = &memory.Fold{
		Messages: position, Tokens: t.chat.Messages[position].Ahead, Kept: t.chat.Newest() - position,
		Window: t.chat.Room.Window, Recap: len(t.recap),
	}
	return t.Receipt.Fold
}

// refind takes up the fold that began when the message at a position was the newest. It
// reports whether that is stale: the client has cut into what it kept, or its recap is erased.
func (f *filler) refind(fold memory.Fold, position int, recap string) (stale bool) {
	at := position - fold.Kept
	switch room := f.chat.Room; {
	case room.Span == 0 || room.Window > fold.Window:
		return false
	case at < 0 || at > 0 && f.chat.Messages[at].Ahead == 0:
		return true
	}
	f.recap = recap
	f.foldAt(at).Began = position == f.chat.Newest()
	return len(recap) != fold.Recap
}

// settleFold makes the fold anew if it is stale, and moves it on if the chat has outgrown it.
func (f *filler) settleFold(ctx context.Context, stale bool) error {
	at := f.Folded()
	if next := f.nextFold(); next > at && (f.tooLong || stale && at == 0 || f.outgrown(ctx)) {
		return f.fold(ctx, next)
	}
	if stale && at > 0 {
		return f.fold(ctx, at)
	}
	if stale {
		f.Turn.Receipt.Fold, f.recap = nil, ""
	}
	return nil
}

// fold has the chat begin at a position, with a recap of what came before and no earlier blocks.
func (f *filler) fold(ctx context.Context, at int) error {
	if !f.chat.Unrecorded && !f.chat.WarmUp {
		if err := cmp.Or(f.backfill(ctx, f.Turn), f.locate(ctx)); err != nil {
			return err
		}
	}
	history, receipt := f.ix.History(&f.chat, f.history, f.place), &f.Turn.Receipt
	budget := min(f.Config.Recall.Budget, f.eighths(recapEighths), f.chat.Room.Span-f.from(at))
	if !f.off {
		f.recap, receipt.Quoted = recall.Recap(f.ix, append(history.Earlier, history.IDs[:at]...), budget, receipt.Time)
	}
	f.foldAt(at).Began = true
	f.dropEarlier()
	f.own, f.again = "", false
	return nil
}

// Refold folds a turn further, which the upstream has refused as too long, given the
// room that there now seems to be. It reports whether anything more could be left out.
func (e *Engine) Refold(ctx context.Context, t *Turn, room memory.Room) bool {
	if room.Window == 0 {
		return false
	}
	// The estimate was wrong, by an unknown amount.
	less := max(1, (t.chat.History+t.Added())*2/3)
	room.Span = min(cmp.Or(room.Span, less), less)
	room.Window = max(room.Window, t.chat.Room.Window) // or the next turn would see a larger one, and unfold
	t.chat.Room = room
	if t.nextFold() <= t.Folded() {
		return false
	}
	t.reset()
	f := e.fillerOf(t)
	f.tooLong, f.unthreaded = true, f.thread(ctx)
	f.fillOrGoOn(ctx)
	e.open.Store(t.key(), t.Receipt)
	return true
}
