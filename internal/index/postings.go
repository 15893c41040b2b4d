package index

import (
	"strings"

	"hamr/internal/lang"
)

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

// word is what the index makes of one as it is written.
type word struct {
	term   int32 // -1 for a common word
	traits lang.Traits
}

// compound is a long term of a language that joins words, as German does.
type compound struct {
	term   string
	number int32
}

// post lists the next passage under each term of text, and returns its traits.
func (ix *Index) post(text string, language lang.Language) (traits lang.Traits) {
	passage, words := int32(len(ix.owners)), ix.words[language]
	for raw := range lang.Words(text) {
		w, known := words[raw]
		if !known {
			raw = strings.Clone(raw)
			w = ix.word(raw, language)
			words[raw] = w
		}
		traits |= w.traits
		if w.term < 0 {
			continue
		}
		if list := ix.postings[w.term]; len(list) == 0 || list[len(list)-1] != passage {
			ix.postings[w.term] = append(list, passage)
			ix.passageTerms = append(ix.passageTerms, w.term)
		}
	}
	return traits
}

func (ix *Index) word(raw string, language lang.Language) word {
	folded := lang.Fold(raw)
	w := word{-1, language.TraitsOf(folded)}
	if !language.IsCommon(folded) {
		term, known := language.Stem(folded), false
		if w.term, known = ix.terms[term]; !known {
			w.term = int32(len(ix.postings))
			ix.terms[term], ix.postings = w.term, append(ix.postings, nil)
			if language.Compounds() && len(term) >= 7 {
				ix.compounds = append(ix.compounds, compound{term, w.term})
			}
		}
	}
	return w
}
