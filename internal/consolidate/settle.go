package consolidate

import (
	"cmp"
	"slices"

	"hamr/internal/facts"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// compared is how many of an attribute's newest facts a new one is compared with.
const compared = 100

// settle puts a fact that has changed, with what follows from its sources and
// from its rivals, and does the same for the facts that it retires or did retire.
// The outcome does not depend on the order in which messages arrive.
func (d *Draft) settle(fact *index.Entry) {
	const repeatBonus = 0.05
	said := d.live(fact.Sources)
	fact.Importance = min(1, d.Ontology.Attribute(fact.Claim.Attribute).Importance+repeatBonus*float64(max(0, len(said)-1)))
	if len(said) > 0 && !fact.Own {
		fact.Time = slices.MaxFunc(said, func(a, b *index.Entry) int { return a.Time.Compare(b.Time) }).Time
	}
	rivals := d.rivals(fact)
	d.setSuccessor(fact, rivals)
	for _, old := range rivals {
		if old.Successor == 0 && d.replaces(fact, old) {
			d.setSuccessor(old, d.rivals(old))
		}
	}
	d.reopen(fact.ID)
}

// reopen looks again at the facts that one has retired.
func (d *Draft) reopen(successor memory.ID) {
	for _, old := range d.Find(index.ReplacedBy(successor), index.All) {
		d.setSuccessor(old, d.rivals(old))
	}
}

// setSuccessor gives a fact its status, and the first of the rivals that replaces it.
func (d *Draft) setSuccessor(fact *index.Entry, rivals []*index.Entry) {
	var first *index.Entry
	for _, rival := range rivals {
		if (first == nil || d.later(first, rival)) && d.replaces(rival, fact) {
			first = rival
		}
	}
	was, rejected := fact.Successor, fact.Status == memory.Rejected
	fact.Status, fact.Successor = memory.Current, 0
	switch {
	case rejected && !fact.Marked():
		fact.Status = memory.Rejected
	case !fact.Own && len(d.live(fact.Sources)) == 0:
		fact.Status = memory.Abandoned
	case first != nil:
		fact.Status, fact.Successor = memory.Outdated, first.ID
		if was != first.ID {
			fact.Record(memory.Event{Time: first.Time, What: "replaced", By: first.ID})
		}
	case fact.Retired:
		fact.Status = memory.Outdated
	case was != 0:
		fact.Record(memory.Event{Time: d.Now, What: memory.CurrentAgain})
	}
	d.put(fact)
	for _, m := range d.live(fact.Sources) {
		d.weigh(m)
		if _, episode := index.Derived(d, m.ID); episode != nil {
			d.markOutdated(episode)
		}
	}
}

func (d *Draft) replaces(newer, older *index.Entry) bool {
	return !newer.Agent && newer.Recallable() && d.later(newer, older) && newer.Time.After(older.Restored) && d.compare(older, newer) == facts.Replaces
}

// later reports whether one fact was last said after another. Two of one message are neither.
// If a wrong clock has dated one, the order in which they were stored tells.
func (d *Draft) later(a, b *index.Entry) bool {
	last := func(e *index.Entry) memory.ID {
		if e.Own {
			return e.ID
		}
		return slices.Max(e.Origins()[1:])
	}
	if memory.Misdated(a.Time, d.Now) || memory.Misdated(b.Time, d.Now) {
		return last(a) > last(b)
	}
	return cmp.Or(a.Time.Compare(b.Time), compareIDs(last(a), last(b))) > 0
}

// rivals returns the other facts of the same speaker and subject, in the same attribute or a rival of it.
func (d *Draft) rivals(fact *index.Entry) []*index.Entry {
	subjects := map[string]string{"": ""}
	subject := func(e *index.Entry) string {
		if _, known := subjects[e.Claim.Subject]; !known {
			subjects[e.Claim.Subject] = index.Canonical(index.By(d, fact.Author), e.Claim.Subject)
		}
		return subjects[e.Claim.Subject]
	}
	found := d.factsOf(fact.Author, fact.Claim.Attribute)
	for _, attribute := range d.Ontology.Attribute(fact.Claim.Attribute).Rivals {
		found = append(found, d.factsOf(fact.Author, attribute)...)
	}
	return slices.DeleteFunc(found, func(e *index.Entry) bool {
		shared := d.ix.Story && fact.Claim.Subject != "" && e.Author == fact.Author // both tell of the same characters
		return e.ID == fact.ID || !e.Recallable() || !e.SameSpeaker(&fact.Memory) && !shared || subject(e) != subject(fact)
	})
}

// factsOf returns the newest facts of an attribute, in a shared space one author's. Agents' are counted apart, or enough of them would hide the user's.
func (d *Draft) factsOf(author, attribute string) []*index.Entry {
	key := index.Stating(attribute).By(author)
	found := d.Find(key, compared)
	if len(found) < compared || !slices.ContainsFunc(found, func(e *index.Entry) bool { return e.Agent }) {
		return found
	}
	others := slices.DeleteFunc(d.Find(key, index.All), func(e *index.Entry) bool { return e.Agent })
	return append(slices.DeleteFunc(found, func(e *index.Entry) bool { return !e.Agent }), others[max(0, len(others)-compared):]...)
}

func (d *Draft) compare(older, newer *index.Entry) facts.Relation {
	// Of many values, one repeats or ends another only if they share a word. That spares most pairs their parsing.
	if !d.Ontology.Attribute(older.Claim.Attribute).Single && !d.Ontology.Attribute(newer.Claim.Attribute).Single && older.Text != newer.Text && !d.shareWord(older.Text, newer.Text) {
		return facts.Distinct
	}
	return d.Ontology.Compare(facts.Fact{Text: older.Text, Claim: older.Claim}, facts.Fact{Text: newer.Text, Claim: newer.Claim})
}

// markOutdated marks a message or an episode as outdated if it has the words of a fact that is.
func (d *Draft) markOutdated(e *index.Entry) {
	if !e.Recallable() {
		return
	}
	quoted := e.Sources
	if e.Kind == memory.Message {
		quoted = []memory.Source{e.AsSource(e.Passages...)}
	}
	e.Status = memory.Current
	for _, s := range quoted {
		for _, stale := range recall.Stale(d, s.Message) {
			if slices.ContainsFunc(s.Spans, stale.Span.Overlaps) {
				e.Status = memory.Outdated
			}
		}
	}
	d.put(e)
}
