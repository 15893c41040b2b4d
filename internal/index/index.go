// Package index searches one scope's memories by keyword and by vector. An
// index is a cache of the store: built on first use, kept current from the
// change log, and dropped when idle or to make room.
package index

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hamr/internal/dates"
	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Entry is an indexed memory. Its Memory changes under the index's lock, so
// what is to be read after a search must be copied during it.
type Entry struct {
	memory.Memory
	Passages []lang.Span
	Traits   []lang.Traits   // by passage
	Dates    []dates.Mention // those that a user's message mentions
	Asks     bool            // it is a short question, and tells nothing
	Voice    bool            // its words are the user's, or in a story anyone's

	abandoned    bool
	language     lang.Language
	number       int32          // in Index.entries
	firstPassage int32          // in Index.owners
	length       float32        // of the sum of its vectors
	vectors      memory.Vectors // of its first passages
	before       *Entry
	children     []*Entry
}

// Copy returns an entry that later changes do not reach. That of nil is nil.
func (e *Entry) Copy() *Entry {
	if e == nil {
		return nil
	}
	c := *e
	return &c
}

func copies(entries []*Entry) []*Entry {
	all := make([]*Entry, len(entries))
	for i, e := range entries {
		all[i] = e.Copy()
	}
	return all
}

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

	// shelf has the terms and vectors of documents, so that they change nothing of
	// how messages rank. It is guarded by mu, and its entries are in byID too.
	shelf *Index
}

// compound is a long term of a language that joins words, as German does.
type compound struct {
	term   string
	number int32
}

type word struct {
	term   int32 // -1 for a common word
	traits lang.Traits
}

// New returns an empty index for a user in the given time zone.
func New(zone *time.Location) *Index {
	ix := empty(zone)
	ix.shelf = empty(zone)
	return ix
}

// home returns the index that has an entry's terms and vectors.
func (ix *Index) home(m *memory.Memory) *Index {
	if m.Kind == memory.Document {
		return ix.shelf
	}
	return ix
}

func empty(zone *time.Location) *Index {
	return &Index{
		zone: zone, links: Links{}, byID: map[memory.ID]*Entry{}, byDigest: map[memory.Digest][]*Entry{},
		roots: map[string][]*Entry{}, authors: map[string]string{}, terms: map[string]int32{}, words: map[lang.Language]map[string]word{},
	}
}

// Position returns a position of the change log, all up to which the index holds.
func (ix *Index) Position() int64 { return ix.position.Load() }

// put adds a new entry's memory, or updates it and gives it the vectors that it lacked, which it keeps.
// The entry may have been analysed. The text of a searchable one cannot change: that takes a new index.
func (ix *Index) put(is *Entry, vectors memory.Vectors) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	m, e := &is.Memory, ix.byID[is.ID]
	if e != nil && e.Author != m.Author { // the user was linked
		delete(ix.authors, e.Author)
	}
	if m.Author != "" && m.Name != "" && m.Kind != memory.Document {
		ix.authors[m.Author] = m.Name
	}
	for _, label := range [...]*string{(*string)(&m.Kind), (*string)(&m.Status), (*string)(&m.Role), &m.Model} {
		*label = ix.intern(*label)
	}
	ix.held -= e.held()
	defer func() { ix.held += e.held() }()
	if e == nil {
		ix.links.Update(&nothing, m)
		if ix.analyse(is); ix.home(m).large() {
			ix.home(m).slabs.take(is)
		}
	} else {
		ix.links.Update(&e.Memory, m)
	}
	switch {
	case !m.Searchable():
		e, is.number, ix.byID[m.ID] = is, -1, is
		return
	case e == nil:
		e, ix.byID[m.ID] = is, is
		ix.home(m).add(e)
	default:
		m.Text = e.Text // one copy is enough
		e.Memory = *m
	}
	e.abandoned = m.Status == memory.Abandoned || m.Status == memory.Rejected
	ix.home(m).addVectors(e, vectors)
}

var nothing memory.Memory

// intern returns the index's one copy of a string that most memories have.
func (ix *Index) intern(s string) string {
	if i := slices.Index(ix.labels, s); i >= 0 {
		return ix.labels[i]
	} else if len(ix.labels) < 32 {
		ix.labels = append(ix.labels, s)
	}
	return s
}

// analyse gives a searchable entry all that follows from its own words, once. It needs no lock.
func (ix *Index) analyse(e *Entry) {
	if e.Traits != nil || !e.Searchable() {
		return
	}
	e.Passages, e.Asks, e.language = lang.Passages(e.Text), lang.OnlyAsks(e.Text), lang.Detect(e.Text)
	if e.Voice = e.Kind != memory.Document && (e.Role == memory.User || ix.Story); e.Voice {
		e.Dates = dates.Find(e.Text, e.Time.In(ix.zone))
	}
	e.Traits = make([]lang.Traits, len(e.Passages))
	for i, span := range e.Passages {
		if lang.IsQuestion(span.In(e.Text)) {
			e.Traits[i] = lang.Question
		} else if e.language != lang.English {
			e.Traits[i] = lang.Self // many languages need no word for "I"
		}
	}
}

func (ix *Index) add(e *Entry) {
	e.number, e.before, e.firstPassage = int32(len(ix.entries)), ix.byID[e.Parent], int32(len(ix.owners))
	if e.before != nil {
		if e.before.children = ix.with(e.before.children, e); e.Conversation == e.before.Conversation {
			e.Conversation.Key = e.before.Conversation.Key // one copy is enough
		}
	} else if key := e.Conversation.Key; key != "" {
		ix.roots[key] = append(ix.roots[key], e)
	}
	if ix.entries, ix.byID[e.ID] = append(ix.entries, e), e; e.Kind == memory.Message {
		ix.byDigest[e.Digest] = ix.with(ix.byDigest[e.Digest], e)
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

// post lists the next passage under each term of text, and returns its traits.
func (ix *Index) post(text string, language lang.Language) (traits lang.Traits) {
	passage, words := int32(len(ix.owners)), ix.words[language]
	for raw := range lang.Words(text) {
		w, known := words[raw]
		if !known {
			raw = strings.Clone(raw)
			w = ix.word(raw, language)
			words[raw] = w
		}
		if traits |= w.traits; w.term < 0 {
			continue
		}
		if list := ix.postings[w.term]; len(list) == 0 || list[len(list)-1] != passage {
			ix.postings[w.term] = append(list, passage)
			ix.passageTerms = append(ix.passageTerms, w.term)
		}
	}
	return traits
}

func (ix *Index) word(raw string, language lang.Language) word {
	folded := lang.Fold(raw)
	w := word{-1, language.TraitsOf(folded)}
	if !language.IsCommon(folded) {
		term, known := language.Stem(folded), false
		if w.term, known = ix.terms[term]; !known {
			w.term = int32(len(ix.postings))
			ix.terms[term], ix.postings = w.term, append(ix.postings, nil)
			if language.Compounds() && len(term) >= 7 {
				ix.compounds = append(ix.compounds, compound{term, w.term})
			}
		}
	}
	return w
}
