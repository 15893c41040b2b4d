// Package consolidate works out how a scope's memories change. It stores nothing: a
// [Draft] reads an index, and collects the changes as one revision (draft.go).
//
//   - [Draft.Consolidate] picks a message's facts (facts.go), finds which of them hold (settle.go),
//     weighs it (importance.go), and puts it into an episode (episodes.go), which gets a summary
//     (summary.go, keywords.go) and a topic (topics.go).
//   - [Draft.Erase] forgets (forget.go), with all that repeats the words (chase.go).
//   - The owner's corrections are in owner.go, an agent's facts in agent.go, what the
//     memory model wrote in refine.go, and moves to another scope in move.go.
package consolidate

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"hamr/internal/facts"
	"hamr/internal/index"
	"hamr/internal/memory"
	"hamr/internal/pace"
)

// Setting is what a draft needs besides its index.
type Setting struct {
	Now      time.Time
	Ontology *facts.Ontology
	Scale    index.Scale
	Without  []memory.Kind // tiers that are not made, for measuring their worth
	// Reader is nil if there is no embedder; no facts are picked then.
	Reader *facts.Reader
	Embed  func(texts []string) ([][]float32, error)
}

// Draft is an index as it will be once some changes are stored. It is for one goroutine.
type Draft struct {
	Setting
	// Author and Name sign the facts that are remembered in a shared space.
	Author, Name string

	ix       *index.Index
	revision memory.Revision
	changed  map[memory.ID]*index.Entry // nil for one that is removed
	order    []memory.ID                // in which they first changed
	links    index.Links                // of the changed ones
	lastID   memory.ID                  // new memories count down from -1
	centres  map[memory.ID][]float32    // of episodes
	stemmed  map[string]map[string]bool // by text
}

// NewDraft returns a draft with no changes.
func NewDraft(ix *index.Index, s Setting) *Draft {
	return &Draft{
		Setting: s, ix: ix, revision: memory.Revision{Position: ix.Position()},
		changed: map[memory.ID]*index.Entry{}, links: index.Links{}, centres: map[memory.ID][]float32{}, stemmed: map[string]map[string]bool{},
	}
}

// Get implements index.Finder. A change to the entry counts once it is put.
func (d *Draft) Get(id memory.ID) *index.Entry {
	if e, changed := d.changed[id]; changed {
		return e.Copy()
	}
	return d.ix.Get(id)
}

// Find implements index.Finder.
func (d *Draft) Find(key index.Key, limit int) []*index.Entry {
	found := slices.DeleteFunc(d.ix.Find(key, limit), func(e *index.Entry) bool {
		_, changed := d.changed[e.ID]
		return changed
	})
	for _, id := range d.links[key] {
		found = append(found, d.Get(id))
	}
	slices.SortFunc(found, func(a, b *index.Entry) int { return compareIDs(a.ID, b.ID) })
	return found[max(0, len(found)-limit):]
}

// compareIDs puts new memories after the stored ones, in the order in which they were made.
func compareIDs(a, b memory.ID) int {
	if a < 0 || b < 0 {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

func sorted(ids map[memory.ID]bool) []memory.ID { return slices.SortedFunc(maps.Keys(ids), compareIDs) }

// add puts a new memory, and returns it.
func (d *Draft) add(m memory.Memory) *index.Entry {
	d.lastID--
	m.ID = d.lastID
	e := &index.Entry{Memory: m}
	d.put(e)
	return e
}

// put records an entry's Memory, if it differs from the draft's.
func (d *Draft) put(e *index.Entry) {
	if old := d.Get(e.ID); old == nil || !reflect.DeepEqual(old.Memory, e.Memory) {
		d.set(e.ID, e.Copy())
	}
}

// set replaces a memory or, with nil, removes it.
func (d *Draft) set(id memory.ID, e *index.Entry) {
	was, is := &memory.Memory{ID: id}, &memory.Memory{ID: id}
	old, changed := d.changed[id]
	if !changed {
		d.order = append(d.order, id)
	}
	if old != nil {
		was = &old.Memory
	}
	if e != nil {
		is = &e.Memory
	}
	d.links.Update(was, is)
	d.changed[id] = e
}

// Queue asks for work on a memory.
func (d *Draft) Queue(work memory.Work, id memory.ID) {
	d.revision.Queued = append(d.revision.Queued, memory.Job{Work: work, Subject: id})
}

// Done ends a job.
func (d *Draft) Done(work memory.Work, id memory.ID) {
	d.revision.Done = append(d.revision.Done, memory.Job{Work: work, Subject: id})
}

// Revision returns the changes. Memories are in the order in which they first changed.
func (d *Draft) Revision() *memory.Revision {
	r := d.revision
	for _, id := range d.order {
		if e := d.changed[id]; e != nil {
			r.Put = append(r.Put, e.Memory)
		} else if id > 0 {
			r.Removed = append(r.Removed, id)
		}
	}
	return &r
}

func (d *Draft) makes(kind memory.Kind) bool { return !slices.Contains(d.Without, kind) }

// Consolidate brings up to date all that follows from these memories. It can be
// repeated, and its cost follows their number.
func (d *Draft) Consolidate(ids []memory.ID) error {
	episodes := map[memory.ID]bool{} // to be summarised
	for _, id := range ids {
		pace.Yield()
		d.Done(memory.Consolidating, id)
		switch e := d.Get(id); {
		case e == nil || e.Status == memory.Forgotten:
		case e.Kind == memory.Episode:
			episodes[id] = true
		case e.Kind == memory.Fact:
			d.settle(e)
		case e.Kind == memory.Message:
			if err := d.pickFacts(e); err != nil {
				return err
			}
			d.weigh(d.Get(id))
			episodes[d.joinEpisode(d.Get(id))] = true
		}
	}
	delete(episodes, 0)
	for _, id := range sorted(episodes) {
		pace.Yield()
		d.summarise(d.Get(id))
		d.joinTopic(d.Get(id))
	}
	return nil
}

// live returns the messages among some sources that are neither abandoned nor forgotten.
func (d *Draft) live(sources []memory.Source) (messages []*index.Entry) {
	for _, s := range sources {
		if m := d.Get(s.Message); m != nil && m.Recallable() {
			messages = append(messages, m)
		}
	}
	return messages
}
