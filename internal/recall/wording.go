package recall

import (
	"regexp"
	"strings"
	"unicode"

	"hamr/internal/lang"
)

// wording is what the way in which a message is put says about it. Save for
// those of the first four fields, the rules are English.
type wording struct {
	greeting  bool // or thanks, or the like, and nothing else
	personal  bool // it speaks of the user
	recalls   bool // it asks what was said or done
	talk      bool // it asks what was talked about, and not what took place
	english   bool // the other rules apply
	advice    bool // it asks for something to be chosen or planned
	assistant bool // it asks what the assistant said
	ago       bool // it asks how long ago
	past      bool // it looks back, so that what no longer holds may be its answer
	resumes   bool // it asks where things were left
	sums      bool // it asks for a summary
	profile   bool // it asks who the user is
	answer    lang.Traits
}

var (
	recalling = lang.Pattern(`(did|have|had|was|were|am)\s(i|we)|(what|where|when|who|which|how\s(many|much|often|long|old))\b[^.?!]*\s(do|are)\s(i|we)
		|(is|are|was|were|does|did|do|has|have|what's|when's|where's|who's)\s((the|your)\s[^.?!]*\sof\s)?(my|our)
		|remind\sme|(do|did)\syou\sknow\s(my|me|where\si|what\si)|what\shappened\s(on|in|last|this|today|yesterday)|remember|recall|about\s(me|myself)|who\si\sam|last\stime|(i|we)('ve|\shave)?\s(mentioned|said|told|discussed|talked|spoke|asked)
		|our\s(\w+\s)?(chats?|conversations?|sessions?|discussions?)`)
	advising  = lang.Pattern(`recommend\w*|suggest\w*|tips?|advi[cs]e|ideas?|(should|could|can|shall)\s(i|we)|(i|we)\sshould|(help|for|find|give|make)\s(me|us)|best|good|plan|planning|recipe|pick|choose`)
	ordering  = lang.Pattern(`(give|tell|show|write|teach|let|send)\s(me|us)|(can|could|shall)\swe|how\sdo\si|i(\swant|\sneed|'d\slike|\swould\slike)\syou\sto`)
	replied   = lang.Pattern(`(did|had)\syou|you('ve|\shave|\shad)?\s(\w+ed|said|told|gave|wrote|made|came)|your\s(\w+\s)?(advice|answer|list|recommendations?|suggestions?)|our\s(\w+\s)?(chat|conversation|discussion)`)
	askedAt   = regexp.MustCompile(`(^|[.?!,] )when\b|\b(what|which) (date|day|time|year|month)\b|\bhow (long|many (days|weeks|months|years))\b`)
	gathering = lang.Pattern(`how\s(many|much|long|often)|total|all|every|list|order|first|between|and|or|ever|(what|which)\s\w+s\s(do|did|have|are)|are|were`)
	// A plural or the present perfect asks for all the instances.
	listing = lang.Pattern(`(what|which)\s([\w'+-]+\s){0,2}(\w{2,}[^\Wsiu]s|people|children)\s([\w'+-]+\s){0,3}(do|does|did|has|have|had|are|were|is)|(what|which|where|who|how)\s([\w'+-]+\s){0,3}(has|have)\s(\w+\s){1,3}(\w+e[dn]|done|made|gone|met|read|won|bought|had)
		|(what|who)\s(are|were)|how\smany\s(times|different)|both|in\scommon|in\stotal|all\s(the|my|of)|list`)
	handedOver    = regexp.MustCompile(`\b(summari[sz]e|sum up|of) (this|these|it|that)\b|\b(following|below|above|attached)\b|:\s+\S|\bin order (to|for|that)\b`)
	askedAgo      = lang.Pattern(`how\s(long|many)\s[^.?!]*(ago|since)`)
	lookingAtPast = lang.Pattern(`before|previous(ly)?|prior|used\sto|former(ly)?|old|ex|earlier|original(ly)?|initial(ly)?|first|last|ago|ever|since|history|past|did|was|were|had|have\s(i|we)|when|chang\w+|how\s(many|long)|all|every`)
	resuming      = lang.Pattern(`(any\s(updates?|news|progress|word|luck)|(what's|what\sis)\sthe\s(latest|status)|(following|checking)\s(up|in)|heard\s(anything|back))(\s(on|with|about|of)\s(my|the|this|that)\s(case|ticket|issue|request|claim|complaint))?
		|has\sanything\s(happened|changed)|is\s(it|that)\s(fixed|sorted|done|resolved|ready)\syet|what(\shas|'s)?\shappened\s(last\stime|so\sfar)
		|where\s(were\swe|was\si|(did|had)\s(we|i)\s(leave\s(off|it|things)|left\soff|get\sto|got\sto|stop))
		|((let's|can\swe|shall\swe)\s)?(pick\s(it\s)?up|carry\son|continue|resume|start)\s(from\s)?where\swe\s(left\s(off|it)|stopped|were)|what\s(were\swe|was\si)\s(doing|working\son)`)
	goOn     = regexp.MustCompile(`^(let's )?(continue|go on|carry on)\W*$`)
	summing  = lang.Pattern(`summari[sz]e|summary|recap|overview|sum\sup|(catch|fill)\sme\s(up|in)|so\sfar|(walk|take)\sme\sthrough|timeline\sof|in\s(what\s|which\s|chronological\s)?order|order\sin\swhich|(know|remember)\sabout\s(my|our)|everything\sabout\s(my|our)`)
	askedSum = lang.Pattern(`how\s(many|much|old|often)|number|price|cost|total`)
)

func wordingOf(text string) wording {
	lower := lang.Fold(text)
	w := wording{
		personal: speaksOfSelf(ordering.ReplaceAllString(lower, "")), recalls: recalling.MatchString(lower),
		assistant: replied.MatchString(lower), talk: aboutTalk.Replace(text) != text,
	}
	greets, other := false, false
	language := lang.Detect(text)
	for word := range lang.Words(courteous(text)) {
		word = lang.Fold(word)
		w.english = w.english || language == lang.English && word[0] < unicode.MaxASCII && language.IsCommon(word)
		w.talk, greets = w.talk || talkVerbs[word], greets || phatic[word]
		other = other || !phatic[word] && !language.IsCommon(word)
	}
	w.past, w.resumes, w.profile = lookingAtPast.MatchString(lower), len(lower) < 200 && resuming.MatchString(lower), whoAmI.MatchString(lower)
	w.sums = summing.MatchString(lower) && (w.personal || w.recalls || strings.Contains(lower, "so far")) && !handedOver.MatchString(lower)
	w.recalls = w.recalls || w.talk && !w.english || w.resumes
	w.personal, w.advice = w.personal || w.recalls, !w.recalls && advising.MatchString(lower)
	w.greeting = greets && !other && !w.recalls
	w.ago = askedAgo.MatchString(lower)
	if askedAt.MatchString(lower) {
		w.answer = lang.Time
	} else if askedSum.MatchString(lower) {
		w.answer = lang.Number
	}
	return w
}

// inherit gives a follow-up the purpose of the message before it.
func (w *wording) inherit(before wording) {
	w.personal, w.recalls, w.english = w.personal || before.personal, w.recalls || before.recalls, w.english || before.english
}

func speaksOfSelf(text string) bool {
	language := lang.Detect(text)
	for word := range lang.Words(text) {
		if language.TraitsOf(lang.Fold(word))&lang.Self != 0 {
			return true
		}
	}
	return false
}

// broad reports whether a question without a subject is about all of memory, and not about the turn before it.
func (w *wording) broad(text string) bool {
	return !refersBack(text) && (w.talk || whoAmI.MatchString(lang.Fold(text)))
}

var whoAmI = lang.Pattern(`who\s(am\si|i\sam)|about\s(me|myself)`)
