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

// pickFacts makes facts of what a message states, unless it has some already.
// Those then follow it onto an abandoned branch, and back.
func (d *Draft) pickFacts(m *index.Entry) error {
	before := cmp.Or(d.Get(m.Parent), new(index.Entry))
	m.Playing = before.Playing
	if m.Role == memory.User && !d.ix.Story {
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
		d.addFact(memory.Memory{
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

// addFact adds a fact, or its source to the one that it repeats.
func (d *Draft) addFact(m memory.Memory) {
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

// wordsOf returns those in which a source states its fact.
func (d *Draft) wordsOf(s memory.Source) string { return s.Spans[0].In(d.Get(s.Message).Text) }

// reclaim makes a fact's claim anew from its text alone. It keeps the attribute.
func (d *Draft) reclaim(fact *index.Entry) {
	attribute := fact.Claim.Attribute
	fact.Claim = d.Ontology.Explicit(fact.Text)
	fact.Claim.Attribute = attribute
}
