package index

import (
	"slices"
	"time"

	"hamr/internal/memory"
)

// accept revives the path to tip, and abandons all that branches off it.
func (t threader) accept(tip *Entry, statuses map[memory.ID]memory.Status) {
	root := tip
	for e := tip; e != nil; root, e = e, e.before {
		if e.abandoned {
			statuses[e.ID] = memory.Current
		}
		if e.before != nil {
			abandon(e.before.children, e, statuses)
		}
	}
	if root.abandoned { // else the other roots are of history that was stored late
		abandon(t.roots[root.Conversation.Key], root, statuses)
	}
	if t.Resumed || textless(root) || continued(root) || root.Conversation.Key != "" {
		return
	}
	// Without an id, each regeneration of the first reply looked like a new chat.
	const meanwhile = 15 * time.Minute
	twins := slices.DeleteFunc(t.twins(root.Digest), func(e *Entry) bool { return e.Time.Sub(root.Time).Abs() > meanwhile })
	abandon(twins, root, statuses)
}

// abandon marks entries, save one, and all that follows them.
func abandon(entries []*Entry, save *Entry, statuses map[memory.ID]memory.Status) {
	for _, e := range entries {
		if e != save && !e.abandoned {
			if !textless(e) {
				statuses[e.ID] = memory.Abandoned
			}
			abandon(e.children, nil, statuses)
		}
	}
}

// twins returns the opening messages with this digest, of chats without an id that went no further.
func (t threader) twins(digest memory.Digest) []*Entry {
	return slices.DeleteFunc(slices.Clone(t.byDigest[digest]), func(e *Entry) bool {
		return e.before != nil || e.Conversation.Key != "" || textless(e) || continued(e)
	})
}
