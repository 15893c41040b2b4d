// Package index holds one scope's memories in RAM, so that a turn need not ask the store.
// An index is a cache of the store: built on first use, kept current from the change
// log, and dropped when idle or to make room (cache.go, update.go, limit.go).
//
// It answers three kinds of question:
//
//   - What matches a query? A [Search] compares terms (postings.go, keywords.go) and vectors
//     (vectors.go, meaning.go), and finds the best (top.go), in a large index by way of a sketch.
//   - What is linked to this? [Finder] lists memories by [Key] (links.go), and graph.go
//     tells from those which names mean one entity.
//   - Where does this request belong? [Index.Place] threads it onto its conversation
//     (thread.go, branches.go), and [Index.History] says what is stored of it.
package index

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Index is safe for concurrent use.
type Index struct {
	zone *time.Location // in which "tomorrow" is resolved
	// Story is set, before the first put, if both speakers' words count alike.
	Story bool

	position atomic.Int64           // in the change log
	spare    atomic.Pointer[Search] // a large index keeps the memory of one, which the pool would often lose

	mu       sync.RWMutex
	held     int      // the bytes that the entries in byID point to
	entries  []*Entry // the searchable ones, in the order of their ids
	byID     map[memory.ID]*Entry
	links    Links
	byDigest map[memory.Digest][]*Entry
	roots    map[string][]*Entry // the first messages of conversations, by the callers' ids

	slabs   slabs
	labels  []string          // see intern
	authors map[string]string // of a shared space, with their names

	owners       []int32 // the entry of each passage
	userPassages int
	passageTerms []int32                           // the terms of one passage after another
	termEnds     []int32                           // by passage: where its own end in those
	postings     [][]int32                         // the passages that have a term, by its number
	terms        map[string]int32                  // term → its number
	words        map[lang.Language]map[string]word // saves stemming a word again
	compounds    []compound
	languages    []lang.Language // those of the entries

	sums   sums
	sketch *sketch // nil while there are few vectors

	// documents has the terms and vectors of their sections, so that they change nothing of
	// how messages rank. It is guarded by mu, and its entries are in byID too.
	documents *Index
}

// newIndex returns an empty index for a user in the given time zone.
func newIndex(zone *time.Location) *Index {
	ix := newPart(zone)
	ix.documents = newPart(zone)
	return ix
}

// partFor returns the index that has an entry's terms and vectors.
func (ix *Index) partFor(m *memory.Memory) *Index {
	if m.Kind == memory.Document {
		return ix.documents
	}
	return ix
}

// newPart returns an index without a part for documents.
func newPart(zone *time.Location) *Index {
	return &Index{
		zone: zone, links: Links{}, byID: map[memory.ID]*Entry{}, byDigest: map[memory.Digest][]*Entry{},
		roots: map[string][]*Entry{}, authors: map[string]string{}, terms: map[string]int32{}, words: map[lang.Language]map[string]word{},
	}
}

// Position returns a position of the change log, all up to which the index holds.
func (ix *Index) Position() int64 { return ix.position.Load() }

// put adds a new entry's memory, or updates it and gives it the vectors that it lacked, which it keeps.
// The entry may have been analysed. The text of a searchable one cannot change: that takes a new index.
func (ix *Index) put(e *Entry, vectors memory.Vectors) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	m, old, part := &e.Memory, ix.byID[e.ID], ix.partFor(&e.Memory)
	ix.noteAuthor(old, m)
	for _, label := range [...]*string{(*string)(&m.Kind), (*string)(&m.Status), (*string)(&m.Role), &m.Model} {
		*label = ix.intern(*label)
	}
	ix.held -= old.held()
	if old == nil {
		ix.links.Update(&nothing, m)
		ix.analyse(e)
		if part.large() {
			part.slabs.take(e)
		}
	} else {
		ix.links.Update(&old.Memory, m)
	}
	switch {
	case !m.Searchable():
		e.number = -1
	case old == nil:
		part.add(e)
	default:
		m.Text = old.Text // one copy is enough
		old.Memory, e = *m, old
	}
	ix.byID[e.ID] = e
	if e.Searchable() {
		e.abandoned = e.Status == memory.Abandoned || e.Status == memory.Rejected
		part.addVectors(e, vectors)
	}
	ix.held += e.held()
}

var nothing memory.Memory

// intern returns the index's one copy of a string that most memories have.
func (ix *Index) intern(s string) string {
	if i := slices.Index(ix.labels, s); i >= 0 {
		return ix.labels[i]
	}
	if len(ix.labels) < 32 {
		ix.labels = append(ix.labels, s)
	}
	return s
}

// add gives a searchable entry its place in its conversation, and its passages theirs in the postings.
func (ix *Index) add(e *Entry) {
	e.number, e.before, e.firstPassage = int32(len(ix.entries)), ix.byID[e.Parent], int32(len(ix.owners))
	if e.before != nil {
		e.before.children = ix.appendEntry(e.before.children, e)
		if e.Conversation == e.before.Conversation {
			e.Conversation.Key = e.before.Conversation.Key // one copy is enough
		}
	} else if key := e.Conversation.Key; key != "" {
		ix.roots[key] = append(ix.roots[key], e)
	}
	ix.entries, ix.byID[e.ID] = append(ix.entries, e), e
	if e.Kind == memory.Message {
		ix.byDigest[e.Digest] = ix.appendEntry(ix.byDigest[e.Digest], e)
	}

	if !slices.Contains(ix.languages, e.language) {
		ix.languages, ix.words[e.language] = append(ix.languages, e.language), map[string]word{}
	}
	if e.Voice {
		ix.userPassages += len(e.Passages)
	}
	for i, span := range e.Passages {
		ix.post(e.Name, e.language)
		ix.post(lang.Implied(span.In(e.Text)), e.language)
		e.Traits[i] |= ix.post(span.In(e.Text), e.language)
		ix.owners, ix.termEnds = append(ix.owners, e.number), append(ix.termEnds, int32(len(ix.passageTerms)))
	}
}
