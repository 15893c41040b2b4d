package recall

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hamr/internal/dates"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Query is what recall makes of a message.
type Query struct {
	// Text is what to embed, if anything.
	Text  string
	Dates []dates.Mention
	// Foreign is set if it is not in English.
	Foreign bool
	wording
	browses bool // it has no subject, and asks what was said at some time or at all
	simple  bool // it asks for one fact about the user
	gathers bool // its answer may lie in many messages
	idle    bool // it has no subject, and asks nothing of memory
	terms   []index.Term
	stems   map[string]bool // of the terms
	// standing are the terms that mark what bears on any request of its kind.
	standing index.TermSet
}

// Understand reads the newest message of a chat, which is the user's.
func Understand(chat []memory.Said, now time.Time) Query {
	typed := Gist(chat[len(chat)-1].Text)
	q := Query{Dates: dates.Find(typed, now), wording: wordingOf(typed), stems: map[string]bool{}}
	subject := subjectOf(typed, q.Dates)
	if len(chat) == 1 && goOn.MatchString(lang.Fold(typed)) {
		q.resumes, subject = true, nil
	}
	if len(q.Dates) > 0 && q.talk {
		q.recalls, q.greeting = true, false
	}
	ahead := len(q.Dates) > 0 && q.Dates[0].From.After(now)
	before := leanedOn(chat, typed, subject)
	if q.browses = len(subject) == 0 && (q.resumes && (len(chat) == 1 || !refersBack(typed)) || q.recalls && (len(q.Dates) > 0 || q.broad(typed)) || ahead && lang.IsQuestion(typed)); q.browses {
		return q
	}
	q.gathers = q.sums || !q.advice && listing.MatchString(lang.Fold(typed))
	q.Text, q.simple = typed, q.personal && !q.advice && len(subject) <= 3 && !q.gathers && !gathering.MatchString(lang.Fold(typed))
	if len(q.Dates) > 0 { // their words are searched for too
		q.add(subjectOf(typed, nil), 1)
	} else {
		q.add(subject, 1)
	}
	if before != "" && !q.greeting {
		q.Text = before + " " + typed
		q.add(subjectOf(before, nil), 0.5)
		q.inherit(wordingOf(before))
	} else if q.idle = len(subject) == 0; q.idle {
		q.add(wordsOf(typed), 1) // for whoever searches
	}
	q.Foreign = lang.Detect(q.Text) != lang.English
	if q.advice {
		for _, words := range concernsOf(q.stems) {
			q.standing |= 1 << len(q.terms)
			q.terms = append(q.terms, index.Term{Words: words})
		}
	}
	return q
}

// maxWords leaves room for the concerns among the index's terms.
const maxWords = index.MaxTerms - 16

// relatedCredit is how much of a word a related one counts for.
const relatedCredit = 0.7

func (q *Query) add(words []string, weight float32) {
	for _, word := range words {
		stem := lang.English.Stem(word)
		if q.stems[stem] || len(q.terms) >= maxWords {
			continue
		}
		q.stems[stem] = true
		exact := index.Term{Words: []string{word}, Weight: weight}
		if others := related[stem]; others != nil {
			exact.Weight *= 1 - relatedCredit
			q.terms = append(q.terms, index.Term{Words: append([]string{word}, others...), Weight: weight * relatedCredit})
		}
		q.terms = append(q.terms, exact)
	}
}

// replays reports whether it asks what was talked about, so that questions are answers too.
func (q *Query) replays() bool { return q.browses && q.talk }

// shares reports whether a text has a word of the query's.
func (q *Query) shares(text string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return q.stems[lang.English.Stem(word)] })
}

// names reports whether the query has the first word of a name.
func (q *Query) names(name string) bool {
	for word := range lang.Words(name) {
		return q.stems[lang.English.Stem(lang.Fold(word))]
	}
	return false
}

// wordsOf returns the folded words of a text, save the common ones.
func wordsOf(text string) (words []string) {
	language := lang.Detect(text)
	for word := range lang.Words(text) {
		if word = lang.Fold(word); !language.IsCommon(word) {
			words = append(words, word)
		}
	}
	return words
}

// subjectOf returns the folded words that say what a text is about, apart from the given dates.
func subjectOf(text string, without []dates.Mention) []string {
	for _, d := range slices.Backward(without) {
		text = text[:d.Start] + " " + text[d.End:]
	}
	words := wordsOf(plain(text))
	words = slices.DeleteFunc(words, func(word string) bool { return talkWords[word] })
	if !slices.ContainsFunc(words, func(word string) bool { return !phatic[word] }) {
		return nil
	}
	return words
}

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
		text = lang.Clip(Gist(text), 200)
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
