package consolidate

import (
	"cmp"
	"slices"
	"strings"

	"hamr/internal/facts"
	"hamr/internal/index"
	"hamr/internal/lang"
	"hamr/internal/memory"
	"hamr/internal/recall"
)

// compared is how many of an attribute's newest facts a new one is compared with.
const compared = 100

// pickFacts makes facts of what a message states, unless it has some already.
// Those then follow it onto an abandoned branch, and back.
func (d *Draft) pickFacts(m *index.Entry) error {
	before := cmp.Or(d.Get(m.Parent), new(index.Entry))
	if m.Playing = before.Playing; m.Role == memory.User && !d.ix.Story {
		starts, ends := facts.Plays(m.Text)
		m.Playing = starts || m.Playing && !ends
	}
	d.put(m)
	if made, _ := index.Derived(d, m.ID); len(made) > 0 {
		for _, fact := range made {
			d.settle(d.Get(fact.ID))
		}
		return nil
	}
	if !m.Voice || !m.Recallable() || !d.makes(memory.Fact) || recall.Hearsay(m, before) {
		return nil
	}
	if d.Reader == nil {
		d.Queue(memory.Embedding, m.ID) // which brings it back here, once there is an embedder
		return nil
	}
	said := facts.Message{Text: m.Text, Speaker: m.Name, Before: before.Text, Playing: before.Playing, Story: d.ix.Story}
	statements, err := d.Reader.Read(said, func(spans []lang.Span) ([][]float32, error) { return d.vectorsOf(m, spans) })
	for _, s := range statements {
		d.state(memory.Memory{
			Kind: memory.Fact, Text: s.Span.In(m.Text), Time: m.Time, Status: memory.Current, Role: m.Role, Name: m.Name,
			Facets: memory.Facets{Author: m.Author, Claim: s.Claim, Sources: []memory.Source{m.AsSource(s.Span)}},
		})
	}
	return err
}

// vectorsOf returns the stored vector of each span that is a whole passage, and embeds the others.
func (d *Draft) vectorsOf(m *index.Entry, spans []lang.Span) ([][]float32, error) {
	stored, vectors := m.Vectors(), make([][]float32, len(spans))
	var texts []string
	for i, span := range spans {
		p := slices.IndexFunc(m.Passages[:len(stored.Scales)], func(p lang.Span) bool {
			return p.Start == span.Start && strings.TrimRight(p.In(m.Text), ".!") == strings.TrimRight(span.In(m.Text), ".!")
		})
		if p >= 0 && m.Attributed("") == "" { // a name is embedded with the passage
			vectors[i] = stored.Row(p)
		} else {
			texts = append(texts, span.In(m.Text))
		}
	}
	if len(texts) == 0 {
		return vectors, nil
	}
	made, err := d.Embed(texts)
	for i := range vectors {
		if vectors[i] == nil && err == nil {
			vectors[i], made = made[0], made[1:]
		}
	}
	return vectors, err
}

// state adds a fact, or its source to the one that it repeats.
func (d *Draft) state(m memory.Memory) {
	stated := &index.Entry{Memory: m}
	for _, old := range slices.Backward(d.rivals(stated)) {
		// What is said again after a change is a change back. The owner's words are not the user's to repeat.
		holds := old.Status == memory.Current || old.Successor != 0 && d.Get(old.Successor).Time.After(m.Time)
		if !holds || old.Own || d.compare(old, stated) != facts.Repeats {
			continue
		}
		if _, has := old.Source(m.Sources[0].Message); !has {
			old.Sources = slices.Concat(old.Sources, m.Sources)
			old.Record(memory.Event{Time: m.Time, What: "repeated", By: m.Sources[0].Message})
			d.settle(old)
		}
		return
	}
	m.Record(memory.Event{Time: m.Time, What: "stated", By: m.Sources[0].Message})
	d.settle(d.add(m))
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
	found := d.stating(fact.Author, fact.Claim.Attribute)
	for _, attribute := range d.Ontology.Attribute(fact.Claim.Attribute).Rivals {
		found = append(found, d.stating(fact.Author, attribute)...)
	}
	return slices.DeleteFunc(found, func(e *index.Entry) bool {
		shared := d.ix.Story && fact.Claim.Subject != "" && e.Author == fact.Author // both tell of the same characters
		return e.ID == fact.ID || !e.Recallable() || !e.SameSpeaker(&fact.Memory) && !shared || subject(e) != subject(fact)
	})
}

func (d *Draft) compare(older, newer *index.Entry) facts.Relation {
	// Of many values, one repeats or ends another only if they share a word. That spares most pairs their parsing.
	if !d.Ontology.Attribute(older.Claim.Attribute).Single && !d.Ontology.Attribute(newer.Claim.Attribute).Single && older.Text != newer.Text {
		shared := false
		for stem := range d.stems(newer.Text) {
			shared = shared || d.stems(older.Text)[stem]
		}
		if !shared {
			return facts.Distinct
		}
	}
	return d.Ontology.Compare(facts.Fact{Text: older.Text, Claim: older.Claim}, facts.Fact{Text: newer.Text, Claim: newer.Claim})
}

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
	d.succeed(fact, rivals)
	for _, old := range rivals {
		if old.Successor == 0 && d.replaces(fact, old) {
			d.succeed(old, d.rivals(old))
		}
	}
	d.reopen(fact.ID)
}

// reopen looks again at the facts that one has retired.
func (d *Draft) reopen(successor memory.ID) {
	for _, old := range d.Find(index.ReplacedBy(successor), index.All) {
		d.succeed(old, d.rivals(old))
	}
}

// succeed gives a fact its status, and the first of the rivals that replaces it.
func (d *Draft) succeed(fact *index.Entry, rivals []*index.Entry) {
	var first *index.Entry
	for _, rival := range rivals {
		if (first == nil || d.later(first, rival)) && d.replaces(rival, fact) {
			first = rival
		}
	}
	was, rejected := fact.Successor, fact.Status == memory.Rejected
	switch fact.Status, fact.Successor = memory.Current, 0; {
	case rejected && !fact.Marked():
		fact.Status = memory.Rejected
	case !fact.Own && len(d.live(fact.Sources)) == 0:
		fact.Status = memory.Abandoned
	case first != nil:
		if fact.Status, fact.Successor = memory.Outdated, first.ID; was != first.ID {
			fact.Record(memory.Event{Time: first.Time, What: "replaced", By: first.ID})
		}
	case fact.Retired:
		fact.Status = memory.Outdated
	case was != 0:
		fact.Record(memory.Event{Time: d.Now, What: "current again"})
	}
	d.put(fact)
	for _, m := range d.live(fact.Sources) {
		d.weigh(m)
		if _, episode := index.Derived(d, m.ID); episode != nil {
			d.date(episode)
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

// date marks a message or an episode as outdated if it has the words of a fact that is.
func (d *Draft) date(e *index.Entry) {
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
