package index

import (
	"slices"

	"hamr/internal/memory"
)

// Locate finds the stored messages that a history, as a client resends it, may
// end in: those whose ancestors match it for longest, newest first. A
// conversation key, if given, confines the search.
func (ix *Index) Locate(history []memory.Digest, conversation string) (found []*Entry) {
	if len(history) == 0 {
		return nil
	}
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	longest := 0
	for _, last := range slices.Backward(ix.byDigest[history[len(history)-1]]) {
		if conversation != "" && last.Conversation.Key != conversation {
			continue
		}
		length, e := 0, last
		for e != nil && length < len(history) && e.Digest == history[len(history)-1-length] {
			length, e = length+1, e.before
		}
		// One stock reply to two different messages is no sign of the same conversation.
		if contradicted := e != nil && length < len(history); contradicted && length == 1 {
			continue
		}
		if length > longest {
			longest, found = length, nil
		}
		if length == longest {
			found = append(found, last)
		}
	}
	return found
}
