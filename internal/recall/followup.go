package recall

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// leanedOn returns what a follow-up such as "and her birthday?" leaves unsaid:
// the user's message before it, and the names in the reply to that.
func leanedOn(chat []memory.Said, typed string, subject []string) string {
	if len(chat) == 1 {
		return ""
	}
	short := len(subject) <= 2 || lang.IsFragment(subject[0]) && utf8.RuneCountInString(typed) <= 10
	if leans := short && leansOn(typed) || len(subject) <= 6 && refersBack(typed); !leans {
		return ""
	}
	var names []string
	for i := len(chat) - 2; i >= 0; i-- {
		text := chat[i].Text
		if chat[i].Role != memory.User {
			names = append(names, namesIn(lang.Clip(text, 200))...)
			continue
		}
		text = lang.Clip(gistOf(text), 200)
		before := leanedOn(chat[max(0, i-2):i+1], text, subjectOf(text, nil))
		return strings.TrimSpace(strings.Join(append([]string{before, text}, names[:min(len(names), 3)]...), " "))
	}
	return ""
}

// namesIn returns the capitalised words that do not start a sentence.
func namesIn(text string) (names []string) {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		first, _ := utf8.DecodeRuneInString(words[i])
		last, _ := utf8.DecodeLastRuneInString(words[i-1])
		if name := strings.TrimRightFunc(words[i], unicode.IsPunct); unicode.IsUpper(first) && unicode.IsLetter(last) && !lang.English.IsCommon(lang.Fold(name)) {
			names = append(names, name)
		}
	}
	return names
}

var (
	backward = regexp.MustCompile(`\b(he|him|his|she|her|hers|they|them|their|its)\b|\b(it|there|that|this|those|these|one) *($|[?.!,])|\b(is|was|does|did) (it|that)\b`)
	opener   = regexp.MustCompile(`^(and|but|also|so|then|what about|how about|what else|anything else|why|tell me more|und|et|y|e|а|и)( |\?|$)`)
)

// refersBack reports whether a text has a pronoun that needs what was said before.
func refersBack(text string) bool { return backward.MatchString(lang.Fold(text)) }

// leansOn reports whether a short text reads as the rest of an earlier question.
func leansOn(text string) bool {
	return opener.MatchString(lang.Fold(text)) || lang.IsQuestion(text) && !wordingOf(text).personal
}

// LeansBack reports whether a text reads as the sequel of what was said before.
func LeansBack(text string) bool {
	text = lang.Fold(lang.Clip(text, 500))
	return backward.MatchString(text) || opener.MatchString(text) || amending.MatchString(text)
}
