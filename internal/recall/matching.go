package recall

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Literal reads a search as it is typed: no word stands for another.
func Literal(text string) Query {
	q := Query{Text: text, Foreign: lang.Detect(text) != lang.English}
	words := wordsOf(text)
	for _, word := range words[:min(len(words), maxWords)] {
		q.terms = append(q.terms, index.Term{Words: []string{word}, Weight: 1})
	}
	return q
}

// allTerms returns the set that a memory with every word of a Literal query has.
func (q Query) allTerms() index.TermSet { return 1<<len(q.terms) - 1 }

// Matching returns all that surely matches a Literal query, on any branch: what
// has every word of it or a very close passage, and the facts of an attribute
// that is all it names. A ranking would always offer something.
func Matching(ix *index.Index, r Request) (ids []memory.ID) {
	const veryClose = 0.65
	query := r.indexQuery()
	ix.SearchDocuments(query, func(s *index.Search) { ids = s.Matching(r.allTerms(), veryClose) })
	ix.Search(query, func(s *index.Search) {
		ids = append(s.Matching(r.allTerms(), veryClose), ids...)
		for _, fact := range s.Find(index.OfKind(memory.Fact), index.All) {
			if slices.ContainsFunc(fact.History, r.inOldWords) && !slices.Contains(ids, fact.ID) {
				ids = append(ids, fact.ID)
			}
		}
		if len(r.terms) != 1 || !speaksOfSelf(r.Text) {
			return
		}
		for _, attribute := range r.Ontology.Asked("what is " + r.Text + "?") {
			for _, fact := range s.Find(index.Stating(attribute), index.All) {
				if fact.Claim.Subject == "" && r.Ontology.Attribute(attribute).Single && !slices.Contains(ids, fact.ID) {
					ids = append(ids, fact.ID)
				}
			}
		}
	})
	return ids
}

// inOldWords reports whether a fact had every term before an edit. No index has those words.
func (q Query) inOldWords(edit memory.Event) bool {
	was := wordsOf(edit.Was)
	return len(q.terms) > 0 && !slices.ContainsFunc(q.terms, func(t index.Term) bool { return !slices.Contains(was, t.Words[0]) })
}
