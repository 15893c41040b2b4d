package recall

import (
	"math"
	"strings"

	"hamr/internal/lang"
)

// documentEvidence is what speaks for and against quoting documents. The measures are those of the best section.
type documentEvidence [len(documentEvidenceNames)]float32

const (
	docPrior     = iota
	docCosine    // of its best passage
	docTerms     // the share of them in it
	docNamed     // the query has a word of its title, or speaks of a document
	docRule      // it asks what is allowed or required
	docGeneral   // it is worded as a question of general knowledge, or as a piece to write
	docAdvice    // it asks for suggestions
	docRemark    // it tells something of the user, and asks nothing
	docOwnLife   // it asks what the user is, has, likes, did or said
	docOtherSelf // it asks about the user, and the passage is in the first person, which may be anyone's
	docRival     // how far the best of the user's own messages is ahead, if it speaks of the user
	docSize      // the logarithm of the number of sections
)

var documentEvidenceNames = [...]string{
	"prior", "cosine", "terms", "document named", "asks for a rule", "general question", "advice", "remark",
	"about the user", "first person", "a message is better", "size",
}

// The weights are of a logistic regression on cases/documents.jsonl and more; see docs/documents.md.
var (
	documentWeights = documentEvidence{-6.4, 13, 3.5, 1.3, 2.8, -3.7, -1.9, -2.9, -3.4, -2.6, -4.9, -0.26}
	keywordWeights  = documentEvidence{-3.7, 0, 7.8, 1.9, 2.5, -3.3, -1.7, -3.1, -4.5, -3.1, -4, -0.32} // where the section or the query has no vector
)

// documentGate opens if the weighed evidence is positive. The zero gate is shut.
type documentGate struct{ evidence, weights documentEvidence }

func (g documentGate) open() bool { return weigh(g.evidence[:], g.weights[:]) > 0 }

func (g documentGate) parts() map[string]float64 {
	all := map[string]float64{}
	for name, part := range parts(documentEvidenceNames[:], g.evidence[:], g.weights[:]) {
		all["documents: "+name] = part
	}
	return all
}

var (
	generalQuestion = lang.Pattern(`^(what\s(is|are)\s(a|an)|what\s(causes|is\sthe\s(history|difference|meaning|origin))|who\s(was|invented|discovered)|why\s(do|are)
		|how\sdo(es)?\s[^.?!]*\swork\W*$|(write|compose|tell\sme)\s(me\s)?an?)`)
	ownLife   = lang.Pattern(`(did|was|am|have)\si|i('ve|\shave)?\s(mentioned|said|told)|my\sfavou?rite|do\si\s(have\s(an?|any)|like|love|prefer|hate|enjoy|usually)`)
	askedRule = lang.Pattern(`allowed|covered|insured|entitled|permitted|eligible|supposed|required|policy|rules?|(can|may|must)\s(i|we)|(i|we)\s(have\sto|need\sto|get)|what\s(happens|if)`)
	aDocument = lang.Pattern(`according\sto|(the|my|our|that|this)\s(\w+\s)?(notes?|documents?|docs|pdf|handbook|manual|guide|contract|agreement|minutes|diary|journal|readme)`)
	problem   = lang.Pattern(`won't|can't|cannot|doesn't|isn't|not|error|fails?|failed|broken?|need|want|how|what|where|when|which|who|tell|show|find`)
)

func weighDocument(best *Candidate, messages []Candidate, r *Request, size int) documentGate {
	lower := lang.Fold(r.Text)
	cited, rule := aDocument.MatchString(lower), askedRule.MatchString(strings.ReplaceAll(lower, "how can ", ""))
	mine := r.personal && !cited && !rule && !r.story
	e := documentEvidence{
		docPrior: 1, docCosine: best.cosine * bit(best.compared), docTerms: best.Signals[sigTerms],
		docNamed: bit(cited || r.shares(best.Title)), docRule: bit(rule), docGeneral: bit(!cited && !r.personal && generalQuestion.MatchString(lower)),
		docAdvice:    bit(r.advice && !rule && !cited),
		docRemark:    bit(mine && r.english && !r.recalls && !r.advice && !lang.IsQuestion(r.Text) && !problem.MatchString(lower)),
		docOwnLife:   bit(mine && (ownLife.MatchString(lower) || r.simple && len(r.asked) > 0)),
		docOtherSelf: bit(r.personal && !cited && !r.story && speaksOfSelf(lower) && speaksOfSelf(best.Passages[best.best].In(best.Text))),
		docSize:      float32(math.Log(float64(min(size, 5000) + 30))),
	}
	for i := range messages {
		if c := &messages[i]; r.personal && !cited && c.Voice && !c.hearsay && !r.Visible[c.Digest] {
			e[docRival] = max(e[docRival], c.Signals[sigPassage]-best.Signals[sigPassage])
		}
	}
	if !best.compared {
		return documentGate{e, keywordWeights}
	}
	return documentGate{e, documentWeights}
}
