package index

import (
	"slices"

	"hamr/internal/memory"
)

// sums are what an index knows of all its vectors together. The vectors themselves are in the entries.
type sums struct {
	all   []float32 // of every passage's
	rows  int
	user  []float32 // of those of the user's messages, each of unit length
	users int
	one   []float32 // scratch, for those of one entry
}

func (ix *Index) addVectors(e *Entry, vectors memory.Vectors) {
	s, rows := &ix.sums, len(vectors.Scales)
	if len(e.vectors.Scales) > 0 || rows == 0 || rows > len(e.Passages) {
		return
	}
	if width := vectors.Width(); s.rows == 0 {
		s.all, s.user, s.one = make([]float32, width), make([]float32, width), make([]float32, width)
	} else if width != len(s.all) {
		return
	}
	clear(s.one)
	for row := range rows {
		vectors.AddRow(s.one, row)
	}
	if ix.large() {
		vectors = memory.Vectors{Scales: ix.slabs.scales.keep(vectors.Scales), Values: ix.slabs.values.keep(vectors.Values)}
	}
	const shortest = 1e-6 // so that a damaged vector of zeros can be divided by its length
	e.vectors, e.length = vectors, max(memory.Length(s.one), shortest)
	s.rows += rows
	addTo(s.all, s.one, 1)
	if e.Voice {
		s.users++
		addTo(s.user, s.one, 1/e.length)
	}

	if ix.sketch != nil {
		ix.sketch.add(e)
	} else if s.rows >= sketchFrom {
		ix.sketch = newSketch(s.all)
		for _, e := range ix.entries {
			ix.sketch.add(e)
		}
	}
}

func addTo(sum, v []float32, factor float32) {
	for i, x := range v[:len(sum)] {
		sum[i] += x * factor
	}
}

// Embed gives an entry the vectors that it lacked, and changes nothing else.
func (ix *Index) Embed(e *Entry, vectors memory.Vectors) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.partFor(&e.Memory).addVectors(ix.byID[e.ID], vectors)
}

// Unembedded returns those of the n newest entries that have no vectors, newest first.
func (ix *Index) Unembedded(n int) (found []*Entry) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for _, e := range slices.Backward(ix.entries[max(0, len(ix.entries)-n):]) {
		if len(e.vectors.Scales) == 0 {
			found = append(found, e.Copy())
		}
	}
	return found
}
