package consolidate

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// Depart removes memories that go to another scope, with the episodes and facts that were made
// from them alone, and the topics that have no other episodes. It returns what the other
// scope is to get, by id: of a fact that stays too, the part that these messages state.
// Unless the whole scope goes, messages leave nodes, so that no import or resent history refills them.
func (d *Draft) Depart(ids []memory.ID, whole bool) map[memory.ID]memory.Memory {
	leaving := map[memory.ID]memory.Memory{}
	made, topics := map[memory.ID]bool{}, map[memory.ID]bool{}
	for _, id := range ids {
		leaving[id] = d.Get(id).Memory
		for _, e := range d.Find(index.From(id), index.All) {
			made[e.ID] = true
		}
	}
	leaves := func(s memory.Source) bool { return leaving[s.Message].ID != 0 }
	var shared []memory.ID
	for _, id := range sorted(made) {
		e := d.Get(id)
		if e.Kind == memory.Episode || !slices.ContainsFunc(e.Sources, func(s memory.Source) bool { return !leaves(s) }) {
			leaving[id], topics[e.Topic] = e.Memory, true
			continue
		}
		leaving[id], shared = d.statedBy(e, leaves).Memory, append(shared, id)
		d.put(d.statedBy(e, func(s memory.Source) bool { return !leaves(s) }))
	}
	delete(topics, 0)
	for id := range topics {
		if !slices.ContainsFunc(d.Find(index.InTopic(id), index.All), func(e *index.Entry) bool { return leaving[e.ID].ID == 0 }) {
			leaving[id] = d.Get(id).Memory
			delete(topics, id)
		}
	}
	gone := map[memory.ID]bool{}
	for id := range leaving {
		gone[id] = true
	}
	for _, id := range shared {
		delete(gone, id)
	}
	d.revision.Erased = append(sorted(gone), shared...)
	for _, id := range sorted(gone) {
		if e := d.Get(id); whole || e.Kind != memory.Message {
			d.set(id, nil)
		} else if e.Status != memory.Forgotten {
			e.Forget(d.Now)
			e.Moved, e.Passages, e.Traits = true, nil, nil
			d.put(e)
		}
	}
	for _, id := range sorted(gone) {
		if leaving[id].Kind == memory.Fact {
			d.reopen(id)
		}
	}
	for _, id := range shared {
		d.settle(d.Get(id))
	}
	for _, id := range sorted(topics) {
		topic := d.Get(id)
		topic.Text, topic.Title, topic.Sources = "", "", nil // they may be of what has left
		d.name(topic)
		d.revision.Erased = append(d.revision.Erased, id)
	}
	if d.revision.Strict, d.revision.Moved = true, true; len(gone) > 0 {
		d.Queue(memory.Scrubbing, 0)
	}
	return leaving
}

// statedBy returns a fact as only some of its sources state it.
func (d *Draft) statedBy(fact *index.Entry, keep func(memory.Source) bool) *index.Entry {
	e := fact.Copy()
	e.Sources = slices.DeleteFunc(slices.Clone(e.Sources), func(s memory.Source) bool { return !keep(s) })
	e.History = slices.DeleteFunc(slices.Clone(e.History), func(event memory.Event) bool {
		s, said := fact.Source(event.By)
		return said && !keep(s)
	})
	if first := e.Sources[0]; !e.Own && first.Message != fact.Sources[0].Message {
		e.Text, e.Refined = first.Spans[0].In(d.Get(first.Message).Text), false
		e.Claim = d.Ontology.Explicit(e.Text)
		e.Claim.Attribute = fact.Claim.Attribute
	}
	return e
}

// Discard removes the tombstones of what was forgotten, which go with the rest.
func (d *Draft) Discard(tombstones []memory.ID) {
	d.revision.Removed = append(d.revision.Removed, tombstones...)
}

// Settle works out again which of the scope's facts hold.
func (d *Draft) Settle(facts []memory.ID) {
	for _, id := range facts {
		if e := d.Get(id); e != nil && e.Kind == memory.Fact {
			d.Done(memory.Consolidating, id)
			d.settle(e)
		}
	}
}
