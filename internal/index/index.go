// Package index searches one scope's memories by keyword and by vector. An
// index is a cache of the store: built on first use, kept current from the
// change log, and dropped when idle.
package index

import (
	"strings"
	"sync"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

// Entry is an indexed memory. Its exported fields never change.
type Entry struct {
	memory.Memory
	Passages []lang.Span

	firstPassage int32 // in Index.passages
	firstRow     int32 // in Index.vectors
	rows         int32 // how many of its passages have a vector
}

// Index is safe for concurrent use.
type Index struct {
	mu       sync.RWMutex
	entries  []*Entry // in the order of their ids
	byID     map[memory.ID]int32
	byDigest map[memory.Digest][]int32

	passages   []passage
	totalTerms int
	postings   [][]posting      // by term number
	terms      map[string]int32 // term → its number
	words      map[string]int32 // word as written → its term's number, or -1; saves stemming it again

	vectors memory.Vectors
	owners  []int32 // the entry of each row of vectors
}

type passage struct{ entry, terms int32 }

type posting struct{ passage, count int32 }

// New returns an empty index.
func New() *Index {
	return &Index{
		byID: map[memory.ID]int32{}, byDigest: map[memory.Digest][]int32{},
		terms: map[string]int32{}, words: map[string]int32{},
	}
}

// Put adds a memory, or the vectors of one that had none.
func (ix *Index) Put(m memory.Memory, vectors memory.Vectors) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	n, known := ix.byID[m.ID]
	if !known {
		n = ix.add(m)
	}
	if e := ix.entries[n]; e.rows == 0 && len(vectors.Scales) <= len(e.Passages) {
		e.firstRow, e.rows = int32(len(ix.owners)), int32(len(vectors.Scales))
		ix.vectors.Scales = append(ix.vectors.Scales, vectors.Scales...)
		ix.vectors.Values = append(ix.vectors.Values, vectors.Values...)
		for range vectors.Scales {
			ix.owners = append(ix.owners, n)
		}
	}
}

func (ix *Index) add(m memory.Memory) int32 {
	n := int32(len(ix.entries))
	e := &Entry{Memory: m, Passages: lang.Passages(m.Text), firstPassage: int32(len(ix.passages))}
	ix.entries = append(ix.entries, e)
	ix.byID[m.ID] = n
	ix.byDigest[m.Digest] = append(ix.byDigest[m.Digest], n)
	for _, span := range e.Passages {
		terms := ix.post(m.Name) + ix.post(span.In(m.Text))
		ix.passages = append(ix.passages, passage{n, terms})
		ix.totalTerms += int(terms)
	}
	return n
}

// post lists the next passage under each term of text, and counts the terms.
func (ix *Index) post(text string) (terms int32) {
	p := int32(len(ix.passages))
	for word := range lang.Words(text) {
		t := ix.termOf(word)
		if t < 0 {
			continue
		}
		terms++
		if list := ix.postings[t]; len(list) > 0 && list[len(list)-1].passage == p {
			list[len(list)-1].count++
		} else {
			ix.postings[t] = append(list, posting{p, 1})
		}
	}
	return terms
}

func (ix *Index) termOf(word string) int32 {
	t, known := ix.words[word]
	if known {
		return t
	}
	word = strings.Clone(word)
	if term := lang.Term(word); term == "" {
		t = -1
	} else if t, known = ix.terms[term]; !known {
		t = int32(len(ix.postings))
		ix.terms[term], ix.postings = t, append(ix.postings, nil)
	}
	ix.words[word] = t
	return t
}

// Unembedded returns those of the n newest entries that have no vectors, newest first.
func (ix *Index) Unembedded(n int) (found []*Entry) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for i := len(ix.entries) - 1; i >= max(0, len(ix.entries)-n); i-- {
		if e := ix.entries[i]; e.rows == 0 {
			found = append(found, e)
		}
	}
	return found
}
