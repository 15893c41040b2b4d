package refine

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"hamr/internal/dates"
	"hamr/internal/lang"
)

const invented = "it had a name, number or date that is not in the source"

var (
	// figure matches a number with all that belongs to it: TK-48213, 9:30, 1,250.00.
	figure = regexp.MustCompile(`(?:[A-Za-z]+-?)?\p{Nd}(?:[A-Za-z\p{Nd}]|[-.,:/]\p{Nd})*`)
	// reference matches a figure with three digits or more.
	reference = regexp.MustCompile(`(\p{Nd}.*){3}`)
	// named matches a capital within a sentence, which makes a name of a common word such as Will.
	named  = regexp.MustCompile(`[\p{Ll},] (\p{Lu}\p{Ll}+)`)
	denial = regexp.MustCompile(`(?i)\b(no|not|never|cannot|without|neither|nor|unable)\b|n['’]t\b`)

	// reporting are the words that any summary may use.
	reporting = lang.Set(`user user's assistant assistant's conversation discussion ask asks asked asking say says said tell tells told want wants wanted
		mention mentions mentioned report reports reported explain explains explained suggest suggests suggested state states stated reply replies replied
		respond responds responded confirm confirms confirmed promise promises promised`)
	// counting completes the words that lang knows for numbers and times.
	counting = lang.Set(`zero one thirteen fourteen sixteen seventeen eighteen nineteen sixty seventy eighty ninety billion
		first sixth seventh eighth ninth tenth may noon midnight afternoon hour hours minute minutes daily weekly monthly yearly`)
)

func denies(text string) bool { return denial.MatchString(text) }

// source is what the memory model was given.
type source struct {
	text           string
	language       lang.Language
	words, figures map[string]bool
	stems          map[string]bool // of the words that are not common
}

func newSource(text string) *source {
	s := &source{text: text, language: lang.Detect(text), words: map[string]bool{}, figures: figures(text), stems: map[string]bool{}}
	for word := range lang.Words(text) {
		word = bare(word)
		s.words[word] = true
		if !s.common(word) {
			s.stems[s.language.Stem(word)] = true
		}
	}
	return s
}

func bare(word string) string { return strings.TrimSuffix(lang.Fold(word), "'s") }

func (s *source) common(word string) bool {
	return reporting[word] || s.language.IsCommon(word) || lang.English.IsCommon(word)
}

func figures(text string) map[string]bool {
	return lang.Set(strings.Join(figure.FindAllString(text, -1), " "))
}

// faultIn says what a text has that the source does not, without quoting either.
func (s *source) faultIn(text string) string {
	for f := range figures(text) {
		if !s.figures[f] {
			return invented
		}
	}
	for _, date := range dates.Find(text, time.Now()) {
		if !strings.Contains(lang.Fold(s.text), lang.Fold(text[date.Start:date.End])) && !date.Relative {
			return invented
		}
	}
	if strings.ContainsFunc(text, func(r rune) bool {
		markup := strings.ContainsRune("<>[]{}|`@", r) || unicode.Is(unicode.Sc, r) || unicode.Is(unicode.C, r)
		return markup && !strings.ContainsRune(s.text, r)
	}) {
		return "it had signs that are not in the source"
	}
	var told, added int
	for written := range lang.Words(text) {
		word := bare(written)
		if !s.words[word] && (counting[word] || s.language.TraitsOf(word)&(lang.Number|lang.Time) != 0) {
			return invented
		}
		if s.common(word) {
			continue
		}
		// A word with a capital may be a name even where it starts a sentence, and so may any in a script without them.
		small := strings.ContainsFunc(written, unicode.IsLower) && !strings.ContainsFunc(written, unicode.IsUpper)
		told++
		if s.words[word] || s.stems[s.language.Stem(word)] {
			continue
		}
		added++
		if !small {
			return invented
		}
	}
	if told == 0 || 3*added > told {
		return "it strayed from the source's words"
	}
	return ""
}

// faultInSummary also says what a summary has lost, for it stands in for the source.
func (s *source) faultInSummary(summary string) string {
	const slack = 100 // bytes, for saying who spoke
	if len(summary) > len(s.text)+slack || repeats(summary) {
		return "it repeated itself, or was longer than the source"
	}
	if fault := s.faultIn(summary); fault != "" {
		return fault
	}
	for _, match := range named.FindAllStringSubmatch(summary, -1) {
		if word := bare(match[1]); s.common(word) && !s.words[word] && !reporting[word] {
			return invented
		}
	}
	own, kept := newSource(summary), 0
	for f := range s.figures {
		if reference.MatchString(f) && !own.figures[f] {
			return "it left out a reference number"
		}
	}
	for word := range own.words {
		if s.stems[s.language.Stem(word)] {
			kept++
		}
	}
	switch {
	case 2*kept < len(s.stems):
		return "it left out too much"
	case denies(summary) && !denies(s.text), !denies(summary) && s.deniesAny(own.words):
		return "it added or lost a negation"
	}
	return ""
}

// deniesAny reports whether one of the words is the first of substance after a negation.
func (s *source) deniesAny(words map[string]bool) bool {
	for _, after := range denial.Split(s.text, -1)[1:] {
		for denied := range lang.Words(after) {
			denied = bare(denied)
			if s.common(denied) {
				continue
			}
			for word := range words {
				if s.language.Stem(word) == s.language.Stem(denied) {
					return true
				}
			}
			break
		}
	}
	return false
}

// repeats reports whether any five words come twice in the same order.
func repeats(text string) bool {
	var last [5]string
	seen := map[[5]string]bool{}
	for word := range lang.Words(text) {
		copy(last[:], last[1:])
		last[4] = lang.Fold(word)
		if seen[last] {
			return true
		}
		seen[last] = true
	}
	return false
}
