package consolidate

import (
	"slices"

	"hamr/internal/index"
	"hamr/internal/memory"
)

// RememberForAgent adds a fact in an agent's words, unless an agent has added it before, and returns its id.
func (d *Draft) RememberForAgent(text string) memory.ID {
	for _, old := range d.ix.Where(func(e *index.Entry) bool { return e.Agent && e.Text == text && e.Author == d.Author }) {
		if old.Status == memory.Current && !old.Expired(d.Now) {
			return old.ID
		}
	}
	// It may name people, but has no say in who they are to the user, or in what has changed.
	claim := d.Ontology.Explicit(text)
	claim.Changed, claim.Entities = false, slices.DeleteFunc(claim.Entities, func(e memory.Entity) bool { return e.Name == "" })
	for i := range claim.Entities {
		claim.Entities[i].Alias = ""
	}
	fact := memory.Memory{
		Kind: memory.Fact, Text: text, Time: d.Now, Status: memory.Current, Name: d.Name,
		Role:   memory.User, // so that it ranks like the user's facts, and those can retire it
		Facets: memory.Facets{Author: d.Author, Own: true, Agent: true, Claim: claim},
	}
	fact.Record(memory.Event{Time: d.Now, What: "remembered by an agent"})
	added := d.add(fact)
	d.settle(added)
	return added.ID
}
