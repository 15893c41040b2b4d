package facts

import (
	"fmt"
	"slices"
)

// window is how many words from the start of the predicate are features. The
// rest of a clause says what it is about, which the vector knows better.
const window = 5

// signs are kinds of wording that tell the lasting from the passing.
var signs = map[string]phrases{
	"habit":    mustPhrases(`every/each/always/never/usually/daily/weekly/regularly/often/rarely/typically/generally/normally, time a day/week/month/year, once/twice a, on weekend`),
	"duration": mustPhrases(`for ... year/yrs/decade, since, all my life, lifelong`),
	"recent":   mustPhrases(`lately/recently/just/already/earlier, so far, the other day, at the moment`),
	"dated":    mustPhrases(`ago, last week/weekend/month, on/last/until monday/tuesday/wednesday/thursday/friday/saturday/sunday <end>`),
	"coming":   mustPhrases(`soon/upcoming/later/next/will, coming up`),
	"pointing": mustPhrases(`this/these/those/them/it/here`),
	"you":      mustPhrases(`you/your`),
	"some":     mustPhrases(`some/few/bit/couple/kinda/bunch`),
	"change":   changeSign,
}

// features describes the grammar of a clause, which its vector hardly shows:
// "I live", "I lived" and "I'd live" embed alike.
func (c *clause) features() []string {
	voice, tense := string(c.voice), c.tense()
	fs := []string{"voice " + voice}
	if c.attribute != nil {
		fs = append(fs, "pattern", "pattern "+voice)
	}
	if c.effect != says {
		fs = append(fs, fmt.Sprint("effect ", c.effect), fmt.Sprint("effect ", c.effect, c.attribute != nil))
	}
	if c.story {
		fs = append(fs, "story", "story "+voice, "story "+tense)
	} else {
		fs = append(fs, "tense "+tense, "tense "+tense+" "+voice)
	}
	for name, sign := range signs {
		if sign.in(c.ts[c.start:]) {
			fs = append(fs, "sign "+name, "sign "+name+" "+tense)
		}
	}
	previous := "^"
	for i := c.verb; i < min(len(c.ts), c.head+window) && c.ts[i].isWord(); i++ {
		word := c.ts[i].base
		if c.ts[i].isNumber() {
			word = "0"
		} else if i > c.start && isProper(c.ts[i]) {
			word = "N"
		}
		if i == c.head {
			fs = append(fs, "head "+word, "head "+word+" "+tense)
		}
		if !isFunction(c.ts[i].word) || i < c.head {
			fs = append(fs, word)
		}
		if i <= c.head+1 {
			fs = append(fs, previous+" "+word)
		}
		previous = word
	}
	slices.Sort(fs)
	return slices.Compact(fs)
}

// tense names the form of the predicate.
func (c *clause) tense() (form string) {
	for _, t := range c.ts[c.verb:c.head] {
		if auxiliaries[t.word] || modals[t.word] {
			form += t.base + " "
		}
	}
	switch word := c.ts.at(c.head); {
	case isPast(word) || participles[word]:
		return form + "-ed"
	case isGerund(word):
		return form + "-ing"
	case determiners[word]:
		return form + "a"
	}
	return form
}
