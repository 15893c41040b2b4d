package index

import (
	"slices"
	"strings"
	"unsafe"

	"hamr/internal/lang"
	"hamr/internal/memory"
)

const (
	slabsFrom = 2000 // entries; a smaller index would leave too much of its slabs empty
	slabBytes = 128 << 10
)

// slabs hold the small things that a large index's entries point to, side by side. The garbage collector
// gets through a few large objects much sooner than a million small ones, and no garbage lies between them.
// Nothing in them is freed before the index is, so only an entry's first version goes there.
type slabs struct {
	text     strings.Builder
	spans    slab[lang.Span]
	traits   slab[lang.Traits]
	sources  slab[memory.Source]
	pointers slab[*Entry]
	scales   slab[float32]
	values   slab[int8]
}

type slab[T any] []T

// keep returns a copy of x. Appending to that reaches nothing else in the slab.
func (s *slab[T]) keep(x []T) []T {
	size := slabBytes / int(unsafe.Sizeof(x[0]))
	if len(x) == 0 || len(x) > size/16 {
		return slices.Clone(x)
	}
	if len(x) > cap(*s)-len(*s) {
		*s = make([]T, 0, size)
	}
	*s = append(*s, x...)
	return slices.Clip((*s)[len(*s)-len(x):])
}

func (s *slabs) keepText(text string) string {
	if text == "" || len(text) > slabBytes/16 {
		return text
	}
	if len(text) > s.text.Cap()-s.text.Len() {
		s.text.Reset()
		s.text.Grow(slabBytes)
	}
	s.text.WriteString(text)
	return s.text.String()[s.text.Len()-len(text):]
}

// take moves in what a new entry points to.
func (s *slabs) take(e *Entry) {
	e.Text, e.Passages, e.Traits = s.keepText(e.Text), s.spans.keep(e.Passages), s.traits.keep(e.Traits)
	e.Sources = s.sources.keep(e.Sources)
	for i, source := range e.Sources {
		e.Sources[i].Spans = s.spans.keep(source.Spans)
		e.Sources[i].Names = memory.Names{Conversation: s.keepText(source.Names.Conversation), Message: s.keepText(source.Names.Message)}
	}
}

func (ix *Index) large() bool { return len(ix.entries) >= slabsFrom }

// appendEntry is append, but starts a large index's lists in a slab: most stay at one entry.
func (ix *Index) appendEntry(list []*Entry, e *Entry) []*Entry {
	if list == nil && ix.large() {
		return ix.slabs.pointers.keep([]*Entry{e})
	}
	return append(list, e)
}
