package recall

import (
	"slices"
	"time"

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
	typed := gistOf(chat[len(chat)-1].Text)
	q := Query{Dates: dates.Find(typed, now), wording: wordingOf(typed), stems: map[string]bool{}}
	subject := subjectOf(typed, q.Dates)
	if len(chat) == 1 && goOn.MatchString(lang.Fold(typed)) {
		q.resumes, subject = true, nil
	}
	if len(q.Dates) > 0 && q.talk {
		q.recalls, q.greeting = true, false
	}
	if len(subject) == 0 {
		takesUp := q.resumes && (len(chat) == 1 || !refersBack(typed))
		looksBack := q.recalls && (len(q.Dates) > 0 || q.broad(typed))
		looksAhead := len(q.Dates) > 0 && q.Dates[0].From.After(now) && lang.IsQuestion(typed)
		if takesUp || looksBack || looksAhead {
			q.browses = true
			return q
		}
	}
	q.gathers = q.sums || !q.advice && listing.MatchString(lang.Fold(typed))
	q.Text = typed
	q.simple = q.personal && !q.advice && len(subject) <= 3 && !q.gathers && !gathering.MatchString(lang.Fold(typed))
	if len(q.Dates) > 0 { // their words are searched for too
		q.add(subjectOf(typed, nil), 1)
	} else {
		q.add(subject, 1)
	}
	if before := leanedOn(chat, typed, subject); before != "" && !q.greeting {
		q.Text = before + " " + typed
		q.add(subjectOf(before, nil), 0.5)
		q.inherit(wordingOf(before))
	} else if len(subject) == 0 {
		q.idle = true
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
