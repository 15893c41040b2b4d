package index

import (
	"unsafe"

	"hamr/internal/dates"
	"hamr/internal/memory"
)

// Size estimates the bytes of heap that the index keeps alive, in constant time.
func (ix *Index) Size() int64 {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.size() + ix.documents.size()
}

func (ix *Index) size() int64 {
	// What an element of each costs, with the room that its map or list keeps free.
	const fixed, byID, byDigest, root, link, term, word, passage, posting = 2 << 10, 30, 80, 80, 80, 50, 55, 12, 6
	const entry = int(unsafe.Sizeof(Entry{})) + 8 // with its header
	words, sketch := 0, 0
	if k := ix.sketch; k != nil {
		sketch = 8*cap(k.signs) + int(unsafe.Sizeof(sketched{}))*cap(k.rows)
	}
	for _, known := range ix.words {
		words += len(known)
	}
	return int64(fixed + ix.held*17/16 +
		len(ix.byID)*(entry+byID) + cap(ix.entries)*16 + len(ix.byDigest)*byDigest + len(ix.roots)*root + len(ix.links)*link +
		len(ix.terms)*term + words*word + cap(ix.postings)*24 + cap(ix.compounds)*24 +
		len(ix.owners)*passage + len(ix.passageTerms)*posting + ix.sums.rows*(len(ix.sums.all)+4) + sketch +
		4*(cap(ix.owners)+cap(ix.passageTerms)+cap(ix.termEnds)+3*len(ix.sums.all)))
}

// held returns the bytes that an entry points to, and its places in the links. That of nil is none.
func (e *Entry) held() int {
	if e == nil {
		return 0
	}
	const link = 12 // an id in a list
	n := len(e.Text) + len(e.Key) + len(e.Name) + len(e.Conversation.Key) + len(e.Title) + len(e.Claim.Value) +
		cap(e.Dates)*int(unsafe.Sizeof(dates.Mention{})) + len(e.Keywords)*(32+link) + len(e.Claim.Entities)*(80+link)
	for _, s := range e.Sources {
		n += int(unsafe.Sizeof(s)) + link + 8*len(s.Spans) + len(s.Names.Conversation) + len(s.Names.Message)
	}
	for _, event := range e.History {
		n += int(unsafe.Sizeof(memory.Event{})) + len(event.What) + len(event.Was)
	}
	return n
}
