package facts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hamr/internal/lang"
)

// What follows reduces words to what they mean, so that two wordings can be compared.

var (
	empty    = lang.Set(`anymore more got lot nowadays old all-time years diet being again suffer suffers man woman way`)
	synonyms = map[string]string{
		"love": "like", "enjoy": "like", "ador": "like", "fan": "like", "hate": "dislik", "detest": "dislik", "loath": "dislik",
		"allergi": "allerg", "name": "call", "movi": "film", "kid": "child", "dish": "food", "meal": "food", "novel": "book", "smoker": "smoke", "runner": "run",
		"player": "play", "teacher": "teach", "studi": "learn", "support": "like",
	}
)

// stems returns those of the words that carry meaning, in order.
func stems(ts tokens) (all []string) {
	for i, t := range ts {
		if t.isWord() && (!isFunction(t.word) || meaningful[t.word]) && !empty[t.word] && (t.word != "days" || ts.at(i-1) != "these") {
			stem := lang.English.Stem(t.word)
			if n := spelled(t.word); n > 0 {
				stem = strconv.Itoa(n)
			}
			all = append(all, cmp.Or(synonyms[stem], stem))
		}
	}
	return all
}

func content(ts tokens) map[string]bool {
	set := map[string]bool{}
	for _, stem := range stems(ts) {
		set[stem] = true
	}
	return set
}

var meaningful = lang.Set(`like one us before after without against rarely seldom`)

func covers(whole, part map[string]bool) bool {
	for stem := range part {
		if !whole[stem] {
			return false
		}
	}
	return true
}

func overlap(a, b map[string]bool) bool {
	for stem := range a {
		if b[stem] {
			return true
		}
	}
	return false
}

// wording returns a text without its case, spacing and punctuation.
func wording(text string) string {
	return strings.Join(slices.Collect(lang.Words(lang.Fold(text))), " ")
}
