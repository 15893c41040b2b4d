package lang

import (
	"cmp"
	"slices"
)

// Span is a range of bytes in a text.
type Span struct{ Start, End int32 }

// In returns the span's part of text.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// Overlaps reports whether two spans share a byte.
func (s Span) Overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// Compare orders spans by their starts.
func (s Span) Compare(other Span) int { return cmp.Compare(s.Start, other.Start) }

// Without returns the parts of spans that lie outside all the gaps.
func Without(spans, gaps []Span) (rest []Span) {
	gaps = slices.SortedFunc(slices.Values(gaps), Span.Compare)
	for _, s := range spans {
		for _, gap := range gaps {
			if !gap.Overlaps(s) {
				continue
			}
			if s.Start < gap.Start {
				rest = append(rest, Span{s.Start, gap.Start})
			}
			s.Start = min(gap.End, s.End)
		}
		if s.Start < s.End {
			rest = append(rest, s)
		}
	}
	return rest
}

// Union returns spans in order, with those that overlap joined.
func Union(spans ...Span) (joined []Span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), Span.Compare) {
		if last := len(joined) - 1; last >= 0 && joined[last].Overlaps(s) {
			joined[last].End = max(joined[last].End, s.End)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
