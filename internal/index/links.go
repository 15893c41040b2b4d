package index

import (
	"hash/maphash"
	"slices"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Key selects the memories that are linked to something.
// It has hashes in the place of strings, since there is one for every message.
type Key struct {
	relation, author uint64
	id               memory.ID
}

var seed = maphash.MakeSeed()

func keyOf(relation, text string, id memory.ID) Key {
	return Key{relation: maphash.Comparable(seed, [2]string{relation, text}), id: id}
}

// From selects the facts and the episode that were made from a message.
func From(message memory.ID) Key { return keyOf("from", "", message) }

// OfKind selects all episodes, facts, topics or sections of documents.
func OfKind(kind memory.Kind) Key { return keyOf("kind", string(kind), 0) }

// Stating selects the facts of an attribute.
func Stating(attribute string) Key { return keyOf("attribute", attribute, 0) }

// Naming selects the facts that have an entity with this key.
func Naming(entity string) Key { return keyOf("entity", entity, 0) }

// ReplacedBy selects the facts that one has retired.
func ReplacedBy(fact memory.ID) Key { return keyOf("successor", "", fact) }

// About selects the episodes that have a keyword.
func About(keyword string) Key { return keyOf("keyword", lang.English.Stem(lang.Fold(keyword)), 0) }

// InTopic selects a topic's episodes.
func InTopic(topic memory.ID) Key { return keyOf("topic", "", topic) }

// Pinned selects the pinned memories.
var Pinned = keyOf("pinned", "", 0)

// keysOf returns each key of a memory that has an author twice: as anyone's, and as theirs.
func keysOf(m *memory.Memory) []Key {
	keys := plainKeys(m)
	if m.Author != "" {
		for _, key := range keys {
			keys = append(keys, key.By(m.Author))
		}
	}
	return keys
}

func plainKeys(m *memory.Memory) (keys []Key) {
	if m.Pinned {
		keys = append(keys, Pinned)
	}
	if m.Kind == memory.Message || m.Kind == "" {
		return keys
	}
	keys = append(keys, OfKind(m.Kind))
	if m.Kind == memory.Topic || m.Kind == memory.Document {
		return keys
	}
	for _, s := range m.Sources {
		keys = append(keys, From(s.Message))
	}
	if m.Kind == memory.Fact {
		keys = append(keys, Stating(m.Claim.Attribute), ReplacedBy(m.Successor))
		for _, entity := range EntityKeys(m.Claim) {
			keys = append(keys, Naming(entity))
		}
		return keys
	}
	for _, word := range m.Keywords {
		keys = append(keys, About(word))
	}
	return append(keys, InTopic(m.Topic))
}

// Links lists memories under their keys, in the order of their ids.
type Links map[Key][]memory.ID

// Update moves a memory from the keys that it had to those that it has. For a new one, was is empty.
func (l Links) Update(was, is *memory.Memory) {
	keys := keysOf(is)
	for _, key := range keysOf(was) {
		if i, found := slices.BinarySearch(l[key], is.ID); found && !slices.Contains(keys, key) {
			l[key] = slices.Delete(l[key], i, i+1)
		}
	}
	for _, key := range keys {
		if i, found := slices.BinarySearch(l[key], is.ID); !found {
			l[key] = slices.Insert(l[key], i, is.ID)
		}
	}
}

// Finder is an index, a search of it, or a draft of changes to it.
type Finder interface {
	// Get returns a memory of any status, or nil.
	Get(id memory.ID) *Entry
	// Find returns the newest memories under a key, up to limit of them, first stored first.
	Find(key Key, limit int) []*Entry
}

// All is the limit that leaves nothing out.
const All = 1 << 30

// Get implements Finder. The entry is the caller's own copy.
func (ix *Index) Get(id memory.ID) *Entry {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.byID[id].Copy()
}

// Find implements Finder. The entries are the caller's own copies.
func (ix *Index) Find(key Key, limit int) []*Entry {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return copies(ix.find(key, limit))
}

// Get implements Finder.
func (s *Search) Get(id memory.ID) *Entry { return s.ix.byID[id] }

// Find implements Finder.
func (s *Search) Find(key Key, limit int) []*Entry { return s.ix.find(key, limit) }

func (ix *Index) find(key Key, limit int) (found []*Entry) {
	ids := ix.links[key]
	for _, id := range ids[max(0, len(ids)-limit):] {
		found = append(found, ix.byID[id])
	}
	return found
}

// Derived returns the facts and the episode, if any, that were made from a message.
func Derived(f Finder, message memory.ID) (facts []*Entry, episode *Entry) {
	for _, e := range f.Find(From(message), All) {
		if e.Kind == memory.Fact {
			facts = append(facts, e)
		} else {
			episode = e
		}
	}
	return facts, episode
}

// Episodes returns the episodes that hold these messages, oldest first.
func (ix *Index) Episodes(messages []memory.ID) (episodes []*Entry) {
	seen := map[memory.ID]bool{}
	for _, id := range messages {
		if _, e := Derived(ix, id); e != nil && e.Recallable() && !seen[e.ID] {
			episodes, seen[e.ID] = append(episodes, e), true
		}
	}
	slices.SortStableFunc(episodes, func(a, b *Entry) int { return a.Time.Compare(b.Time) })
	return episodes
}
