package recall

import (
	"cmp"
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// Documents are ranked and gated apart from the rest, by their words alone: who
// spoke, when and after what means nothing for them.

// sections returns the best of them, best first.
func sections(s *index.Search, r *Request) (found []Candidate) {
	m := measurer{Search: s, Request: r}
	for _, e := range s.Top(max(30, r.Limit), func(e *index.Entry) bool { return (s.Terms(e) != 0 || s.Compared(e) > 0) && !e.Expired(r.Now) }) {
		if len(e.Passages) == 0 {
			continue
		}
		c := Candidate{Entry: e, Recency: 1, Importance: 1 + importanceSwing*(e.Weight(r.Now)-memory.DefaultImportance)}
		m.passages(&c)
		// With the fitted weights, a section then scores about as a message that matches as well.
		c.Signals = Signals{sigMeaning: 2*c.cosine + s.Whole(e), sigPassage: c.Signals[sigPassage], sigTerms: s.Share(s.Terms(e))}
		c.Entry, c.Relevance = e.Copy(), weigh(c.Signals[:], Fitted.Rank[:])
		if r.sees(e, e.Passages[c.best]) {
			c.Verdict = memory.Visible
		}
		found = append(found, c)
	}
	sortByScore(found)
	return found
}

// rankDocuments does for the sections what Rank does for the rest.
func (result *Result) rankDocuments(r *Request) {
	if r.browses || !r.wants(memory.Document) {
		return
	}
	result.ix.SearchDocuments(r.indexQuery(), func(s *index.Search) {
		result.sections = sections(s, r)
		if len(result.sections) > 0 && !r.idle {
			best := slices.MaxFunc(result.sections, func(a, b Candidate) int { return cmp.Compare(a.Relevance, b.Relevance) })
			result.documentGate = weighDocument(&best, result.Candidates, r, s.Entries())
		}
	})
}

// admitDocuments gates the sections, and adds them to the candidates.
func (result *Result) admitDocuments(r *Request) {
	const most, near = 4, 0.8
	open, best, passed := result.documentGate.open(), 0.0, 0
	for _, c := range result.sections {
		best = max(best, c.Relevance)
	}
	for _, c := range result.sections {
		switch i := result.position(c.ID); {
		case i >= 0: // it is pinned
			c.Verdict, c.Reason, c.spans, c.relevant = "", forPin, result.Candidates[i].spans, open
			result.Candidates[i] = c
			continue
		case c.Verdict == memory.Visible:
			passed++
		case !open || passed >= most || c.Relevance < near*best || r.tooFar(&c):
			c.Verdict = memory.Irrelevant
		default:
			c.relevant, passed = true, passed+1
		}
		result.Candidates = append(result.Candidates, c)
	}
}

// mergeDocuments puts the sections in their places in the ranking. While there are
// other results, those that were not injected get a third of the places at most.
func (result *Result) mergeDocuments(r *Request) {
	if len(result.sections) == 0 {
		return
	}
	slices.SortStableFunc(result.Candidates, higherScore)
	room := max((r.Limit+2)/3, r.Limit-(len(result.Candidates)-len(result.sections)))
	result.Candidates = slices.DeleteFunc(result.Candidates, func(c Candidate) bool {
		if c.Kind != memory.Document {
			return false
		}
		room--
		return room < 0 && c.Verdict != memory.Injected
	})
}
