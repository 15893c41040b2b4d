package recall

import (
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Someone who asks memory outright is shown what has this share of the query's words, or a passage this close.
const lookupShare, lookupCosine = 0.6, 0.35

// Hit is how well a memory answers the owner's search.
type Hit struct {
	Score float32
	Best  lang.Span // its passage that does so best; empty unless it has passages
}

// Lookup returns what the owner expects of a search box, for a Literal query: the memories of
// any tier that have most of its words or are near in meaning, or have it as their title or attribute.
// If none has every word, it adds those that have its very letters, as in the middle of a number.
func Lookup(ix *index.Index, r Request) map[memory.ID]Hit {
	l := lookup{Query: r.Query, hits: map[memory.ID]Hit{}}
	ix.Search(r.indexQuery(), l.search)
	ix.SearchDocuments(r.indexQuery(), l.search)
	letters := strings.ToLower(strings.TrimSpace(r.Text))
	ix.Each(func(e *index.Entry) { l.addLiteral(e, letters) })
	return l.hits
}

// lookup gathers the hits of one query.
type lookup struct {
	Query
	hits  map[memory.ID]Hit
	whole bool // some hit has every word
}

// search adds the memories that match by their words or their meaning, and the facts and episodes that quote such a passage.
func (l *lookup) search(s *index.Search) {
	every := l.allTerms()
	found := s.Matching(every, lookupCosine)
	for _, e := range s.Top(200, func(e *index.Entry) bool { return s.Terms(e) != 0 }) {
		found = append(found, e.ID)
	}
	for _, id := range found {
		if hit, ok := hitIn(s, s.Get(id), nil); ok {
			l.hits[id] = hit
			l.whole = l.whole || every != 0 && s.Terms(s.Get(id)) == every
		}
	}
	for _, e := range slices.Concat(s.Find(index.OfKind(memory.Fact), index.All), s.Find(index.OfKind(memory.Episode), index.All)) {
		for _, source := range e.Sources {
			if _, matched := l.hits[source.Message]; !matched || e.Own || len(source.Spans) == 0 {
				continue
			}
			// A passage has several sentences, and the words may be in another.
			said := s.Get(source.Message)
			if hit, ok := hitIn(s, said, source.Spans); ok && hit.Score > l.hits[e.ID].Score && (s.Terms(said) == 0 || l.anyIn(e.Text)) {
				l.hits[e.ID] = Hit{Score: hit.Score}
			}
		}
	}
}

// hitIn scores the passages of a memory that lie in some spans or, given nil, all of them.
func hitIn(s *index.Search, e *index.Entry, within []lang.Span) (hit Hit, ok bool) {
	var terms index.TermSet
	var closest, best float32
	for i, has := range s.PassageTerms(e) {
		if within != nil && !slices.ContainsFunc(within, e.Passages[i].Overlaps) {
			continue
		}
		share := s.Share(has)
		cosine := cosineOf(s, e, i, share)
		terms, closest = terms|has, max(closest, cosine)
		if cosine+share > best {
			best, hit.Best = cosine+share, e.Passages[i]
		}
	}
	hit.Score = best + s.Share(terms)
	return hit, s.Share(terms) >= lookupShare || closest >= lookupCosine
}

// addLiteral adds a memory that has the query's letters in its text or its title, or as its attribute.
func (l *lookup) addLiteral(e *index.Entry, letters string) {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), letters) }
	filed := e.Kind == memory.Fact && strings.TrimSuffix(letters, "s") == e.Claim.Attribute
	if filed || !l.whole && has(e.Text) || e.Kind != memory.Document && has(e.Title) {
		const literal = 2 // about the score of a passage with all the words
		hit := Hit{max(literal, l.hits[e.ID].Score), l.hits[e.ID].Best}
		if i := slices.IndexFunc(e.Passages, func(p lang.Span) bool { return has(p.In(e.Text)) }); i >= 0 {
			hit.Best = e.Passages[i]
		}
		l.hits[e.ID] = hit
	}
}

// anyIn reports whether a text has a term of a Literal query, in any form.
func (q Query) anyIn(text string) bool {
	language := lang.Detect(text)
	return slices.ContainsFunc(wordsOf(text), func(word string) bool {
		return slices.ContainsFunc(q.terms, func(t index.Term) bool { return language.Stem(t.Words[0]) == language.Stem(word) })
	})
}
