package recall

import (
	"math"
	"regexp"
	"strings"
	"time"

	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Evidence is what the gate weighs. It opens if the sum is positive.
type Evidence [len(EvidenceNames)]float32

// The measures of match are the highest of any candidate that could be injected.
const (
	evPrior     = iota
	EvRelevance // which follows from the ranker's weights
	evCosine    // of a passage
	evTerms     // the share of them in one passage
	evStatement // the match of a statement by the user
	evStance    // the match of a stance, if the query asks for advice
	evSpeaker   // the query names a speaker
	evPersonal  // it speaks of the user
	evAdvice    // … and asks for advice
	evSummary   // it asks for a summary of the user's own past, which matches no one passage well
	evSize      // the logarithm of the number of the user's passages: among more, the best match by chance is better
)

// EvidenceNames are as receipts show them.
var EvidenceNames = [...]string{
	"prior", "relevance", "cosine", "terms", "statement", "stance", "speaker", "about the user", "advice for the user", "summary", "memory size",
}

// Injectable reports whether a candidate could be injected if it were relevant.
func (c *Candidate) Injectable() bool { return !c.hearsay && c.Verdict != memory.Visible }

// markVisible gives their verdict to the candidates that the model can see already.
func markVisible(ranking []Candidate, r *Request) {
	const searched = 50 // in what is shown; the others are hardly ever injected
	for i := range ranking {
		c := &ranking[i]
		if r.Visible[c.Digest] || (i < searched || c.standing) && r.sees(c.Entry, withoutIdleQuestion(c.Entry, c.Passages[c.best], &Query{})) {
			c.Verdict = memory.Visible
		}
	}
}

// sees reports whether the model has these words in its prompt.
func (r *Request) sees(e *index.Entry, span lang.Span) bool {
	if r.Visible[e.Digest] || len(r.Shown) <= 1 {
		return r.Visible[e.Digest]
	}
	words := Inert(quote(e, []lang.Span{span}))
	if e.Kind == memory.Document {
		words = unframed(words)
	}
	if len(words) < 20 && span.Start == 0 {
		words = ": " + words // "Yes" stands in many lines
	}
	return strings.Contains(r.Shown, words)
}

func evidence(ranking []Candidate, r *Request, size int) Evidence {
	const largest = 2000 // that the gate was fitted on
	if !r.personal && r.english {
		size = max(size, 150) // one word in common with a general question is chance even in a small memory
	}
	e := Evidence{
		evPrior: 1, evPersonal: bit(r.personal || r.story), evAdvice: bit(r.personal && r.advice),
		evSummary: bit(r.sums), evSize: float32(math.Log(float64(min(size, largest) + 10))),
	}
	if !r.english && !r.personal {
		e[evPersonal] = 0.5 // many languages need no word for "I"
	}
	for i := range ranking {
		c := &ranking[i]
		if !c.Injectable() {
			continue
		}
		e[EvRelevance] = max(e[EvRelevance], float32(c.Relevance))
		if c.Voice || r.assistant || pledges(c.Entry) || r.recalls && len(c.Text) <= BriefReply {
			e[evCosine], e[evTerms] = max(e[evCosine], c.cosine), max(e[evTerms], c.share)
			e[evStatement] = max(e[evStatement], c.Signals[sigStatement])
			e[evStance] = max(e[evStance], c.Signals[sigAdvice]*c.Signals[sigPassage])
			e[evSpeaker] = max(e[evSpeaker], c.Signals[sigSpeaker])
		}
	}
	if r.Vector == nil && !r.personal && r.english && e[evSpeaker] == 0 && e[evTerms] < 0.5 {
		e[EvRelevance] *= 0.75 // every signal then rests on the same word or two
	}
	return e
}

// Any sentence of the user's has some relevance by chance. Above that, a memory
// needs a share of what the best one has, and more for each that is ahead of it.
const (
	chance     = 0.17
	firstBar   = 0.25
	simpleBar  = 0.6 // where one fact is asked for
	listBar    = 0.1 // where all of a kind are; it does not rise
	leastMatch = 0.2 // of its own, for one that is not the best
	barStep    = 0.017
)

// maxStanding is the most memories that are injected for bearing on every request of its kind.
const maxStanding = 3

// gate gives a verdict to each candidate that must stay out of the block. It
// goes by relevance, so that recency and importance admit nothing.
func gate(ranking []Candidate, e Evidence, r *Request) {
	bar, step := firstBar, barStep
	if r.simple {
		bar = simpleBar
	} else if r.gathers {
		bar, step = listBar, 0
	}
	open := r.browses || weigh(e[:], Fitted.Gate[:]) > 0
	best := new(Candidate)
	for i := range ranking {
		if c := &ranking[i]; !c.hearsay && !r.Visible[c.Digest] && c.Relevance > best.Relevance { // it may be in an earlier block
			best = c
		}
	}
	// Where the query names a day or two and memory has them, other times would only mislead.
	narrow := len(r.Dates) == 1 && r.Dates[0].To.Sub(r.Dates[0].From) < 72*time.Hour && best.onDates() >= 1
	passed, standing, sequels := 0, 0, 0
	for i := range ranking {
		c := &ranking[i]
		offDate := r.browses && len(r.Dates) > 0 && c.onDates() < browsingDates || narrow && c.onDates() < 0.3
		loose := c != best && c.compared && !r.browses && !r.gathers && c.cosine+c.share/2 < leastMatch
		underBar := c.Relevance-chance < (best.Relevance-chance)*(bar+step*float64(passed))
		trails := c != best && !r.browses && (passed > 0 || best.Verdict == memory.Visible) && underBar
		switch {
		case c.Verdict == memory.Visible:
			standing += int(bit(c.standing))
		case c.hearsay:
			c.Verdict = memory.Hearsay
		case r.tooFar(c):
			c.Verdict = memory.Irrelevant
		case c.standing && standing < maxStanding:
			standing++
		case open && passed > 0 && sequels < 2 && c.continues(best):
			sequels++
		case !open || offDate || loose || trails:
			c.Verdict = memory.Irrelevant
		default:
			passed++
		}
	}
}

func (c *Candidate) onDates() float32 { return max(c.Signals[sigSaidOn], c.Signals[sigToldOf]) }

var amending = regexp.MustCompile(`^(?i)(actually|sorry|no|wait|oops|correction|i meant?|make that|scratch that|update:|found it|fixed|turns out|it (was|turned)|that (worked|did|fixed)|the (first|second|third|last) one)\b`)

// continues reports whether c corrects or settles what the same speaker said just before it.
func (c *Candidate) continues(said *Candidate) bool {
	return said.Entry != nil && said.Verdict == "" && c.Role == memory.User && c.Speaker() == said.Speaker() &&
		c.Conversation.ID == said.Conversation.ID && c.ID > said.ID && c.ID <= said.ID+4 && amending.MatchString(c.Text)
}
