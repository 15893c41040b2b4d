// Package lang cuts text into the units that memory works with: passages,
// words and search terms.
package lang

import (
	"iter"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes keeps encoded blobs out of the vocabulary.
const maxWordBytes = 80

// Words yields the words and numbers of text as they are written.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for tokens := words.FromString(text); tokens.Next(); {
			word := tokens.Value()
			if len(word) <= maxWordBytes && strings.ContainsFunc(word, isAlphanumeric) && !yield(word) {
				return
			}
		}
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// Term returns the form under which a word is indexed: lower case, without
// accents, stemmed. It is empty for a word too common to search by.
func Term(word string) string {
	word = strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case r >= 0x300 && r <= 0x36f: // combining accents
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word))
	if stopWords[word] {
		return ""
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Terms returns the distinct terms of text.
func Terms(text string) (terms []string) {
	seen := map[string]bool{"": true}
	for word := range Words(text) {
		if term := Term(word); !seen[term] {
			seen[term] = true
			terms = append(terms, term)
		}
	}
	return terms
}

func set(list string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		members[word] = true
	}
	return members
}

var stopWords = set(`
	a an the this that these those some any each such
	i me my mine myself we us our ours you your yours yourself he him his she her hers it its they them their theirs
	i'm i've i'd i'll we're we've you're you've you'd you'll he's she's it's they're that's there's what's who's where's let's
	am is are was were be been being do does did doing have has had having can could will would shall should might
	don't doesn't didn't isn't aren't wasn't haven't can't won't
	what which who whom whose when where why how
	and or but if so as than then because while
	of in on at to for from by with about into up out over
	not no there here very too also just please`)
