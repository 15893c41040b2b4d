package engine

import (
	"context"
	"maps"
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// replay puts earlier blocks back where they were, so that the prompt only grows at its end and
// the upstream's cache holds. It reports whether the fold that they came with must be made anew.
func (f *filler) replay(ctx context.Context) (staleFold bool, err error) {
	if staleFold, err = f.resume(ctx); err != nil {
		return false, err
	}
	misled := slices.ContainsFunc(slices.Collect(maps.Values(f.blocks)), f.misleads)
	if misled {
		f.dropEarlier()
	}
	if f.off {
		f.blocks, f.own, f.again, f.recap = map[int]string{}, "", true, ""
		return staleFold, nil
	}
	if err := f.findNotes(ctx, recallPatience); err != nil {
		return false, err
	}
	if f.again && (misled || !f.chat.Resumed && f.ownIsOutdated()) {
		fold := f.Turn.Receipt.Fold
		f.own, f.again, staleFold = "", false, staleFold || fold != nil && fold.Began
	}
	return staleFold, nil
}

// ownIsOutdated reports whether rules, hooks or notes have changed since the newest message got its block.
func (f *filler) ownIsOutdated() bool {
	return !f.steersAsBefore() || f.packNotes(lastSaid(f.blocks, f.own), f.Config.Recall.Budget).text != ""
}

// dropEarlier lets the blocks of earlier messages go, for this turn and those that follow it.
func (f *filler) dropEarlier() { f.blocks, f.Turn.Receipt.Fresh = map[int]string{}, true }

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
			ids = slices.DeleteFunc(ids, func(id memory.ID) bool { return id == 0 })
			if len(ids) > 0 {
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
		replaying = replaying && !b.Fresh
		if b.Fold != nil {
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
