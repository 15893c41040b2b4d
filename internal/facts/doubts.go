package facts

import "hamr/internal/lang"

// The wordings that no lasting statement has. What is less clear than these
// is left to the classifier.
var (
	unreal = mustPhrases(`maybe/perhaps/hypothetically/suppose/supposing/imagine/someday/hopefully, if/unless i/we/my/only, what if, one day, i/we wish, let us say, just kidding, jk`)
	// intents start a predicate.
	intents = mustPhrases(`will/might/may/should/could/shall, would (really) like/love/be/have, going/about/planning/hoping/trying/looking/wanting to, want/wanted/hope/plan/intend/wish,
		thinking/considering/wondering/contemplating/debating/looking/planning/curious, need (to/a/an/some/help), almost/nearly, dreamt/dreamed/pretended/lied`)
	refusals = mustPhrases(`will not/never/only, would never/rather/always, could never`)
	bygone   = mustPhrases(`used to, formerly/previously, back then, at the time, when i was`)
	fleeting = mustPhrases(`today/tonight/tomorrow, this morning/afternoon/evening/weekend/week, right now, last night, next week/weekend/month`)
	origins  = lang.Set(`born raised since diagnosed`)
)

// doubtful reports whether the clause is, by its grammar, no lasting statement.
func (c *clause) doubtful() bool {
	switch {
	case c.voice == unknown && !c.story, len(c.ts)-c.start < 2:
		return true
	case c.voice == order:
		return false
	case unreal.in(c.ts[:min(len(c.ts), c.verb+3)]), c.intends():
		return true
	case c.story:
		return false
	case bygone.in(c.ts[:min(len(c.ts), c.verb+4)]) && !c.ts.has(origins) && !c.accustomed():
		return true
	}
	return c.attribute == nil && c.effect == says && fleeting.in(c.ts)
}

func (c *clause) accustomed() bool {
	return c.verb < len(c.ts) && c.ts[c.verb].base == "be"
}

// intends reports whether the predicate is a plan, a wish or a need.
func (c *clause) intends() bool {
	if c.voice == oblique || c.voice == owned {
		return false
	}
	for i := c.verb; i <= c.ts.skip(c.verb, auxiliaries, adverbs); i++ {
		if intents.at(c.ts, i) >= 0 && refusals.at(c.ts, i) < 0 {
			return true
		}
	}
	return false
}

// asks reports whether ts starts as a question does.
func asks(ts tokens) bool {
	i := skipOpeners(ts)
	word, next := ts.at(i), ts.at(i+1)
	if next == "not" {
		next = ts.at(i + 2)
	}
	if word == "when" || word == "where" {
		return auxiliaries[next] || modals[next]
	}
	inverted := (auxiliaries[word] || modals[word]) && word != "been" && (pronouns[next] || possessives[next] || next == "the")
	return askers[word] || inverted || word == "any"
}
