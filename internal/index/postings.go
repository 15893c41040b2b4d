package index

import "strings"

// lists returns the postings of words. A query is too short to tell its
// language, so they are stemmed in every one that the index has.
func (ix *Index) lists(words []string) (lists [][]int32) {
	seen := map[int32]bool{}
	add := func(t int32) {
		if !seen[t] {
			lists, seen[t] = append(lists, ix.postings[t]), true
		}
	}
	for _, word := range words {
		for _, language := range ix.languages {
			stem := language.Stem(word)
			if t, known := ix.terms[stem]; known {
				add(t)
			}
			for i := 0; language.Compounds() && len(stem) >= 4 && i < len(ix.compounds); i++ {
				if c := ix.compounds[i]; len(c.term) >= len(stem)+3 && (strings.HasSuffix(c.term, stem) || strings.HasPrefix(c.term, stem)) {
					add(c.number)
				}
			}
		}
	}
	return lists
}
