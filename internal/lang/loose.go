package lang

import "regexp"

var (
	looseStart = regexp.MustCompile(`^[\s.,;:!…]*((and|but|so)\s+)?`)
	looseEnd   = regexp.MustCompile(`[\s,;:…]*(\s(and|but|so)\s*)?$`)
)

// Cut is Without for spans of a text. It also takes out the words and marks that only joined what is left to a gap.
func Cut(text string, spans, gaps []Span) (rest []Span) {
	for _, whole := range spans {
		for _, s := range Without([]Span{whole}, gaps) {
			if s.Start > whole.Start {
				s.Start += int32(len(looseStart.FindString(s.In(text))))
			}
			if s.End < whole.End {
				s.End -= int32(len(looseEnd.FindString(s.In(text))))
			}
			if s.Start < s.End {
				rest = append(rest, s)
			}
		}
	}
	return rest
}
