package consolidate

import (
	"errors"
	"fmt"
	"time"

	"hamr/internal/facts"
	"hamr/internal/index"
	"hamr/internal/memory"
)

// ErrRefused is matched by a change that does not suit the memory.
var ErrRefused = errors.New("refused")

// Amendment is a change by the owner. What is nil stays.
type Amendment struct {
	Text       *string // of a fact
	Pinned     *bool
	Importance *float64
	Expires    *time.Time     // zero for never
	Status     *memory.Status // of a fact: Current or Outdated
	Helpful    *bool          // a vote
}

// Remember adds a fact in the owner's words, unless they have added it before, and returns its id.
func (d *Draft) Remember(text string, a Amendment) (memory.ID, error) {
	fact := &index.Entry{Memory: memory.Memory{
		Kind: memory.Fact, Text: text, Time: d.Now, Status: memory.Current, Role: memory.User, Name: d.Name,
		Facets: memory.Facets{Author: d.Author, Own: true, Claim: d.Ontology.Explicit(text)},
	}}
	for _, old := range d.rivals(fact) {
		if old.Own && !old.Agent && old.Status == memory.Current && old.Text == text && d.compare(old, fact) == facts.Repeats {
			return old.ID, d.Amend(old.ID, a)
		}
	}
	fact.Record(memory.Event{Time: d.Now, What: "remembered"})
	id := d.add(fact.Memory).ID
	return id, d.Amend(id, a)
}

// Amend changes a memory, and notes that in its history.
func (d *Draft) Amend(id memory.ID, a Amendment) error {
	e := d.Get(id)
	switch {
	case e == nil || e.Status == memory.Forgotten:
		return memory.ErrNotFound
	case a.Text != nil && e.Kind != memory.Fact:
		return fmt.Errorf("%w: only a fact's text can change, and this is of the kind %s; forget it, or add a fact", ErrRefused, e.Kind)
	case a.Status != nil && (e.Kind != memory.Fact || !e.Recallable() && e.Status != memory.Rejected):
		return fmt.Errorf("%w: only a current, outdated or rejected fact's status can be set", ErrRefused)
	}
	if a.Expires != nil && !a.Expires.IsZero() && !a.Expires.After(d.Now) {
		return fmt.Errorf("%w: the time at which it is to expire has passed; to erase it now, forget it", ErrRefused)
	}
	record := func(what string) { e.Record(memory.Event{Time: d.Now, What: what}) }
	if a.Text != nil && *a.Text != e.Text {
		e.Record(memory.Event{Time: d.Now, What: "edited", Was: e.Text})
		d.reword(e, *a.Text)
		d.revision.Erased = append(d.revision.Erased, e.Origins()...) // blocks with the old words must not be replayed
		for _, s := range e.Sources {
			d.set(s.Message, d.Get(s.Message))
		}
	}
	if a.Pinned != nil && *a.Pinned != e.Pinned {
		e.Pinned = *a.Pinned
		record(either(e.Pinned, "pinned", "unpinned"))
	}
	if a.Importance != nil {
		e.Rating, e.Votes = new(*a.Importance), 0
		record("rated")
	}
	if a.Helpful != nil {
		e.Vote(*a.Helpful, d.Now)
		record(either(*a.Helpful, "marked helpful", "marked wrong"))
	}
	if a.Expires != nil && !a.Expires.Equal(e.Expires) {
		e.Expires = *a.Expires
		record(either(e.Expires.IsZero(), "set not to expire", "set to expire"))
	}
	if a.Status != nil && *a.Status != e.Status {
		e.Retired, e.Successor = *a.Status == memory.Outdated, 0
		if e.Retired {
			e.Restored = time.Time{} // what had replaced it does so again
		} else {
			e.Restored = d.Now
		}
		record(either(e.Retired, "retired", "restored"))
	}
	d.put(e)
	if e.Kind == memory.Fact {
		d.settle(e)
	}
	return nil
}

// reword gives a fact the owner's words or, if they undo that, those of its first source again.
func (d *Draft) reword(fact *index.Entry, text string) {
	claim := d.Ontology.Explicit(text)
	if claim.Attribute == "" && d.shareWord(text, fact.Text) { // the classifier found it, where rules find none
		claim.Attribute = fact.Claim.Attribute
	}
	quoted := len(fact.Sources) > 0 && d.wordsOf(fact.Sources[0]) == text
	fact.Text, fact.Claim, fact.Own, fact.Agent, fact.Refined, fact.Digest = text, claim, !quoted, false, false, memory.Digest{}
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// SetStory marks or unmarks the scope. Its facts are then picked again, save those that the owner has marked.
func (d *Draft) SetStory(story bool) {
	if story == d.ix.Story {
		return
	}
	d.revision.Story = &story
	var removed []memory.ID
	for _, fact := range d.Find(index.OfKind(memory.Fact), index.All) {
		if !fact.Marked() {
			removed = append(removed, fact.ID)
			d.set(fact.ID, nil)
		}
	}
	for _, id := range removed {
		d.reopen(id)
	}
}

// Reassign gives all that one author wrote to another, whose facts then settle with it.
func (d *Draft) Reassign(from, to string) {
	for _, e := range d.ix.Where(func(e *index.Entry) bool { return e.Author == from }) {
		e.Author = to
		d.put(e)
		if e.Kind == memory.Fact {
			d.Queue(memory.Consolidating, e.ID)
		}
	}
}
