package recall

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// attributes answers a plain question about the user from the facts of the attribute that it asks for.
func (b bringer) attributes() {
	if !b.simple || len(b.named) > 0 || len(b.Dates) > 0 {
		return
	}
	for _, attribute := range b.asked {
		if !b.Ontology.Attribute(attribute).Single {
			continue
		}
		own := slices.DeleteFunc(b.ix.Find(index.Stating(attribute).By(b.about), 50), func(e *index.Entry) bool {
			return e.Status != memory.Current || e.Claim.Subject != "" || e.Claim.Value == "" || e.Agent || e.Author != b.about || e.Author == "" && e.Name != ""
		})
		for _, fact := range b.closest(own, 1) {
			best := 0.0
			if len(b.Candidates) > 0 {
				best = b.Candidates[0].Score
			}
			b.dropLoose(fact)
			b.lead(fact, forAttribute, best)
			// A later value may be a change that was not recognised.
			if newest := slices.MaxFunc(own, func(x, y *index.Entry) int { return x.Time.Compare(y.Time) }); newest.Time.After(fact.Time) {
				b.lead(newest, forAttribute, best)
			}
		}
	}
}

// dropOthers leaves out what gives the attribute that a plain question asks for, but
// for someone else or in play: the sister's home is no answer to "Where do I live?".
func (b bringer) dropOthers() {
	if !b.simple || len(b.asked) == 0 {
		return
	}
	for i := range b.Candidates {
		c := &b.Candidates[i]
		meant, another := false, c.Playing
		for _, fact := range c.facts {
			if subject := fact.Claim.Subject; fact.Quotes(c.ID, c.Passages[c.best]) && slices.Contains(b.asked, fact.Claim.Attribute) {
				is := subject == "" && len(b.named) == 0 || slices.ContainsFunc(index.EntityKeys(fact.Claim), func(key string) bool { return slices.Contains(b.neighbours.keys, key) })
				meant, another = meant || is, another || subject != ""
			}
		}
		if c.Verdict == "" && another && !meant && !c.standing && (len(b.named) == 0 || len(b.neighbours.about) > 0) {
			c.Verdict = memory.Irrelevant
		}
	}
}

// dropLoose leaves out the other matches, once a fact is known to answer the question. A
// good one stays if it is the best, or is newer and may be a change that was not recognised.
func (b bringer) dropLoose(answer *index.Entry) {
	for i := range b.Candidates {
		c := &b.Candidates[i]
		_, states := answer.Source(c.ID)
		good := c.Relevance >= 0.85*b.Candidates[0].Relevance && (i == 0 || c.Time.After(answer.Time))
		if c.relevant && c.Reason == "" && !states && !good && !b.past {
			c.Verdict, c.relevant = memory.Irrelevant, false
		}
	}
}

// explainStale gives the truer reason for leaving out an old answer to the very question.
func (r *Request) explainStale(ranking []Candidate) {
	for i := range ranking {
		c := &ranking[i]
		for _, stale := range c.stale {
			if c.Verdict == memory.Irrelevant && slices.Contains(r.asked, stale.Fact.Claim.Attribute) {
				c.Verdict = memory.Untrue
			}
		}
	}
}
