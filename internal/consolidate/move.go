package consolidate

import (
	"maps"
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// Depart removes memories that go to another scope, with the episodes and facts that were made
// from them alone, and the topics that have no other episodes. It returns what the other
// scope is to get, by id: of a fact that stays too, the part that these messages state.
// Unless the whole scope goes, messages leave nodes, so that no import or resent history refills them.
func (d *Draft) Depart(ids []memory.ID, whole bool) map[memory.ID]memory.Memory {
	leaving, shared, topics := d.divide(ids)
	gone := slices.DeleteFunc(slices.SortedFunc(maps.Keys(leaving), compareIDs), func(id memory.ID) bool {
		_, stays := slices.BinarySearchFunc(shared, id, compareIDs)
		return stays
	})
	d.revision.Erased = slices.Concat(gone, shared)
	for _, id := range gone {
		if e := d.Get(id); whole || e.Kind != memory.Message {
			d.set(id, nil)
		} else if e.Status != memory.Forgotten {
			e.Forget(d.Now)
			e.Moved, e.Passages, e.Traits = true, nil, nil
			d.put(e)
		}
	}
	for _, id := range gone {
		if leaving[id].Kind == memory.Fact {
			d.reopen(id)
		}
	}
	for _, id := range shared {
		d.settle(d.Get(id))
	}
	for _, id := range topics {
		topic := d.Get(id)
		topic.Text, topic.Title, topic.Sources = "", "", nil // they may be of what has left
		d.nameTopic(topic)
		d.revision.Erased = append(d.revision.Erased, id)
	}
	d.revision.Strict, d.revision.Moved = true, true
	if len(gone) > 0 {
		d.Queue(memory.Scrubbing, 0)
	}
	return leaving
}

// divide returns all that the other scope gets with some memories, the facts among that which stay too, and the
// topics that lose some of their episodes. Those are sorted. It leaves such a fact only the sources that stay.
func (d *Draft) divide(ids []memory.ID) (leaving map[memory.ID]memory.Memory, shared, thinned []memory.ID) {
	leaving = map[memory.ID]memory.Memory{}
	made, topics := map[memory.ID]bool{}, map[memory.ID]bool{}
	for _, id := range ids {
		leaving[id] = d.Get(id).Memory
		for _, e := range d.Find(index.From(id), index.All) {
			made[e.ID] = true
		}
	}
	leaves := func(s memory.Source) bool { return leaving[s.Message].ID != 0 }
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
	return leaving, shared, sorted(topics)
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
		e.Text, e.Refined = d.wordsOf(first), false
		d.reclaim(e)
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
