// Package index searches one scope's memories by keyword and by vector. An
// index is a cache of the store: built on first use, kept current from the
// change log, and dropped when idle or to make room.
package index

import (
	"math"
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

	number       int32 // in Index.entries
	before       *Entry
	children     []*Entry
	abandoned    bool
	firstPassage int32   // in Index.owners
	firstRow     int32   // in Index.vectors
	rows         int32   // how many of its passages have a vector
	length       float32 // of the sum of those vectors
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
	// Story is set, before the first Put, if both speakers' words count alike.
	Story bool

	position atomic.Int64 // in the change log

	mu       sync.RWMutex
	held     int      // the bytes that the entries in byID point to
	entries  []*Entry // the searchable ones, in the order of their ids
	byID     map[memory.ID]*Entry
	links    Links
	byDigest map[memory.Digest][]*Entry
	roots    map[string][]*Entry // the first messages of conversations, by the callers' ids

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

	vectors   memory.Vectors
	rowOwners []int32   // the entry of each row of vectors
	userSum   []float32 // of the vectors of the user's messages, each of unit length
	userCount int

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

// Put adds a memory, or updates it and gives it the vectors that it lacked. The
// text of a searchable one cannot change: that takes a new index.
func (ix *Index) Put(m memory.Memory, vectors memory.Vectors) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	e := ix.byID[m.ID]
	if e != nil && e.Author != m.Author { // the user was linked
		delete(ix.authors, e.Author)
	}
	if m.Author != "" && m.Name != "" && m.Kind != memory.Document {
		ix.authors[m.Author] = m.Name
	}
	ix.held -= e.held()
	defer func() { ix.held += ix.byID[m.ID].held() }()
	if e == nil {
		ix.links.Update(new(memory.Memory), &m)
	} else {
		ix.links.Update(&e.Memory, &m)
	}
	switch {
	case !m.Searchable():
		ix.byID[m.ID] = &Entry{Memory: m, number: -1}
		return
	case e == nil:
		e = ix.home(&m).add(m)
		ix.byID[m.ID] = e
	default:
		m.Text = e.Text // one copy is enough
		e.Memory = m
	}
	e.abandoned = m.Status == memory.Abandoned || m.Status == memory.Rejected
	ix.home(&m).addVectors(e, vectors)
}

// Embed gives an entry the vectors that it lacked, and changes nothing else.
func (ix *Index) Embed(e *Entry, vectors memory.Vectors) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.home(&e.Memory).addVectors(ix.byID[e.ID], vectors)
}

func (ix *Index) add(m memory.Memory) *Entry {
	e := &Entry{
		Memory: m, Passages: lang.Passages(m.Text), Asks: lang.OnlyAsks(m.Text), Voice: m.Kind != memory.Document && (m.Role == memory.User || ix.Story),
		number: int32(len(ix.entries)), before: ix.byID[m.Parent], firstPassage: int32(len(ix.owners)),
	}
	if e.before != nil {
		e.before.children = append(e.before.children, e)
	} else if key := m.Conversation.Key; key != "" {
		ix.roots[key] = append(ix.roots[key], e)
	}
	if ix.entries, ix.byID[m.ID] = append(ix.entries, e), e; m.Kind == memory.Message {
		ix.byDigest[m.Digest] = append(ix.byDigest[m.Digest], e)
	}

	language := lang.Detect(m.Text)
	if !slices.Contains(ix.languages, language) {
		ix.languages, ix.words[language] = append(ix.languages, language), map[string]word{}
	}
	if e.Voice {
		ix.userPassages += len(e.Passages)
		e.Dates = dates.Find(m.Text, m.Time.In(ix.zone))
	}
	e.Traits = make([]lang.Traits, len(e.Passages))
	for i, span := range e.Passages {
		ix.post(m.Name, language)
		ix.post(lang.Implied(span.In(m.Text)), language)
		if e.Traits[i] = ix.post(span.In(m.Text), language); lang.IsQuestion(span.In(m.Text)) {
			e.Traits[i] |= lang.Question
		}
		if language != lang.English && e.Traits[i]&lang.Question == 0 {
			e.Traits[i] |= lang.Self // many languages need no word for "I"
		}
		ix.owners, ix.termEnds = append(ix.owners, e.number), append(ix.termEnds, int32(len(ix.passageTerms)))
	}
	return e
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

func (ix *Index) addVectors(e *Entry, vectors memory.Vectors) {
	if rows := len(vectors.Scales); e.rows > 0 || rows == 0 || rows > len(e.Passages) {
		return
	}
	e.firstRow, e.rows = int32(len(ix.rowOwners)), int32(len(vectors.Scales))
	ix.vectors.Scales = append(ix.vectors.Scales, vectors.Scales...)
	ix.vectors.Values = append(ix.vectors.Values, vectors.Values...)
	sum := make([]float32, len(vectors.Values)/len(vectors.Scales))
	for row, scale := range vectors.Scales {
		ix.rowOwners = append(ix.rowOwners, e.number)
		for i, x := range vectors.Values[row*len(sum):][:len(sum)] {
			sum[i] += float32(x) * scale
		}
	}
	e.length = max(float32(math.Sqrt(float64(memory.Dot(sum, sum)))), math.SmallestNonzeroFloat32)
	if ix.userSum == nil {
		ix.userSum = make([]float32, len(sum))
	}
	if e.Voice && len(sum) == len(ix.userSum) {
		ix.userCount++
		for i, x := range sum {
			ix.userSum[i] += x / e.length
		}
	}
}

// Unembedded returns those of the n newest entries that have no vectors, newest first.
func (ix *Index) Unembedded(n int) (found []*Entry) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for _, e := range slices.Backward(ix.entries[max(0, len(ix.entries)-n):]) {
		if e.rows == 0 {
			found = append(found, e.Copy())
		}
	}
	return found
}
