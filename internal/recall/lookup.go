package recall

import (
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Hit is how well a memory answers the owner's search.
type Hit struct {
	Score float32
	Best  lang.Span // its passage that does so best; empty unless it has passages
}

// Lookup returns what the owner expects of a search box, for a Literal query: the memories of
// any tier that have most of its words or are near in meaning, or have it as their title or attribute.
// If none has every word, it adds those that have its very letters, as in the middle of a number.
func Lookup(ix *index.Index, r Request) map[memory.ID]Hit {
	const near, most = 0.35, 0.6
	hits, every, whole := map[memory.ID]Hit{}, index.TermSet(1)<<len(r.terms)-1, false
	look := func(s *index.Search) {
		// match scores the passages of a memory that lie in some spans, or all of them.
		match := func(e *index.Entry, within []lang.Span) (hit Hit, ok bool) {
			var terms index.TermSet
			var closest, best float32
			for i, has := range s.PassageTerms(e) {
				if within != nil && !slices.ContainsFunc(within, e.Passages[i].Overlaps) {
					continue
				}
				cosine := index.StandIn(s.Share(has))
				if i < s.Compared(e) {
					cosine = s.Cosine(e, i)
				}
				if terms, closest = terms|has, max(closest, cosine); cosine+s.Share(has) > best {
					best, hit.Best = cosine+s.Share(has), e.Passages[i]
				}
			}
			hit.Score = best + s.Share(terms)
			return hit, s.Share(terms) >= most || closest >= near
		}
		found := s.Matching(every, near)
		for _, e := range s.Top(200, func(e *index.Entry) bool { return s.Terms(e) != 0 }) {
			found = append(found, e.ID)
		}
		for _, id := range found {
			if hit, ok := match(s.Get(id), nil); ok {
				hits[id], whole = hit, whole || every != 0 && s.Terms(s.Get(id)) == every
			}
		}
		for _, e := range slices.Concat(s.Find(index.OfKind(memory.Fact), index.All), s.Find(index.OfKind(memory.Episode), index.All)) {
			for _, source := range e.Sources {
				if _, matched := hits[source.Message]; !matched || e.Own || len(source.Spans) == 0 {
					continue
				}
				// A passage has several sentences, and the words may be in another.
				said := s.Get(source.Message)
				if hit, ok := match(said, source.Spans); ok && hit.Score > hits[e.ID].Score && (s.Terms(said) == 0 || r.anyIn(e.Text)) {
					hits[e.ID] = Hit{Score: hit.Score}
				}
			}
		}
	}
	query := index.Query{Terms: r.terms, Vector: r.Vector, Scale: r.Scale}
	ix.Search(query, look)
	ix.SearchDocuments(query, look)
	letters := strings.ToLower(strings.TrimSpace(r.Text))
	ix.Where(func(e *index.Entry) bool {
		has := func(text string) bool { return strings.Contains(strings.ToLower(text), letters) }
		filed := e.Kind == memory.Fact && strings.TrimSuffix(letters, "s") == e.Claim.Attribute
		if filed || !whole && has(e.Text) || e.Kind != memory.Document && has(e.Title) {
			const literal = 2 // about the score of a passage with all the words
			hit := Hit{max(literal, hits[e.ID].Score), hits[e.ID].Best}
			if i := slices.IndexFunc(e.Passages, func(p lang.Span) bool { return has(p.In(e.Text)) }); i >= 0 {
				hit.Best = e.Passages[i]
			}
			hits[e.ID] = hit
		}
		return false
	})
	return hits
}

// anyIn reports whether a text has a term of a Literal query, in any form.
func (q Query) anyIn(text string) bool {
	language := lang.Detect(text)
	return slices.ContainsFunc(wordsOf(text), func(word string) bool {
		return slices.ContainsFunc(q.terms, func(t index.Term) bool { return language.Stem(t.Words[0]) == language.Stem(word) })
	})
}
