package index

import (
	"slices"

	"hamr/internal/memory"
)

// History says what is stored of a request's messages.
type History struct {
	// IDs are by position, and 0 for a message that is not stored.
	IDs []memory.ID
	// Erased is set, by position, for a message that was forgotten in whole or
	// in part, or that was never to be recorded. A reply that never had a text does
	// not count: with each that was taken for an echo, more would be.
	Erased []bool
	// Gaps are what is not stored of the messages before Place.New.
	Gaps []Gap
	// Earlier are the messages, first first, that the client no longer sends.
	Earlier []memory.ID
}

// Gap is a run of a request's messages that are not stored.
type Gap struct {
	From, To int
	// Parent is the message that they go on from; 0 if that one has gone on in
	// another way, to which they are no alternative.
	Parent memory.ID
}

// History finds a request's messages: on the path to its place, or else anywhere beside the same neighbour.
func (ix *Index) History(chat *memory.Chat, digests []memory.Digest, place Place) History {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	t := threader{ix, chat, digests}
	h := History{IDs: make([]memory.ID, len(digests)), Erased: make([]bool, len(digests))}
	var before *Entry
	for i, digest := range digests {
		e := ix.byID[place.Users[i]]
		if e == nil && i < place.New {
			e = t.elsewhere(i, before)
		}
		if parent := ix.byID[place.Parent]; e == nil && i == place.New-1 && parent != nil && parent.Digest == digest {
			e = parent // a reply without the message before it
		}
		switch last := len(h.Gaps) - 1; {
		case e != nil:
			h.IDs[i], h.Erased[i] = e.ID, !e.Erased.IsZero() && (e.Role == memory.User || !e.Erased.Equal(e.Time))
			if i == 0 && e.Conversation.ID == place.Conversation.ID {
				h.Earlier = ancestors(e)
			}
		case i >= place.New:
		case last >= 0 && h.Gaps[last].To == i:
			h.Gaps[last].To++
		case before != nil && len(before.children) == 0 && (chat.Conversation == "" || chat.Conversation == before.Conversation.Key):
			h.Gaps = append(h.Gaps, Gap{i, i + 1, before.ID})
		default:
			h.Gaps = append(h.Gaps, Gap{i, i + 1, 0})
		}
		if newlyTyped := i == chat.Newest() && !chat.Resumed; e == nil && !newlyTyped {
			h.Erased[i] = slices.ContainsFunc(ix.byDigest[digest], func(e *Entry) bool { return !e.Erased.IsZero() })
		}
		before = e
	}
	return h
}

// elsewhere finds the message at a position that is not a user's on the path, given the one before it, if that is stored.
func (t threader) elsewhere(i int, before *Entry) *Entry {
	if before != nil && t.Messages[i].Role == memory.Assistant {
		if e, next := t.follow(before, i, i+1); next > i {
			return e
		}
	}
	for _, e := range slices.Backward(t.byDigest[t.digests[i]]) {
		follows := i > 0 && e.before != nil && e.before.Digest == t.digests[i-1]
		// By that alone, a stock reply at the end of a gap could be any.
		leads := i+1 < len(t.digests) && e.child(t.digests[i+1]) != nil && (i == 0 || e.Role == memory.User)
		if !e.abandoned && (follows || leads) {
			return e
		}
	}
	return nil
}

func ancestors(e *Entry) (ids []memory.ID) {
	for e = e.before; e != nil; e = e.before {
		ids = append(ids, e.ID)
	}
	slices.Reverse(ids)
	return ids
}

// WithDigest returns the messages that have a digest, first stored first.
func (ix *Index) WithDigest(digest memory.Digest) []*Entry {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return copies(ix.byDigest[digest])
}

// Knows reports whether a conversation with this id of the caller's has any message.
func (ix *Index) Knows(conversation string) bool {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return len(ix.roots[conversation]) > 0
}
