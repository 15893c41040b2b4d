package facts

import (
	"slices"

	"hamr/internal/lang"
)

// The wordings that no lasting statement has. Most of what people say about
// themselves in a chat is of these kinds, and embeds just like a fact.
var (
	// These stand before the predicate, or at its start.
	unreal = mustPhrases(`maybe/perhaps/hypothetically/suppose/supposing/imagine/assume/assuming/someday/hopefully/probably, if/unless i/we/my/only, what if, one day,
		let us say, in this/the/our/my game/story/scene/scenario/campaign/dream/novel/role-play/roleplay, for this/the game/scene/exercise/scenario, my character/protagonist`)
	bygone = mustPhrases(`used to, formerly/previously, i/we/he/she once, back then/when/in, at the time, when i/we was/were, as a kid/child/teenager/teen/boy/girl, growing up`)

	// These start the predicate.
	intents = mustPhrases(`will/might/may/should/could/shall/would/must, going/about/planning/hoping/trying/looking/wanting/meaning/tempted/decided/wanted/have to,
		want/hope/plan/intend/wish/need/dream, thinking/considering/wondering/contemplating/debating/looking/planning/deciding, almost/nearly`)
	refusals = mustPhrases(`will not/never/only, would never/rather/always, could never, have to avoid/limit/take/watch/use`)
	opinions = mustPhrases(`think/guess/suppose/reckon/bet/doubt/wonder/mean/agree/disagree/appreciate/understand/remember/realise/realize/realised/realized/see/feel/wait/heard/noticed/meant/mind/relate/seem,
		have (high) hope, believe/know/find/worry that/which/what/how/why/where/if/whether/i/you, have a feeling/question/problem/issue/idea/meeting/deadline/appointment,
		sure/unsure/uncertain/certain/glad/sorry/happy/excited/thrilled/worried/concerned/stressed/confused/curious/ready/able/open/stuck/determined/eager/keen to/about/that/if/how/what/which/on/whether/i/you/for,
		sure/glad/lucky/grateful/thankful/blessed/stoked/swamped/busy/satisfied/intrigued/impressed/surprised/torn/overwhelmed/frustrated/available/emotional/confident, so, not opposed, out of, been to, in the process/market of/for, a (little) bit, a little <any>,
		interested in learning/trying/exploring/hearing/knowing/finding/getting/seeing/the/your/this/that/these/those, your`)
	// pointing refers to something in the conversation, and so says nothing when quoted alone.
	pointing = mustPhrases(`one <end>, one out, it/them/that/those/these/this/him/your/you/how, the idea/sound/suggestion/look/way/thought/concept/option/first/second/third/last, the ... idea/suggestion/option`)
	concerns = mustPhrases(`(main/biggest/only/current/next) concern/worry/question/problem/issue/point/guess/thought be`)
	emptyIt  = mustPhrases(`it when, it hard/difficult/easier/impossible to`)

	// These may stand anywhere.
	fleeting  = mustPhrases(`today/tonight/tomorrow/yesterday, this morning/afternoon/evening/weekend/week, right now, last night, next week/weekend/month`)
	temporary = mustPhrases(`a/the borrowed/courtesy/loaner, drive/driving/using a/the rented/rental/hire/hired, a/the rental/hire car, temporarily, for a/two/three (few) day/week/weekend/fortnight <end>, on holiday/vacation <end>, just kidding, jk, in my dream <end>`)
	forNow    = mustPhrases(`today/tonight, this week/weekend`)
	standing  = mustPhrases(`always/never/only/usually/every/whenever`)
	// personal ties a clause to the speaker, though something else is its subject.
	personal   = mustPhrases(`be/been (not) (really) (not) my, mine, favourite, make/give/bring/send/bother me, it be important to me that, nothing make me, not for me, be (a) must for me, part of my, my new job, to me <end>`)
	describing = lang.Set(`with has lives works suffers`) // follow "as someone"
	lasting    = lang.Set(`born raised since diagnosed`)
)

// doubtful reports whether the clause is, by its grammar, no lasting statement.
func (c *clause) doubtful() bool {
	opening := c.ts[:min(len(c.ts), c.head+2)]
	switch {
	case c.voice == unknown, c.head >= len(c.ts) || !c.ts[c.head].isWord(), c.ts.at(len(c.ts)-1) == ":":
		return true
	case c.voice == order:
		return pronouns[c.ts.at(c.start+1)] && c.ts.at(c.start) == "always" // "always something new"
	case c.story:
		return c.intends()
	case c.voice == apposed && c.ts.at(c.verb) == "someone" && !c.ts.has(describing):
		return true
	case c.voice == owned && c.attribute == nil && (!c.hasVerb() || concerns.at(c.ts, c.verb) >= 0):
		return true
	case c.voice == oblique:
		return c.attribute == nil && (pronouns[c.ts.at(c.start)] && personal.at(c.ts, c.start) < 0 || !personal.in(c.ts))
	case c.attribute == nil && c.effect == says && c.isPassing():
		return true
	case unreal.in(opening), c.intends(), c.comments(), temporary.in(c.ts), c.isOver():
		return true
	case isGerund(c.ts.at(c.head)) && c.effect == says && forNow.in(c.ts) && !changeSign.in(c.ts) && !arriving.in(c.ts): // "I'm driving a Fiat this week"
		return true
	}
	return c.attribute == nil && c.effect == says && !arriving.in(c.ts) && !c.mourns() && fleeting.in(c.ts)
}

// isPassing reports whether a clause that no pattern fits is a recent doing, or says too little to stand alone.
func (c *clause) isPassing() bool {
	past := isPast(c.ts.at(c.verb)) || c.head == c.ts.skip(c.verb, adverbs) && isPast(c.ts.at(c.head))
	if past && outings.in(c.ts) && !changeSign.in(c.ts) && !arriving.in(c.ts) && !milestones.in(c.ts) {
		return true
	}
	if c.ts.at(c.verb) == "had" && c.ts.at(c.head) == "to" && !changeSign.in(c.ts) {
		return true
	}
	if c.ts.at(c.start) == "being" && (c.ts.has(modals) || c.ts.has(auxiliaries)) && !c.ts.has(self) { // "being outdoors is fun"
		return true
	}
	last := len(c.ts) - 1
	for !c.ts[last].isWord() {
		last--
	}
	return last == c.head && c.ts[last].isNumber() || c.voice == named && modals[c.ts.at(c.verb)] && !c.negated && c.ts[c.start].base != c.ts.at(c.start)
}

var (
	outings    = mustPhrases(`last week/weekend/monday/tuesday/wednesday/thursday/friday/saturday/sunday, day/week/weekend ago, the other day, recently, over the weekend`)
	milestones = mustPhrases(`adopted/diagnosed/died/passed/born/baby/graduated/married/divorced, got a`)
)

// hasVerb tells "my flat faces north" from "my flat, which".
func (c *clause) hasVerb() bool {
	for i := c.verb + 1; i < min(len(c.ts), c.verb+maxPhrase+1) && c.ts[i].isWord(); i++ {
		if c.isVerb(i) && i+1 < len(c.ts) && c.ts[i+1].isWord() || c.ts[i-1].base != c.ts[i-1].word && c.mayBeName(i) {
			return true
		}
	}
	return false
}

// isOver reports whether the clause tells of a state that has ended.
func (c *clause) isOver() bool {
	if c.ts.has(lasting) || c.effect != says {
		return false
	}
	word, before := c.ts.at(c.head), c.ts[c.verb:c.head]
	switch {
	case before.has(pastAuxiliaries) && !isPast(word) && c.ts.at(c.head-1) != "did": // but "was promoted", "did my degree"
		return true
	case len(before) == 0 && states[word]:
		return true
	case c.voice == owned && former[c.ts.at(c.verb)] && c.ts.has(irregularPast):
		return true
	}
	return bygone.in(c.ts[:min(len(c.ts), c.head+2)]) && c.ts.at(c.head-1) != "am" // "I'm used to"
}

var (
	pastAuxiliaries = lang.Set(`was were did`)
	states          = lang.Set(`lived worked owned loved liked hated drove played`)
	former          = lang.Set(`old first last former previous childhood`)
)

// intends reports whether the predicate is a plan, a wish or a need.
func (c *clause) intends() bool {
	if c.voice == oblique || c.voice == owned {
		return false
	}
	for i := c.verb; i <= c.head; i++ {
		if refusals.at(c.ts, i) >= 0 || standing.at(c.ts, i) >= 0 && c.ts.at(i+1) == "want" {
			return false
		}
		if intents.at(c.ts, i) >= 0 {
			return true
		}
	}
	return false
}

// comments reports whether the clause is an opinion, a mood or a response to what was just said.
func (c *clause) comments() bool {
	if c.voice == owned {
		return false
	}
	if slices.ContainsFunc([]int{c.head - 1, c.head}, func(i int) bool { return i >= c.verb && opinions.at(c.ts, i) >= 0 }) {
		return true
	}
	if word := c.ts.at(c.head); word == "it" || word == "them" || word == "those" || word == "that" {
		return true
	}
	object := c.ts.skip(c.head+1, prepositions)
	if emptyIt.at(c.ts, object) >= 0 || c.ts.at(c.head) == "named" || standing.in(c.ts[:c.head]) || c.value != nil && c.attribute.Single {
		return false
	}
	return pointing.at(c.ts, object) >= 0 && (c.value == nil || object == c.head+1)
}

// narrates reports whether the clause tells of an event or an activity, or of
// someone known only by name. Few such clauses in a chat are lasting, so they
// need a pattern, or else a verb that an example of a fact has and a surer classifier.
func (c *clause) narrates() bool {
	word := c.ts.at(c.head)
	adjective := c.head > c.verb && c.ts[c.head-1].base == "be" && !isGerund(word)
	if c.attribute != nil || c.effect == ends || c.voice == owned || c.voice == oblique || c.voice == order || c.story || adjective || word == "" || isFunction(word) {
		return false
	}
	if c.ts[c.verb].base == "have" && signs["duration"].in(c.ts) && c.voice != named { // "has used a wheelchair since"
		return false
	}
	return isPast(word) || isGerund(word) || participles[word] || c.voice == named && c.head == c.verb
}

// mainVerb is the same for "keeps" and "keeping". A past form stays apart: "I go" is a habit, and "I went" is not.
func (c *clause) mainVerb() string {
	word := c.ts.at(c.head)
	if isPast(word) {
		return word
	}
	return lang.English.Stem(word)
}

var participles = lang.Set(`seen done gone taken given eaten written worn chosen driven read set put`)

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
	inverted := (auxiliaries[word] || modals[word]) && word != "been" && (pronouns[next] || possessives[next] || next == "the" || i > 0 && word == "is" || word == "does")
	return askers[word] || inverted || word == "any"
}
