package recall

import (
	"fmt"
	"slices"
	"strings"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Part is some of a message's text.
type Part struct {
	Message memory.ID
	lang.Span
	Of int // bytes in all of the text, which tell whether it has changed since
}

func (p Part) String() string { return fmt.Sprintf("%s:%d-%d/%d", p.Message, p.Start, p.End, p.Of) }

// ParsePart reads what String wrote.
func ParsePart(text string) (p Part, ok bool) {
	id, rest, _ := strings.Cut(text, ":")
	_, err := fmt.Sscanf(rest, "%d-%d/%d", &p.Start, &p.End, &p.Of)
	if err == nil {
		p.Message, err = memory.ParseID(id)
	}
	return p, err == nil && 0 <= p.Start && p.Start < p.End && int(p.End) <= p.Of
}

// Narrow spares the facts that a Literal query did not match. Of a message that has such, it
// keeps only the parts that match, and it drops an episode or a topic that matches by one of its members.
func (q Query) Narrow(ix *index.Index, matched []memory.ID) (ids []memory.ID, parts []Part) {
	matches, explained := map[memory.ID]bool{}, map[memory.ID]bool{}
	for _, id := range matched {
		matches[id] = true
	}
	entries := ix.Where(func(e *index.Entry) bool { return matches[e.ID] })
	for _, e := range entries {
		for _, origin := range e.Origins() {
			for _, made := range ix.Find(index.From(origin), index.All) {
				if made.Kind == memory.Episode && e.Kind != memory.Episode {
					explained[made.ID] = true
				}
				explained[made.Topic] = true
			}
		}
	}
	for _, e := range entries {
		if spans, spares := q.matchingSpans(ix, e, matches); spares {
			for _, span := range spans {
				parts = append(parts, Part{e.ID, span, len(e.Text)})
			}
		} else if !explained[e.ID] {
			ids = append(ids, e.ID)
		}
	}
	return ids, parts
}

// matchingSpans returns what is to go of a message besides its facts that match, if that spares others.
func (q Query) matchingSpans(ix *index.Index, m *index.Entry, matches map[memory.ID]bool) (spans []lang.Span, spares bool) {
	language := lang.Detect(m.Text)
	terms := func(span lang.Span) (n int) {
		for _, t := range q.terms {
			for word := range lang.Words(span.In(m.Text)) {
				if language.Stem(lang.Fold(word)) == language.Stem(t.Words[0]) {
					n++
					break
				}
			}
		}
		return n
	}
	var stated []lang.Span
	found := false
	made, _ := index.Derived(ix, m.ID)
	for _, fact := range made {
		s, _ := fact.Source(m.ID)
		switch {
		case matches[fact.ID]:
			found = true
		case slices.ContainsFunc(s.Spans, func(span lang.Span) bool { return terms(span) == max(1, len(q.terms)) }):
			continue // it is stated in other words elsewhere, and these go
		default:
			spares = true
		}
		stated = append(stated, s.Spans...)
	}
	if !spares {
		return nil, false
	}
	rest := slices.DeleteFunc(lang.Without(lang.Sentences(m.Text), stated), func(span lang.Span) bool { return len(wordsOf(span.In(m.Text))) == 0 })
	spans = slices.DeleteFunc(slices.Clone(rest), func(span lang.Span) bool { return terms(span) == 0 })
	if !found && len(spans) == 0 { // it matches by meaning
		spans = rest
	}
	return spans, found || len(spans) > 0
}
