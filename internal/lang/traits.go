package lang

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// Traits say what kind of words a passage has.
type Traits uint8

// The traits.
const (
	Self     Traits = 1 << iota // the speaker speaks of themselves
	Stance                      // a liking, an aversion or a habit
	Wish                        // something is wanted or planned, more than told
	Time                        // when, or for how long
	Number                      // in digits or in words
	Question                    // it ends as one
)

// States reports whether the passage states something about its speaker.
func (t Traits) States() bool { return t&(Self|Question) == Self }

// TraitsOf returns the traits that a folded word gives its passage.
func (l Language) TraitsOf(word string) Traits {
	t := traits[word]
	if languages[l].self[word] {
		t |= Self
	}
	if first, _ := utf8.DecodeRuneInString(word); unicode.IsDigit(first) {
		t |= Number
	}
	return t
}

var traits = func() map[string]Traits {
	all := map[string]Traits{}
	for trait, words := range map[Traits]string{
		Self: `я меня мне мной мой моя моё мои мою моего моей моём моих мы наш наша 我 私 僕 俺 저는 나는 제가 내가 ผม ฉั أنا`,
		Stance: `prefer prefers preference preferences rather favourite favorite love adore enjoy fan passionate
			dislike dislikes hate hates detest despise loathe aversion averse avoid avoids avoiding refuse stand tolerate uninterested
			never always only exclusively strictly strict usually don't dont can't cannot won't
			allergic allergy allergies intolerant intolerance afraid fear phobia`,
		Wish: `wondering looking thinking planning considering hoping trying want wanted need i'd i'll interested curious`,
		Time: `yesterday today tonight tomorrow ago last next recently lately just since earlier
			day days week weeks weekend month months year years morning evening night spring summer autumn fall winter
			monday tuesday wednesday thursday friday saturday sunday
			january february march april june july august september october november december`,
		Number: `two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred thousand million
			dozen half once twice second third fourth fifth`,
	} {
		for word := range Set(words) {
			all[word] |= trait
		}
	}
	return all
}()

// IsQuestion reports whether s ends as a question.
func IsQuestion(s string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s, " \n\"'”’)*"))
	return last == '?' || last == '？' || last == '؟'
}

// OnlyAsks reports whether a text is short, and all of it questions. One that
// starts "I am …, can you help?" tells something as well.
func OnlyAsks(text string) bool {
	if len(text) > 160 || !IsQuestion(text) {
		return false
	}
	for it := sentences.FromString(text); it.Next(); {
		sentence := strings.TrimSpace(it.Value())
		first, rest, _ := strings.Cut(sentence, " ")
		if rest != "" && (!IsQuestion(sentence) || languages[English].self[Fold(first)]) || len(first) > 20 && !IsQuestion(sentence) {
			return false
		}
	}
	return true
}

var (
	givesName = regexp.MustCompile(`^(I['’]m|I am|[Cc]all me) \p{Lu}\p{Ll}+( \p{Lu}\p{Ll}+)?($|[,.!]| and )`)
	givesJob  = regexp.MustCompile(`^I(['’]m| am)( \p{Lu}[\pL ]+,)? an? (\w+ ){0,2}(\w{2,}(ist|er|or|ian|ant)|nurse|chef|architect|student|pilot|vet|analyst|mechanic)($|[,.!]| (and|at|in|for|by) )`)
)

// Implied returns the words that an introduction leaves out, and by which it
// is asked for: "I'm Ada" gives a name, and "I'm a plumber" a job.
func Implied(passage string) (words string) {
	for _, opening := range [...]string{"I'm ", "I’m ", "I am ", "Call me ", "call me "} {
		for rest := passage; ; rest = rest[1:] {
			i := strings.Index(rest, opening)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if givesName.MatchString(rest) {
				words += " name"
			}
			if givesJob.MatchString(rest) {
				words += " job"
			}
		}
	}
	return words
}
