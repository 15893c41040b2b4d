package facts

import "slices"

// features describes the grammar of a clause, which its vector hardly shows:
// "I live", "I lived" and "I'd live" embed alike.
func (c *clause) features() []string {
	voice := string(c.voice)
	fs := []string{"voice " + voice}
	if c.attribute != nil {
		fs = append(fs, "pattern", "pattern "+voice, "pattern of "+c.attribute.Name)
	}
	if c.effect == ends {
		fs = append(fs, "ends")
	}
	head := c.ts.skip(c.verb, auxiliaries, adverbs, negations, modals)
	tense := c.tense(head)
	if c.story {
		fs = append(fs, "story", "story "+voice, "story "+tense)
	} else {
		fs = append(fs, "tense "+tense, "tense "+tense+" "+voice)
	}
	previous := "^"
	for i := c.start; i < len(c.ts); i++ {
		t := c.ts[i]
		if !t.isWord() || i < c.verb && c.subject != nil {
			continue
		}
		word := t.base
		if t.isNumber() {
			word = "0"
		} else if i > c.start && isProper(t) {
			word = "N"
		}
		if i == head {
			fs = append(fs, "head "+word, "head "+word+" "+tense)
		}
		fs = append(fs, word, previous+" "+word)
		previous = word
	}
	slices.Sort(fs)
	return slices.Compact(fs)
}

// tense names the form of the predicate whose main word is at head.
func (c *clause) tense(head int) (form string) {
	for _, t := range c.ts[c.verb:head] {
		if auxiliaries[t.word] || modals[t.word] {
			form += t.base + " "
		}
	}
	switch word := c.ts.at(head); {
	case isPast(word):
		return form + "-ed"
	case len(word) > 4 && word[len(word)-3:] == "ing":
		return form + "-ing"
	case determiners[word]:
		return form + "a"
	}
	return form
}
