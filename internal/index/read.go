package index

import (
	"cmp"
	"slices"

	"hamr/internal/memory"
)

// What follows reads an index outside a search. The entries that it returns are the caller's own copies.

// Each visits all memories, in no order. It lends the index's own entries under its lock, so
// visit must not keep one, and must not use the index or a draft of it.
func (ix *Index) Each(visit func(*Entry)) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for _, e := range ix.byID {
		visit(e)
	}
}

// Where returns the memories that keep accepts, first stored first. Keep is called as Each's visit is.
func (ix *Index) Where(keep func(*Entry) bool) (found []*Entry) {
	ix.Each(func(e *Entry) {
		if keep(e) {
			found = append(found, e.Copy())
		}
	})
	slices.SortFunc(found, func(a, b *Entry) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// Children returns the messages that directly follow one, on any branch.
func (ix *Index) Children(id memory.ID) []*Entry {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return copies(ix.byID[id].children)
}

// Copies counts the messages that have a digest.
func (ix *Index) Copies(digest memory.Digest) int {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return len(ix.byDigest[digest])
}

// Having returns the ids of the searchable memories that have a folded word in any form.
func (ix *Index) Having(word string) (ids []memory.ID) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for _, part := range []*Index{ix, ix.documents} {
		for _, list := range part.lists([]string{word}) {
			for _, passage := range list {
				ids = append(ids, part.entries[part.owners[passage]].ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Rarity is larger for a folded word that fewer passages have.
func (ix *Index) Rarity(word string) float32 {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	n := 0
	for _, language := range ix.languages {
		if term, known := ix.terms[language.Stem(word)]; known {
			n = max(n, len(ix.postings[term]))
		}
	}
	return max(ix.rarity(n), 0.1)
}
