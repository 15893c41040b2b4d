package index

import (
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

// analyse gives a searchable entry all that follows from its own words, once. It needs no lock.
func (ix *Index) analyse(e *Entry) {
	if e.Traits != nil || !e.Searchable() {
		return
	}
	e.Passages, e.Asks, e.language = lang.Passages(e.Text), lang.OnlyAsks(e.Text), lang.Detect(e.Text)
	e.Voice = e.Kind != memory.Document && (e.Role == memory.User || ix.Story)
	if e.Voice {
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

// Vectors returns those of an entry's first passages, which must not be changed.
func (e *Entry) Vectors() memory.Vectors { return e.vectors }
